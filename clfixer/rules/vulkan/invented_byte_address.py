import re
from collections.abc import Iterator

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.pointers.routes import Routes
from clfixer.analysis.syntax.reachability import is_dead, live_functions, search_live
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.edit import Remark
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_INTEGER_DECLARATION = re.compile(rb"int\s+\w+\s*=[^;]*")
_FIELD_OPERATOR = re.compile(rb">>|[&/%]")
_ONE_BACK = Prefilter.pattern(rb"-\s*1[uU]?\s*\]", loosely=rb"-\s*1[uU]?\b")
_DIVIDED_REMAINDER = re.compile(rb"%\s*(\d{1,9})[uU]?[\s)]*/\s*(\d{1,9})")
_MESSAGE = "the optimiser makes this a byte address, and without 8-bit integers that gives wrong results"


def _field_operators(code: bytes, start: int, end: int) -> list[int]:
    declarations = _INTEGER_DECLARATION.finditer(code, start, end)
    return [match.start() for each in declarations for match in _FIELD_OPERATOR.finditer(code, *each.span())]


def _halved_remainders(code: bytes, start: int, end: int) -> list[int]:
    found = _DIVIDED_REMAINDER.finditer(code, start, end)
    return [each.start() for each in found if int(each[2]) < int(each[1]) <= 2 * int(each[2])]


_FIELDS = Prefilter(_field_operators, loosely=finder(rb"int\b[^;=]*="))
_HALVED_REMAINDER = Prefilter(_halved_remainders, loosely=finder(b"%"))


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.int8 or target.compiler != "clspv":
        return
    for row in search_live(unit, _FIELDS, Kind.VARIABLE):
        if accesses := _scaled_accesses(unit, row):
            cause = Remark(f"`{row.name}` is a field of bits that is only ever scaled", row.name_span)
            yield Report(accesses[0].span, "error", _MESSAGE, (cause,), lowering=OPAQUE_INDICES)
    for load in search_live(unit, _ONE_BACK, Kind.SUBSCRIPT):
        if store := _earlier_store(unit, load):
            cause = Remark("it carries the value over from this store, one trip earlier", store.span)
            yield Report(load.span, "error", _MESSAGE, (cause,), lowering=OPAQUE_INDICES)
    for function in unit.analysis(live_functions):
        yield from _rescaled_choices(unit, function)


def _rescaled_choices(unit: Unit, function: Node) -> Iterator[Report]:
    """`x % 6 / 3` is 0 or 1. Scaled in two ways, it becomes a choice between two offsets in bytes."""
    scaled: dict[bytes, dict[Node, int]] = {}
    for node in unit.search(_HALVED_REMAINDER, function):
        remainder, user = node.children[0].bare if node.operator == "/" else node, node.user
        if remainder.operator != "%" or remainder is node or not user or user.operator != "*":
            continue
        modulus, divisor, scale = (each.children[1].constant for each in (remainder, node, user))
        if modulus and divisor and scale and divisor < modulus <= 2 * divisor and divisor.bit_count() > 1:
            scaled.setdefault(node.span.code, {})[node] = scale
    for quotients in scaled.values():
        for node in quotients if len(set(quotients.values())) > 1 else ():
            fix = opaque_fix(unit, node.children[0].bare)
            cause = Remark("it is 0 or 1, and is scaled by more than one constant")
            message = _MESSAGE.replace("makes this a", "may turn this into a")
            yield Report(node.span, "warning", message, (cause,), fix, lowering=OPAQUE_INDICES)


def _scaled_accesses(unit: Unit, row: Node) -> list[Node]:
    """`p[row * 64 + ...]` twice: the field, the scale and the element's size fold into one mask of bytes."""
    weight = _field_weight(row.initializer.bare) if row.initializer else None
    found = list(map(_scaled_access, unit.analysis(Routes).names(row))) if weight else []
    accesses = [each[0] for each in found if each]
    scales = {each[1] for each in found if each}
    if len(accesses) < len(found) or len(scales) != 1 or scales == {weight}:
        return []
    is_shared = not all(is_same(accesses[0], each) for each in accesses)
    is_unknown = row.initializer and unit.analysis(Folding).varies(row.initializer) == "yes"
    return accesses if is_shared and is_unknown and not is_dead(row) else []


def _field_weight(value: Node) -> int | None:
    """For a field of another number's bits, what its lowest bit is worth there."""
    constant = value.children[1].constant if value.kind == Kind.BINARY else None
    if not constant:
        return None
    if value.operator in ("/", "%") and not value.type.signed and constant.bit_count() == 1:
        return constant if value.operator == "/" else 1
    return {">>": 1 << constant % 32, "&": 1}.get(value.operator)


def _scaled_access(name: Node) -> tuple[Node, int] | None:
    """The access to a buffer whose index has the name, times a power of two, as one of its terms."""
    node, scale = name, 1
    while (user := node.user) and user.kind == Kind.BINARY:
        other = user.children[user.children[0].bare is node].constant
        if user.operator in ("*", "<<") and scale == 1 and other:
            scale = other if user.operator == "*" else 1 << other % 32
        elif user.operator != "+" or (scale == 1 and other is None):
            return None
        node = user
    is_access = user is not None and user.kind == Kind.SUBSCRIPT and user.type.space == "global"
    return (user, scale) if user and is_access and scale > 1 and scale.bit_count() == 1 else None


def _earlier_store(unit: Unit, load: Node) -> Node | None:
    """`p[j] = ... p[j - 1]` in a plain loop, which the optimiser rewrites to keep the value in a register."""
    buffer, index, user = load.children[0], load.children[1].bare, load.user
    is_stored = user is not None and user.is_write and user.children[0].bare is load
    if index.operator != "-" or load.type.space != "global" or is_stored or is_dead(load):
        return None
    position = index.children[0].bare
    places = (each.children[0].bare for each in _plain_trip(unit, load, position) if each.kind == Kind.ASSIGN)
    stores = (place for place in places if place.kind == Kind.SUBSCRIPT)
    return next((each for each in stores if all(map(is_same, each.children, (buffer, position)))), None)


def _plain_trip(unit: Unit, load: Node, position: Node) -> list[Node]:
    """The statements of the loop around the load, if it has no branch and counts `position` up by one."""
    around = next((up for up in load.ancestors() if up.kind in (Kind.FOR, Kind.IF, Kind.CONDITIONAL)), None)
    loop = around.loop if around and around.kind == Kind.FOR else None
    if not loop or not loop.condition or not loop.step or loop.step.bare.operator not in ("x++", "++x"):
        return []
    terms = position.children if position.operator == "+" else [position]
    statements = loop.body.children if loop.body.kind == Kind.BLOCK else [loop.body]
    is_plain = (
        any(is_same(term, loop.step.bare.operand) for term in terms)
        and all(each.kind in (Kind.ASSIGN, Kind.DECLARATION) for each in statements)
        and any(unit.analysis(Folding).varies(end) == "yes" for end in loop.condition.bare.children[1:])
    )
    return statements if is_plain else []


RULE = Rule("invented-byte-address", check, fixable=True)
