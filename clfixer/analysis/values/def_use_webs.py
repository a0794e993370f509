"""Groups 64-bit variables and expressions into webs, whose members must change their type together."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.analysis.syntax.call_graph import arguments_for
from clfixer.analysis.values import intervals
from clfixer.analysis.values.low_bits import connected_groups
from clfixer.analysis.values.ranges import INT, UINT
from clfixer.analysis.values.value_types import DECLARATIONS, has_size_type, is_wide, typed_by, value_type
from clfixer.frontend import COMPARISONS, Kind, Node, TypeKind, Unit


class HighHalf(NamedTuple):
    """`(ulong)a * b >> 32`, or a longer shift."""

    product: Node
    factors: tuple[Node, Node]
    signed: bool
    extra_shift: int
    variable: Node | None
    """The variable that holds the product, if the shift is applied to one."""


class Web(NamedTuple):
    members: list[Node]
    """Declarations and expressions, in source order. A constant is one member, without its parts."""
    high_halves: dict[Node, HighHalf]

    @property
    def is_optimised_away(self) -> bool:
        """The compiler folds constants, and keeps the results of comparing doubles as booleans."""
        inside = set(self.members)
        leaves = [node for node in self.members if inside.isdisjoint(node.children)]
        is_constant = all(node.kind not in DECLARATIONS and node.constant is not None for node in inside)
        return is_constant or all(map(_is_test_of_doubles, leaves))


def _is_test_of_doubles(node: Node) -> bool:
    is_relational = node.kind == Kind.CALL and node.name.startswith(("is", "signbit"))
    is_test = is_relational or node.operator in COMPARISONS or node.operator in ("!x", "&&", "||")
    return is_test and node.operand.type.float_bits == 64


def find_webs(unit: Unit, functions: list[Node]) -> list[Web]:
    halves: dict[Node, HighHalf] = {}
    members = [node for function in functions for node in _members(unit, function, halves)]
    wide = set(members)
    links = [[node, *(each for each in _linked(unit, node, halves) if each in wide)] for node in members]
    groups = connected_groups([*([node] for node in members), *links])
    webs = [Web(group, {node: halves[node] for node in group if node in halves}) for group in groups]
    return [web for web in webs if not web.is_optimised_away]


def _members(unit: Unit, function: Node, high_halves: dict[Node, HighHalf]) -> Iterator[Node]:
    pending = [function]
    while pending:
        node = pending.pop()
        children = node.children
        if is_wide(value_type(node)) and node.kind not in (Kind.TYPEDEF, Kind.FIELD):
            yield node
            if node.kind not in DECLARATIONS and is_folded(node):
                continue
            if half := _high_half(unit, node):
                high_halves[node] = half
                children = children if half.variable else list(half.factors)
        pending.extend(reversed(children))


def is_folded(node: Node) -> bool:
    """Whether it is a constant that names no local variable. Such a variable may itself be retyped."""
    return node.constant is not None and not any(
        part.kind == Kind.NAME and part.declaration and part.declaration.owner for part in node.walk()
    )


def _linked(unit: Unit, node: Node, high_halves: dict[Node, HighHalf]) -> Iterator[Node | None]:
    parent = node.parent
    if node.kind == Kind.VARIABLE:
        yield from parent.children if parent else ()  # In `long a, b` one word types both.
    elif node.kind == Kind.PARAMETER:
        yield from arguments_for(unit, node)
    elif node.kind in (Kind.NAME, Kind.CALL):
        yield node.declaration
    elif node in high_halves:
        # The product has its 64 bits from such a variable, until `mul_hi` replaces it.
        yield from (factor.declaration for factor in high_halves[node].factors)
    if node.kind in DECLARATIONS or parent is None:
        return
    if parent.kind == Kind.RETURN:
        yield node.function
    elif parent.operator in COMPARISONS:
        yield from parent.children
    elif parent.kind not in (Kind.CALL, Kind.FUNCTION) or node in typed_by(parent):
        yield parent
    if node.from_macro and (node.kind == Kind.CAST or node in high_halves or is_folded(node)):
        for spelling in unit.spellings.of(node):
            if spelling.in_definition and node.kind != Kind.INTEGER:
                yield from (twin.written for twin in spelling.nodes)


def _high_half(unit: Unit, shift: Node) -> HighHalf | None:
    if shift.operator != ">>" or shift.type.kind != TypeKind.INTEGER:
        return None
    count, product = shift.children[1].constant, shift.children[0].bare
    variable = product.declaration if product.kind == Kind.NAME else None
    if variable and variable.owner and variable.initializer and is_never_changed(unit, variable):
        product = variable.initializer.bare
    if count is None or not 32 <= count < 64 or product.operator != "*" or not is_wide(product.type):
        return None
    if any(part.kind == Kind.SIZEOF and not is_folded(part) for part in shift.operand.walk()):
        return None  # It measures a variable that may be retyped.
    left, right = factors = _factor(product.children[0]), _factor(product.children[1])
    signed = shift.type.signed
    if signed != product.type.signed or not all(map(_suits_mul_hi, factors)):
        return None
    bounds = [each.type.limits if each.constant is None else (each.constant,) * 2 for each in factors]
    signed = signed and all(intervals.within(each, INT) for each in bounds)
    is_unsigned = all(intervals.within(each, UINT) for each in bounds)
    if signed or (is_unsigned and bounds[0][1] * bounds[1][1] <= product.type.limits[1]):
        return HighHalf(product, (left, right), signed, count - 32, variable)
    return None


def _suits_mul_hi(factor: Node) -> bool:
    """Its text is copied, so no other web may have an edit to make in it."""
    is_plain = not is_wide(factor.type) or factor.kind == Kind.NAME or is_folded(factor)
    return is_plain and bool(factor.type.integer_bits) and not has_size_type(factor)


def _factor(node: Node) -> Node:
    """The operand before it was widened. The caller checks that its values fit the product's sign."""
    node = node.bare
    while node.kind == Kind.CAST and is_wide(node.type) and node.operand.type.kind == TypeKind.INTEGER:
        node = node.operand.bare
    return node
