"""Finds null tests of kernel buffers, which clspv drops, so that an optional buffer is always used."""

from collections.abc import Iterator

from clfixer.analysis.dataflow.guards import tested_by
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.pointers.points_to import assignments
from clfixer.analysis.syntax.call_graph import arguments_for
from clfixer.analysis.syntax.pointer_types import is_null, is_pointer
from clfixer.analysis.syntax.program_order import statements_in
from clfixer.analysis.syntax.reachability import search_live
from clfixer.analysis.syntax.type_layout import HOST_SPACES, buffers
from clfixer.core.findings import Severity
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Unit
from clfixer.lowering import NULL_FLAGS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_BOOL = Prefilter.word("bool", "_Bool")
_TESTS = Prefilter.word("if", "for", "while") | Prefilter.sign("?", "!", "==", "&&", "||")
_TEST_KINDS = (*LOOPS, Kind.IF, Kind.CONDITIONAL, Kind.UNARY, Kind.BINARY)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if not _may_test_a_pointer(unit):
        return
    reported = set()
    for buffer in unit.analysis(buffers):
        if buffer.type.element.space not in HOST_SPACES:
            continue
        tests = (use for use in uses_of(unit, buffer) if use.purpose == "null test")
        test = next((use.node for use in tests if _is_never_null(unit, use)), None)
        if test and test not in reported:
            reported.add(test)
            span = test.children[0].span if test.kind in (Kind.IF, Kind.CONDITIONAL) else test.span
            message = f"clspv drops this test: to it `{buffer.name}` is never null, whatever the host passes"
            advice = Remark("pass a flag that says whether the buffer is there")
            severity: Severity = "warning" if _only_gives_up(test) else "error"
            yield Report(span, severity, message, (advice,), lowering=NULL_FLAGS)


def _may_test_a_pointer(unit: Unit) -> bool:
    """A program has few tests and many uses of its buffers, so this is cheaper than following those."""
    if unit.may_contain(_BOOL):  # A conversion to it is a test with no token of its own.
        return True
    tests = search_live(unit, _TESTS, *_TEST_KINDS)
    operands = (test.children if test.operator in ("==", "!=") else tested_by(test) for test in tests)
    return any(is_pointer(each.type) for group in operands for each in group)


def _is_never_null(unit: Unit, use: Use) -> bool:
    """Whether the program itself never gives the tested pointer a null, which clspv would keep track of."""
    variable = use.pointer.bare.declaration
    if variable is None or variable.kind != Kind.PARAMETER:
        return False
    return not any(map(is_null, arguments_for(unit, variable))) and not assignments(unit, variable)


def _only_gives_up(test: Node) -> bool:
    """`if (!p) return;` guards against a mistake, where any other test makes the buffer optional."""
    branch = next((node for node in (test, *test.ancestors()) if node.kind in (Kind.IF, Kind.BLOCK)), test)
    if branch.kind != Kind.IF or len(branch.children) > 2 or test.operator not in ("!x", "=="):
        return False
    return [(each.kind, each.children) for each in statements_in(branch.children[1])] == [(Kind.RETURN, [])]


RULE = Rule("null-buffer-test", check, compiler="clspv")
