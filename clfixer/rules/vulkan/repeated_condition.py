"""Finds one test on both sides of a store to local memory, which can crash clspv."""

from collections.abc import Iterator

from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "the optimiser may merge this test with the one before it, in a way that crashes clspv"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    blocks = (node.parent for node in unit.search(Prefilter.word("if")) if node.kind == Kind.IF)
    for block in dict.fromkeys(each for each in blocks if each and each.kind == Kind.BLOCK):
        statements = [each for each in block.children if each.kind != Kind.EMPTY]
        for first, store, second in zip(statements, statements[1:], statements[2:], strict=False):
            if first.kind == second.kind == Kind.IF:
                test, again = first.children[0], second.children[0]
                is_repeated = test.type.kind == TypeKind.INTEGER and is_same(test, again)
                if is_repeated and test.constant is None and _stores_to_reused_address(unit, store.bare):
                    yield _report(unit, test, store, again)


def _stores_to_reused_address(unit: Unit, statement: Node) -> bool:
    place = statement.children[0].bare if statement.kind == Kind.ASSIGN else None
    if not place or place.kind != Kind.SUBSCRIPT or place.type.space != "local" or not statement.function:
        return False
    order, index = unit.analysis(ProgramOrder), place.children[1]
    name = next((node.name for node in index.walk() if node.kind == Kind.NAME), None)
    if name is None or index.constant is not None:
        return False
    # The index is enough: two pointers may be one array once the function is inlined.
    return any(
        node.kind == Kind.SUBSCRIPT and order.precedes(statement, node) and is_same(node.children[1], index)
        for node in unit.search(Prefilter.word(name), statement.function)
    )


def _report(unit: Unit, first: Node, store: Node, second: Node) -> Report:
    notes = (
        Remark("the same test is made here", first.span),
        Remark("this store is then copied into both paths, and its address is used again", store.span),
    )
    # If a macro makes both tests of one text, an edit would leave them alike.
    spelling = next(unit.spellings.of(second.written), None)
    is_one_text = spelling is not None and any(node.bare is first.bare for node in spelling.nodes)
    fix = None if is_one_text else opaque_fix(unit, second.written)
    return Report(second.span, "warning", _MESSAGE, notes, fix)


RULE = Rule("repeated-condition", check, fixable=True, compiler="clspv", from_level=2)
