"""Finds indices that the optimiser turns into byte offsets, which go wrong without 8-bit integers."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import varies
from clfixer.analysis.clspv.narrowing import PROPER_DIVISIONS
from clfixer.analysis.pointers.points_to import write_of
from clfixer.analysis.syntax.program_order import statements_in
from clfixer.analysis.syntax.reachability import evaluated_uses, is_dead, live_functions, search_live
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_SHIFTS_AND_MASKS = Prefilter.sign(">>", "&")
_MESSAGE = "the optimiser makes this a byte address, and without 8-bit integers that gives wrong results"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in unit.analysis(live_functions):
        divisions = unit.search(PROPER_DIVISIONS, function)
        nodes = (*divisions, *unit.search(_SHIFTS_AND_MASKS, function))
        for field in dict.fromkeys(node for node in nodes if node.kind == Kind.VARIABLE):
            if accesses := _scaled_accesses(unit, field):
                cause = Remark(f"`{field.name}` is a field of bits that is only ever scaled", field.name_span)
                yield Report(accesses[0].span, "error", _MESSAGE, (cause,), lowering=OPAQUE_INDICES)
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
            yield Report(node.span, "warning", message, (cause,), fix, lowering=OPAQUE_INDICES)


def _choice_scale(quotient: Node) -> int | None:
    """The constant that it is multiplied by, if it is 0 or 1."""
    remainder, user = quotient.children[0].bare, quotient.user
    if remainder.operator != "%" or not user or user.operator != "*":
        return None
    modulus, divisor = remainder.children[1].constant, quotient.children[1].constant
    # A division by a power of two becomes a shift.
    is_choice = modulus and divisor and divisor < modulus <= 2 * divisor and divisor.bit_count() > 1
    return _other_operand(user, quotient).constant if is_choice else None


def _other_operand(operation: Node, operand: Node) -> Node:
    return operation.children[operation.children[0].bare is operand]


def _scaled_accesses(unit: Unit, field: Node) -> list[Node]:
    """`p[row * 64 + ...]` twice: the field, the scale and the element's size fold into one mask of bytes."""
    is_word = field.type.kind == TypeKind.INTEGER and field.type.size == 4 and not field.type.pointer_sized
    weight = _field_weight(field.initializer.bare) if is_word and field.initializer else None
    found = list(map(_scaled_access, evaluated_uses(unit, field))) if weight else []
    accesses = [each[0] for each in found if each]
    scales = {each[1] for each in found if each}
    if len(accesses) < len(found) or len(scales) != 1 or scales == {weight}:
        return []
    is_shared = not all(is_same(accesses[0], each) for each in accesses)
    is_unknown = field.initializer and varies(unit, field.initializer) == "yes"
    return accesses if is_shared and is_unknown and not is_dead(field) else []


def _field_weight(value: Node) -> int | None:
    """For a field of another number's bits, what its lowest bit is worth there."""
    constant = value.children[1].constant if value.kind == Kind.BINARY else None
    if not constant:
        return None
    if value.operator in ("/", "%") and not value.type.signed and constant > 1 and constant.bit_count() == 1:
        return constant if value.operator == "/" else 1
    return {">>": 1 << constant % 32, "&": 1}.get(value.operator)


def _scaled_access(name: Node) -> tuple[Node, int] | None:
    """The access to a buffer whose index has the name, times a power of two, as one of its terms."""
    node, scale = name, 1
    while (user := node.user) and user.kind == Kind.BINARY:
        other = _other_operand(user, node).constant
        if user.operator in ("*", "<<") and scale == 1 and other:
            scale = other if user.operator == "*" else 1 << other % 32
        elif user.operator != "+" or (scale == 1 and other is None):
            return None
        node = user
    is_access = user is not None and user.kind == Kind.SUBSCRIPT and user.type.space == "global"
    return (user, scale) if user and is_access and scale > 1 and scale.bit_count() == 1 else None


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
