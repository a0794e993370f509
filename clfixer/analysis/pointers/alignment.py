"""How an address is aligned: the greatest power of two that is known to divide it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend.tree import LOOPS, STEPS, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit

# Buffers start on a multiple of the largest built-in type's size (CL_DEVICE_MEM_BASE_ADDR_ALIGN).
_FULL = 128
# Weighing every write for every use would take quadratic time, so only this many on each side are.
_NEAREST_WRITES = 24
_ALIGNED_TO = re.compile(rb"\w+\s*\(\s*(\d+)\s*\)")
_CHOICES = frozenset({"min", "max", "clamp", "abs"})


class Addresses:
    """A variable is what the values that can reach its use have in common. Use `unit.analysis`."""

    trusts_host = False

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._known: dict[Node, int] = {}
        self._paths = _Paths()
        self._writes: dict[Node, list[Node] | None] = {}

    def alignment(self, pointer: Node) -> int:
        return max(self._factor(pointer), pointer.type.element.alignment)

    def _factor(self, node: Node) -> int:
        kind = node.kind
        if kind in (Kind.PAREN, Kind.IMPLICIT, Kind.CAST):
            operand = node.operand
            return self._factor(operand) if operand.type.kind != TypeKind.FLOAT else 1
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
        if kind == Kind.CALL and node.declaration and node.declaration.is_builtin:
            return self._builtin(node.name, node.arguments)
        if node.operator == "&x":
            return self._place(node.operand)
        if node.operator in ("-x", "+x") or node.operator in STEPS:
            return self._factor(node.operand)
        return self._foreign(node)

    def _operation(self, node: Node) -> int:
        left, right = node.children
        operator = node.operator.removesuffix("=") if node.kind == Kind.ASSIGN else node.operator
        if operator in ("", ","):
            return self._factor(right)
        if is_pointer(node.type):
            return self._moved(left, right)
        if is_pointer(left.type):
            return 1
        if operator in ("*", "&"):
            # Generators put the stride last, and a large one spares a look at the rest.
            second = self._factor(right)
            first = self._factor(left) if second < _FULL else 1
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
            # What depends on the variable itself, as in `i += 4`, then takes nothing away.
            self._known[use] = _FULL
            self._known[use] = min(self._values(use, variable), default=1)
        return self._known[use]

    def _values(self, use: Node, variable: Node) -> Iterator[int]:
        writes = self._writes_to(variable)
        if writes is None:
            yield 1
            return
        here = bisect_left(writes, use.start, key=attrgetter("start"))
        near = writes[max(here - _NEAREST_WRITES, 0) : here + _NEAREST_WRITES]
        reaching, is_overwritten = _reaching(near, use, self._paths)
        for write in reaching:
            yield self._operation(write) if write.kind == Kind.ASSIGN else _stride(write)
        if is_overwritten:
            return
        if variable.kind == Kind.PARAMETER and variable.owner:
            yield from self._arguments(variable, variable.owner)
        elif variable.initializer:
            yield self._factor(variable.initializer)

    def _writes_to(self, variable: Node) -> list[Node] | None:
        """None if the variable's address is taken."""
        if variable not in self._writes:
            writes: list[Node] | None = []
            for use in () if variable.type.const else changing_uses(self._unit, variable):
                user = use.user
                if writes is not None and user and user.is_write and user.children[0].bare is use:
                    writes.append(user)
                elif user and user.operator == "&x":
                    writes = None
            self._writes[variable] = writes
        return self._writes[variable]

    def _arguments(self, parameter: Node, function: Node) -> Iterator[int]:
        calls = self._unit.analysis(CallGraph).calls_to[function]
        index = function.parameters.index(parameter)
        for call in calls:
            yield from map(self._factor, call.arguments[index : index + 1])
        is_buffer = is_pointer(parameter.type) and parameter.type.element.space in ("global", "constant")
        if function.is_kernel:
            yield _FULL if is_buffer else self._foreign(parameter)
        elif not calls:
            yield _FULL

    def _foreign(self, node: Node) -> int:
        """A value that the host passed, or that was loaded or returned."""
        return _FULL if self.trusts_host else 1


class HostAddresses(Addresses):
    """Takes the offsets and pitches that the host supplies as aligned, as code that counts in bytes does."""

    trusts_host = True


def _reaching(writes: list[Node], use: Node, paths: "_Paths") -> tuple[list[Node], bool]:
    """The writes whose value a use may see, and whether one of them always replaces the first value."""
    if not writes:
        return [], False
    around, here = list(use.ancestors()), paths[use]
    earlier = [each for each in writes if paths[each] < here and each not in around]
    last = max(
        (each for each in earlier if each.operator == "=" and each.parent in around and _is_in_block(each)),
        key=paths.__getitem__,
        default=None,
    )
    inside = around[: around.index(last.parent)] if last and last.parent else around
    loops = {node for node in inside if node.kind in LOOPS}
    return [
        each
        for each in writes
        if (each in earlier and (not last or paths[each] >= paths[last]))
        or not loops.isdisjoint(each.ancestors())
    ], last is not None


def _is_in_block(node: Node) -> bool:
    return node.parent is not None and node.parent.kind == Kind.BLOCK


class _Paths(dict[Node, tuple[int, ...]]):
    """They sort in the order of the expanded program, which offsets inside a macro's use do not."""

    def __missing__(self, node: Node) -> tuple[int, ...]:
        if node.parent is None:
            return ()
        above = self[node.parent]
        self.update((child, (*above, index)) for index, child in enumerate(node.parent.children))
        return self.get(node, above)


def _lowest_bit(value: int) -> int:
    return min(value & -value, _FULL) or _FULL


def _stride(node: Node) -> int:
    return _lowest_bit(max(node.type.element.size, 1)) if is_pointer(node.type) else 1


def _declared_alignment(declaration: Node) -> int:
    for attribute in declaration.attributes:
        if attribute.name == "aligned":
            file, offset = attribute.spelled_at
            number = _ALIGNED_TO.match(file.code, offset) if file else None
            return int(number[1]) if number else _FULL
    return 1
