"""Webs of 64-bit values: the variables and expressions that must change their type together."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.values import intervals
from clfixer.analysis.values.low_bits import connected_groups
from clfixer.analysis.values.ranges import INT, UINT
from clfixer.analysis.values.size_width import has_size_type, typed_by
from clfixer.frontend.tree import COMPARISONS, Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

DECLARATIONS = frozenset({Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION})


def is_wide(type: Type) -> bool:
    return type.integer_bits == 64 and not type.pointer_sized


def holds_wide(node: Node) -> bool:
    return is_wide(node.type.element if node.kind == Kind.FUNCTION else node.type)


class HighHalf(NamedTuple):
    """`(ulong)a * b >> 32`, or a longer shift."""

    product: Node
    factors: tuple[Node, Node]
    signed: bool
    extra_shift: int
    variable: Node | None
    """That holds the product, if the shift is not applied to it directly."""


class Web(NamedTuple):
    members: list[Node]
    """Declarations and expressions, in source order. A constant is one member, without its parts."""
    high_halves: dict[Node, HighHalf]

    @property
    def is_constant(self) -> bool:
        """Then the compiler folds it, and no 64-bit value is left."""
        return all(node.kind not in DECLARATIONS and node.constant is not None for node in self.members)


def find_webs(unit: Unit, functions: list[Node]) -> list[Web]:
    high_halves: dict[Node, HighHalf] = {}
    members = [node for function in functions for node in _members(unit, function, high_halves)]
    wide = set(members)
    links = (
        [node, *(each for each in _linked(unit, node, high_halves) if each and each in wide)]
        for node in members
    )
    groups = connected_groups([*([node] for node in members), *links])
    webs = [
        Web(group, {node: high_halves[node] for node in group if node in high_halves}) for group in groups
    ]
    return [web for web in webs if not web.is_constant]


def _members(unit: Unit, function: Node, high_halves: dict[Node, HighHalf]) -> Iterator[Node]:
    pending = [function]
    while pending:
        node = pending.pop()
        children = node.children
        if holds_wide(node) and node.kind not in (Kind.TYPEDEF, Kind.FIELD):
            yield node
            if node.kind not in DECLARATIONS and is_folded(node):
                continue
            if half := _high_half(unit, node):
                high_halves[node] = half
                children = children if half.variable else list(half.factors)
        pending.extend(reversed(children))


def is_folded(node: Node) -> bool:
    """Whether an expression is a constant that names no variable, whose type could then change under it."""
    return node.constant is not None and not any(
        part.kind == Kind.NAME and part.declaration and part.declaration.owner for part in node.walk()
    )


def _linked(unit: Unit, node: Node, high_halves: dict[Node, HighHalf]) -> Iterator[Node | None]:
    parent = node.parent
    if node.kind == Kind.VARIABLE:
        yield from parent.children if parent else ()  # They share the words of their type.
    elif node.kind == Kind.PARAMETER and node.owner:
        index = node.owner.parameters.index(node)
        for call in unit.analysis(CallGraph).calls_to[node.owner]:
            yield from call.arguments[index : index + 1]
    elif node.kind in (Kind.NAME, Kind.CALL):
        yield node.declaration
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
    left, right = factors = _factor(product.children[0]), _factor(product.children[1])
    if any(has_size_type(each) or not each.type.integer_bits for each in factors):
        return None
    bounds = [each.type.limits if each.constant is None else (each.constant,) * 2 for each in factors]
    signed = shift.type.signed
    if signed != product.type.signed:
        return None
    if signed and all(intervals.within(each, INT) for each in bounds):
        return HighHalf(product, (left, right), True, count - 32, variable)
    if all(intervals.within(each, UINT) for each in bounds) and (
        bounds[0][1] * bounds[1][1] <= product.type.limits[1]
    ):
        return HighHalf(product, (left, right), False, count - 32, variable)
    return None


def _factor(node: Node) -> Node:
    """The operand before it was widened. Only signs can be lost on the way, and its limits show those."""
    node = node.bare
    while node.kind == Kind.CAST and is_wide(node.type) and node.operand.type.kind == TypeKind.INTEGER:
        node = node.operand.bare
    return node
