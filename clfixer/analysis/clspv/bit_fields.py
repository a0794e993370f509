"""Finds `p[row * 64 + ...]` twice, for a `row` such as `i >> 4`.

LLVM folds the field, the scale and the element's size into one mask, and so makes an offset in bytes that
clspv cannot retype.
"""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.clspv.constant_propagation import varies
from clfixer.analysis.clspv.narrowing import PROPER_DIVISIONS
from clfixer.analysis.syntax.reachability import evaluated_uses, is_dead
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit

_SHIFTS_AND_MASKS = Prefilter.sign(">>", "&")


class Scaled(NamedTuple):
    access: Node
    product: Node
    scale: int


def scaled_fields(unit: Unit, function: Node) -> Iterator[tuple[Node, list[Scaled]]]:
    """Each such variable of the function, with all its uses."""
    nodes = (*unit.search(PROPER_DIVISIONS, function), *unit.search(_SHIFTS_AND_MASKS, function))
    for field in dict.fromkeys(node for node in nodes if node.kind == Kind.VARIABLE):
        if scaled := _scaled_uses(unit, field):
            yield field, scaled


def _scaled_uses(unit: Unit, field: Node) -> list[Scaled]:
    is_word = field.type.kind == TypeKind.INTEGER and field.type.size == 4 and not field.type.pointer_sized
    weight = field_weight(field.initializer.bare) if is_word and field.initializer else None
    found = list(map(_scaled, evaluated_uses(unit, field))) if weight else []
    uses = [each for each in found if each]
    scales = {each.scale for each in uses}
    if len(uses) < len(found) or len(scales) != 1 or scales == {weight}:
        return []
    is_shared = not all(is_same(uses[0].access, each.access) for each in uses)
    is_unknown = field.initializer and varies(unit, field.initializer) == "yes"
    return uses if is_shared and is_unknown and not is_dead(field) else []


def field_weight(value: Node) -> int | None:
    """For a field of another number's bits, what its lowest bit is worth there."""
    constant = value.children[1].constant if value.kind == Kind.BINARY else None
    if not constant:
        return None
    if value.operator in ("/", "%") and not value.type.signed and constant > 1 and constant.bit_count() == 1:
        return constant if value.operator == "/" else 1
    return {">>": 1 << constant % 32, "&": 1}.get(value.operator)


def _scaled(name: Node) -> Scaled | None:
    """The access whose index has the name, times a power of two, as one of its terms."""
    node, product, scale = name, name, 1
    while (user := node.user) and user.kind == Kind.BINARY:
        other = user.children[user.children[0].bare is node].constant
        if user.operator in ("*", "<<") and scale == 1 and other:
            product, scale = user, other if user.operator == "*" else 1 << other % 32
        elif user.operator != "+" or (scale == 1 and other is None):
            return None
        node = user
    if user is None or user.kind != Kind.SUBSCRIPT or scale <= 1 or scale.bit_count() != 1:
        return None
    return Scaled(user, product, scale)
