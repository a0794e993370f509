from collections.abc import Iterator

from clfixer.edits.edit import Remark
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_MESSAGE = "the optimiser may merge this test with the one before it, in a way that crashes clspv"


def _close_repeats(code: bytes, start: int, end: int) -> list[int]:
    """Each `if` that has the text of the last one, with two statements from there to here."""
    found, last, last_end = [], b"", start
    for at in lexer.mentions(code, b"if", start, end):
        test_end = lexer.closing_bracket(code, at) or end
        test = code[at:test_end]
        if test == last and code.count(b";", last_end, at) == 2:
            found.append(at)
        last, last_end = test, test_end
    return found


_CLOSE_REPEATS = Prefilter(_close_repeats, loosely=finder(rb"if\b"))


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    for second in unit.search(_CLOSE_REPEATS):
        if second.kind != Kind.IF or not second.parent or second.parent.kind != Kind.BLOCK:
            continue
        index = second.parent.children.index(second)
        first, between = second.parent.children[index - 2 : index] if index > 1 else (second, second)
        if first.kind == Kind.IF and _same_test(first, second) and _stores_to_reused_address(between):
            test = second.children[0]
            fix = opaque_fix(unit, test.written)
            notes = (
                Remark("the same test is made here", first.children[0].span),
                Remark(
                    "this store is then copied into both paths, and its address is used again", between.span
                ),
            )
            yield Report(test.span, "warning", _MESSAGE, notes, fix)


def _same_test(first: Node, second: Node) -> bool:
    one, other = first.children[0], second.children[0]
    is_variable = one.type.kind == TypeKind.INTEGER and one.constant is None
    return is_variable and not one.from_macro and one.span.code == other.span.code


def _stores_to_reused_address(statement: Node) -> bool:
    target = statement.children[0].bare if statement.kind == Kind.ASSIGN else None
    if not target or target.kind != Kind.SUBSCRIPT or target.type.space != "local" or not statement.function:
        return False
    index, function = target.children[1], statement.function.span
    return index.constant is None and index.span.code in function.file.code[statement.span.end : function.end]


RULE = Rule("repeated-condition", check, fixable=True)
