"""Finds indices that the optimiser turns into byte offsets, which go wrong without 8-bit integers."""

from collections.abc import Iterator

from clfixer.analysis.clspv.bit_fields import scaled_fields
from clfixer.analysis.clspv.constant_propagation import varies
from clfixer.analysis.clspv.narrowing import PROPER_DIVISIONS
from clfixer.analysis.pointers.points_to import write_of
from clfixer.analysis.syntax.program_order import statements_in
from clfixer.analysis.syntax.reachability import is_dead, live_functions, search_live
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend import Kind, Node, Prefilter, Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "the optimiser makes this a byte address, and without 8-bit integers that gives wrong results"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in unit.analysis(live_functions):
        for field, scaled in scaled_fields(unit, function):
            if all(each.access.type.space == "global" for each in scaled):
                cause = Remark(f"`{field.name}` is a field of bits that is only ever scaled", field.name_span)
                yield Report(scaled[0].access.span, "error", _MESSAGE, (cause,), lowering=OPAQUE_INDICES)
        divisions = unit.search(PROPER_DIVISIONS, function)
        yield from _rescaled_choices(unit, [node for node in divisions if node.operator == "/"])
    for loop in search_live(unit, Prefilter.word("for"), Kind.FOR):
        for load, store in _carried_values(unit, loop):
            cause = Remark("it carries the value over from this store, one trip earlier", store.span)
            yield Report(load.span, "error", _MESSAGE, (cause,), lowering=OPAQUE_INDICES)


def _rescaled_choices(unit: Unit, quotients: list[Node]) -> Iterator[Report]:
    """`x % 6 / 3` is 0 or 1. Scaled in two ways, it becomes a choice between two offsets in bytes."""
    scales = {node: scale for node in quotients if (scale := _choice_scale(node))}
    for node, scale in scales.items():
        if any(scale != other_scale and is_same(node, other) for other, other_scale in scales.items()):
            fix = opaque_fix(unit, node.children[0].bare)
            cause = Remark("it is 0 or 1, and is scaled by more than one constant")
            message = _MESSAGE.replace("makes this a", "may turn this into a")
            yield Report(node.span, "warning", message, (cause,), fix, lowering=OPAQUE_INDICES, from_level=2)


def _choice_scale(quotient: Node) -> int | None:
    """The constant that it is multiplied by, if it is 0 or 1."""
    remainder, user = quotient.children[0].bare, quotient.user
    if remainder.operator != "%" or not user or user.operator != "*":
        return None
    modulus, divisor = remainder.children[1].constant, quotient.children[1].constant
    # A division by a power of two becomes a shift.
    is_choice = modulus and divisor and divisor < modulus <= 2 * divisor and divisor.bit_count() > 1
    return user.children[user.children[0].bare is quotient].constant if is_choice else None


def _carried_values(unit: Unit, loop: Node) -> Iterator[tuple[Node, Node]]:
    """The load and the store of `p[j] = ... p[j - 1]`. The optimiser keeps that value in a register."""
    parts = loop.loop
    if not parts or not parts.condition or not parts.step:
        return
    step = parts.step.bare
    is_by_one = step.operator in ("x++", "++x") or (step.operator == "+=" and step.children[1].constant == 1)
    statements = list(statements_in(parts.body))
    if not is_by_one or any(each.kind not in (Kind.ASSIGN, Kind.DECLARATION) for each in statements):
        return
    places = (each.children[0].bare for each in statements if each.kind == Kind.ASSIGN)
    stores = [place for place in places if _is_indexed_by(place, step.children[0])]
    ends = parts.condition.bare.children[1:]
    if not stores or not any(varies(unit, end) == "yes" for end in ends):
        return
    for load in parts.body.walk():
        store = next((each for each in stores if _is_one_before(load, each)), None)
        branches = (up for up in load.ancestors() if up.kind in (Kind.FOR, Kind.CONDITIONAL))
        if store and not write_of(load) and next(branches) is loop and not is_dead(load):
            yield load, store


def _is_indexed_by(place: Node, counter: Node) -> bool:
    if place.kind != Kind.SUBSCRIPT or place.type.space != "global":
        return False
    index = place.children[1].bare
    return any(is_same(term, counter) for term in (index.children if index.operator == "+" else [index]))


def _is_one_before(node: Node, store: Node) -> bool:
    if node.kind != Kind.SUBSCRIPT:
        return False
    buffer, index = node.children[0], node.children[1].bare
    is_one_less = index.operator == "-" and index.children[1].constant == 1
    return is_one_less and all(map(is_same, store.children, (buffer, index.children[0])))


RULE = Rule(
    "invented-byte-address",
    check,
    fixable=True,
    compiler="clspv",
    without=("int8",),
    miscompiles=True,
    from_level=1,
)
