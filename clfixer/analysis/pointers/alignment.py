"""Works out the greatest power of two that divides an address, to tell safe pointer casts from unsafe."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.pointers.points_to import write_of
from clfixer.analysis.syntax.call_graph import arguments_for, is_builtin
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.analysis.syntax.type_layout import HOST_SPACES
from clfixer.core.lazy import LazyTable
from clfixer.frontend import STEPS, Kind, Node, TypeKind, Unit
from clfixer.frontend.attribute_values import integer_arguments
from clfixer.frontend.builtins.families import BUFFER_ALIGNMENT

_FULL = BUFFER_ALIGNMENT
# Only this many writes on each side of a use are looked at, to avoid quadratic time.
_NEAREST_WRITES = 24
_CHOICES = frozenset({"min", "max", "clamp", "abs"})


class Addresses:
    """Get it with `unit.analysis`.

    The *factor* of an integer or a pointer is the greatest power of two that is known to divide it. A
    variable's is the least among those of the values that can reach its use.
    """

    _foreign = 1
    """The factor of a value that the host passed, or that was loaded or returned."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._known: dict[Node, int] = {}
        self._order = unit.analysis(ProgramOrder)
        self._writes = LazyTable(partial(_writes_to, unit))

    def alignment(self, pointer: Node) -> int:
        return max(self._factor(pointer), pointer.type.element.alignment)

    def _factor(self, node: Node) -> int:
        kind = node.kind
        if kind in (Kind.PAREN, Kind.IMPLICIT, Kind.CAST):
            return self._factor(node.operand) if node.operand.type.kind != TypeKind.FLOAT else 1
        if node.constant is not None:
            return _lowest_bit(node.constant)
        declaration = node.declaration if kind == Kind.NAME else None
        if declaration and (declaration.kind == Kind.PARAMETER or node.type.kind != TypeKind.ARRAY):
            return self._variable(node, declaration)
        if node.type.kind == TypeKind.ARRAY:
            return self._place(node)
        if kind in (Kind.BINARY, Kind.ASSIGN):
            return self._operation(node)
        if kind == Kind.CONDITIONAL:
            return min(map(self._factor, node.children[1:]))
        if is_builtin(node):
            return self._builtin(node.name, node.arguments)
        if node.operator == "&x":
            return self._place(node.operand)
        if node.operator in ("-x", "+x") or node.operator in STEPS:
            return self._factor(node.operand)
        return self._foreign

    def _operation(self, node: Node) -> int:
        left, right = node.children
        operator = node.operation
        if operator in ("=", ","):
            return self._factor(right)
        if is_pointer(node.type):
            return self._moved(left, right)
        if is_pointer(left.type):
            return 1
        if operator in ("*", "&"):
            first, second = self._factor(left), self._factor(right)
            return min(first * second, _FULL) if operator == "*" else max(first, second)
        if operator == "<<":
            return min(self._factor(left) << min(max(right.constant or 0, 0), 7), _FULL)
        return min(self._factor(left), self._factor(right)) if operator in ("+", "-", "|", "^", "%") else 1

    def _moved(self, left: Node, right: Node) -> int:
        pointer, index = (left, right) if is_pointer(left.type) else (right, left)
        return min(self.alignment(pointer), self._factor(index) * _stride(pointer))

    def _builtin(self, name: str, arguments: list[Node]) -> int:
        if name in ("mul24", "mad24"):
            first, second, *added = map(self._factor, arguments)
            return min(first * second, _FULL, *added)
        return min(map(self._factor, arguments)) if name in _CHOICES else 1

    def _place(self, place: Node) -> int:
        place = place.bare
        if place.kind == Kind.SUBSCRIPT and place.children[0].type.kind != TypeKind.VECTOR:
            return self._moved(*place.children)
        if place.operator == "*x":
            return self.alignment(place.operand)
        declaration = place.declaration if place.kind in (Kind.NAME, Kind.MEMBER) else None
        return max(place.type.alignment, _declared_alignment(declaration) if declaration else 1)

    def _variable(self, use: Node, variable: Node) -> int:
        if use not in self._known:
            # Start from the top, so that a cycle such as `i += 4` does not lower the result.
            self._known[use] = _FULL
            self._known[use] = min(self._values(use, variable), default=1)
        return self._known[use]

    def _values(self, use: Node, variable: Node) -> Iterator[int]:
        writes = self._writes[variable]
        if writes is None:
            yield 1
            return
        here = bisect_left(writes, self._order[use], key=self._order.__getitem__)
        near = writes[max(here - _NEAREST_WRITES, 0) : here + _NEAREST_WRITES]
        reaching, last_assignment = self._order.reaching(near, use)
        for write in reaching:
            yield self._operation(write) if write.kind == Kind.ASSIGN else _stride(write)
        if last_assignment:
            return
        if variable.kind == Kind.PARAMETER and variable.owner:
            yield from self._arguments(variable, variable.owner)
        elif variable.initializer:
            yield self._factor(variable.initializer)

    def _arguments(self, parameter: Node, function: Node) -> Iterator[int]:
        arguments = arguments_for(self._unit, parameter)
        yield from map(self._factor, arguments)
        is_buffer = is_pointer(parameter.type) and parameter.type.element.space in HOST_SPACES
        if function.is_kernel:
            yield _FULL if is_buffer else self._foreign
        elif not arguments:
            yield _FULL


class HostAddresses(Addresses):
    """Takes the offsets and pitches that the host supplies as aligned, as code that counts in bytes does."""

    _foreign = _FULL


def _writes_to(unit: Unit, variable: Node) -> list[Node] | None:
    """In program order. None if the variable's address is taken."""
    # A parameter that is written as an array has its `const` on the elements, and each read is an "escape".
    is_array = variable.type.kind == TypeKind.ARRAY
    names = [] if variable.type.const and not is_array else changing_uses(unit, variable)
    if any(how == "escape" and (by.operator == "&x" or not is_array) for how, by in map(access, names)):
        return None
    return sorted(filter(None, map(write_of, names)), key=unit.analysis(ProgramOrder).__getitem__)


def _lowest_bit(value: int) -> int:
    return min(value & -value, _FULL) or _FULL


def _stride(node: Node) -> int:
    return _lowest_bit(max(node.type.element.size, 1)) if is_pointer(node.type) else 1


def _declared_alignment(declaration: Node) -> int:
    if not any(attribute.name == "aligned" for attribute in declaration.attributes):
        return 1
    return max(integer_arguments(declaration, "aligned") or [_FULL])
