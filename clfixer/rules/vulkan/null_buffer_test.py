import re
from collections.abc import Iterator

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.pointers.routes import Routes, Use, is_null
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.type_layout import HOST_SPACES, buffers
from clfixer.edits.edit import Remark
from clfixer.frontend.lexer import mentions
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_IF = re.compile(rb"if\s*\([^;{]*")
_TESTED = re.compile(rb"\b([A-Za-z_]\w*)\s*(?=[)?]|&&|\|\||[!=]=)")
_CONDITION_BYTES = 60
_BEFORE_A_POINTER = (b"*", b"const", b"restrict", b"restrict__", b"RESTRICT")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv" or not _may_test_a_pointer(unit):
        return
    reported = set()
    for buffer in unit.analysis(buffers):
        if buffer.type.element.space not in HOST_SPACES:
            continue
        tests = (use for use in unit.analysis(Routes).of(buffer) if use.purpose == "null test")
        test = next((use.node for use in tests if _is_never_null(unit, use)), None)
        if test and test not in reported:
            reported.add(test)
            yield Report(
                test.children[0].span if test.kind in (Kind.IF, Kind.CONDITIONAL) else test.span,
                "warning" if _only_gives_up(test) else "error",
                f"clspv drops this test: to it `{buffer.name}` is never null, whatever the host passes",
                (Remark("pass a flag that says whether the buffer is there"),),
            )


def _may_test_a_pointer(unit: Unit) -> bool:
    """By the text: whether a condition has, alone, the name of some function's pointer parameter."""
    headers, tested = [], set()
    for function in unit.functions:
        before, _, body = function.span.code.partition(b"{")
        headers.append(before)
        conditions = {
            *_IF.findall(body),
            *(each[-_CONDITION_BYTES:] + b"?" for each in body.split(b"?")[:-1]),
        }
        tested.update(_TESTED.findall(b";".join(conditions)))
    declared = b"".join(headers)
    return any(
        declared[:at].rstrip().endswith(_BEFORE_A_POINTER)
        for name in tested
        for at in mentions(declared, name)
    )


def _is_never_null(unit: Unit, use: Use) -> bool:
    """Whether the program itself never gives the tested pointer a null, which clspv would keep track of."""
    variable = use.pointer.bare.declaration
    if variable is None or variable.owner is None or variable.kind != Kind.PARAMETER:
        return False
    position = variable.owner.parameters.index(variable)
    calls = unit.analysis(CallGraph).calls_to[variable.owner]
    is_given_null = any(is_null(each) for call in calls for each in call.arguments[position : position + 1])
    return not is_given_null and all(
        write.operator != "=" for write in unit.analysis(Folding).writes(variable)
    )


def _only_gives_up(test: Node) -> bool:
    """`if (!p) return;` guards against a mistake, where any other test makes the buffer optional."""
    branch = next((node for node in (test, *test.ancestors()) if node.kind in (Kind.IF, Kind.BLOCK)), test)
    if branch.kind != Kind.IF or len(branch.children) > 2 or test.operator not in ("!x", "=="):
        return False
    arm = branch.children[1]
    statements = arm.children if arm.kind == Kind.BLOCK else [arm]
    return [(each.kind, each.children) for each in statements] == [(Kind.RETURN, [])]


RULE = Rule("null-buffer-test", check)
