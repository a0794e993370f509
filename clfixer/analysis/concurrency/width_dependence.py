"""Finds what may still count on the old width of a wavefront once a fix has ported the rest of a kernel.

A fix changes the range of lane numbers, masks and wavefront numbers. This takes the backward slice of each
index, bound and shuffle distance. Where such a value is in it, any other number may be derived from the old
width, as 8 is from 256 / 32.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache

from clfixer.analysis.concurrency.lanes import Lanes, WidthUse, is_width_test, lane_operand
from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.dataflow.guards import guards
from clfixer.analysis.pointers.points_to import predecessors
from clfixer.analysis.syntax.call_graph import arguments_for, is_builtin
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Node, TypeKind
from clfixer.frontend.builtins import wavefronts
from clfixer.frontend.cpp_facts import is_reference
from clfixer.frontend.details import float_value

_LANE, _WAVE = "grows with the width", "shrinks with it"
_DECLARATIONS = (Kind.VARIABLE, Kind.PARAMETER)


def leftover(
    lanes: Lanes, functions: Collection[Node], width: int = 32, ported: Collection[WidthUse] = ()
) -> Obstacle | None:
    """For a fix that takes the functions from `width` to the device's. It rewrites the `ported` uses."""
    if not any(call.function in functions for call in lanes.calls):
        return None
    found = next(_Dependence(lanes, functions, width, ported).leftovers(), None)
    return Obstacle("this may rest on the width too", found) if found else None


class _Dependence:
    def __init__(
        self, lanes: Lanes, functions: Collection[Node], width: int, ported: Collection[WidthUse]
    ) -> None:
        self._lanes, self._width = lanes, width
        self._functions = [each for each in lanes.unit.functions if each in functions]
        self._nodes = [node for function in self._functions for node in function.walk()]
        self._ported = {each.node for each in ported}
        self._rewritten = {each.bound or each.node.operand for each in ported}
        self._splits = {each.node: each.width for each in lanes.splits if each.node.function in functions}
        steps = (lane_operand(each.node) for each in lanes.ladders)
        self._distances = {each.bare.declaration for each in steps if each and each.constant is None} - {None}
        self._slice = cache(lambda node: closure([node], self._operands))

    def leftovers(self) -> Iterator[Node]:
        yield from self._other_splits()
        for function in self._functions:
            yield from self._likenesses(function)
        for node in self._nodes:
            yield from self._unported_operands(node)
        yield from self._misfits()

    def _other_splits(self) -> Iterator[Node]:
        widths = set(self._splits.values())
        # Beside splits by 32, `(2 * n + 63) / 64` counts wavefronts of 32 too.
        if len(widths) > 1:
            yield from (node for node, width in self._splits.items() if width not in (None, self._width))
        # In a block of 32 by n threads, the row is the wavefront's number.
        if None not in widths:
            counted = {part for each in self._splits for part in self._lanes.sources(each)}
            ids = (each for each in self._nodes if is_builtin(each, ("threadIdx",)))
            yield from (each for each in ids if each.operand.constant and each not in counted)

    def _unported_operands(self, node: Node) -> Iterator[Node]:
        """Numbers that meet a value which follows the width, and inputs that bound a wavefront's number."""
        used = [each for each in self._sinks(node) if each not in self._rewritten]
        parts, scales = [part for each in used for part in self._slice(each)], self._scales(*used)
        # A short fixed distance, as in a swap of neighbours, means the same at every width.
        may_span = any(each.constant in (None, self._width // 2) for each in used)
        if scales or (may_span and node in self._lanes.open_shuffles):
            yield from filter(self._is_number, parts)
        if node.kind == Kind.SWITCH and self._scales(node.children[0]):
            yield node.children[0]
        if node.operator == "=" and _is_indirect(node.children[0].bare):
            yield from [node] if self._scales(node.operand, only_ported=True) else []
        if node.operator in (*COMPARISONS, "^", "-") and _WAVE in scales:
            yield from filter(self._lanes.fixed, used)
            yield from filter(_is_input, parts) if _WAVE in self._scales(*used, only_ported=True) else ()

    def _likenesses(self, node: Node) -> Iterator[Node]:
        """Numbers that look like the width, whatever they are used for."""
        user, width = node.user, self._width
        if node in self._rewritten or is_width_test(node):
            return
        if node.kind == Kind.VARIABLE and node.type.kind == TypeKind.ARRAY:
            return  # Its size is judged by what indexes it.
        if node.kind == Kind.LITERAL and float_value(node) in (width, 1 / width):
            yield node
        elif node.kind in (Kind.INTEGER, Kind.NAME) and (value := self._lanes.fixed(node)):
            is_exponent = user and user.operation in ("<<", ">>") and value == width.bit_length() - 1
            is_half = user and user.operator in COMPARISONS and value == width // 2
            yield from [node] if is_exponent or is_half or value in (width, width - 1) else []
        elif not (node.kind == Kind.VARIABLE and node.type.const and node.constant):
            for child in node.children:
                yield from self._likenesses(child)

    def _sinks(self, node: Node) -> list[Node]:
        """The operands of which the node makes a bound, an index, a stride, a lane's number or a mask."""
        if node.operator in COMPARISONS:
            return [each for each in node.children if each.type.integer_bits and not is_width_test(node)]
        if node.operation in ("&", "|", "^", ">>", "%") and node not in self._splits:
            return [] if node.children[0].bare.declaration in self._distances else node.children
        if node.operator == "-" and node.children[0].constant:
            return node.children
        if node.kind == Kind.VARIABLE and self._is_strided(node):
            return self._values(node)
        lane = lane_operand(node) if is_builtin(node, wavefronts.SHUFFLES) else None
        return [lane] if lane else node.children[1:] if _is_access(node) else []

    def _misfits(self) -> Iterator[Node]:
        """Accesses whose array is laid out, or was filled, for another number of lanes or wavefronts."""
        sites = filter(_is_access, self._nodes)
        accesses = [(node, array) for node in sites for array in self._arrays(node.children[0])]
        filled: dict[tuple[Node, str], set[str]] = {}
        for node, array in accesses:
            scales = filled.setdefault((array, _element(node)), set())
            scales |= self._scales(node.operand) if _may_write(node) else set()
        for node, array in accesses:
            index, base, stored = node.operand, node.children[0].bare.type, filled[array, _element(node)]
            scales = self._scales(index, *self._bounds(node))
            count = (base if base.kind == TypeKind.ARRAY else array.type).count
            is_small = array.type.kind == TypeKind.ARRAY and 0 < count < 64
            gains_waves = self._width == 64 and _WAVE in scales and count > 0
            overflows = gains_waves or (is_small and scales == {_LANE})
            is_stale = _WAVE in stored - scales and index.constant != 0
            is_foreign = not stored and self._scales(index, only_ported=True)
            if overflows or (_may_read(node) and (is_stale or is_foreign)):
                yield node
        by_wave = {array for (array, _), scales in filled.items() if _WAVE in scales}
        for node in self._nodes if by_wave else ():
            is_address = node.kind in (Kind.NAME, Kind.MEMBER) and (is_pointer(node.type) or _is_array(node))
            if is_address and not _is_followed(node.user) and by_wave.intersection(self._arrays(node)):
                yield node

    def _arrays(self, address: Node) -> list[Node]:
        """The arrays and buffers that it may point into."""
        named = (each.declaration for each in self._slice(address) if each.kind in (Kind.NAME, Kind.MEMBER))
        return [each for each in named if each and (_is_array(each) or _is_from_host(each))]

    def _bounds(self, node: Node) -> Iterator[Node]:
        """What the tests before an access compare its index with. The first threads are their own lanes."""
        index = node.operand
        for test in (part for guard in guards(node) for part in guard.test.walk()):
            sides = [each.bare for each in test.children] if test.operator in COMPARISONS else []
            is_thread = any(is_builtin(part, ("threadIdx",)) for each in sides for part in self._slice(each))
            if any(is_same(each, index) for each in sides) or (is_thread and self._scales(index) == {_LANE}):
                yield from sides

    def _scales(self, *nodes: Node, only_ported: bool = False) -> set[str]:
        parts = (part for node in nodes for part in self._slice(node))
        return {self._scale(part) for part in parts if part in self._ported or not only_ported} - {""}

    def _scale(self, node: Node) -> str:
        """How a value follows the width by itself. Empty if only its operands may."""
        if node in self._splits or (node.operator == "/" and self._is_width(node.operand)):
            return _WAVE if node.operator in ("/", ">>") else _LANE
        is_distance = node.kind == Kind.NAME and node.declaration in self._distances
        is_lane = is_distance or self._is_width(node) or is_builtin(node, (*wavefronts.BALLOTS, "__lane_id"))
        return _LANE if is_lane else ""

    def _is_width(self, node: Node) -> bool:
        """`warpSize`, or such as `warpSize / 2`."""
        node = node.bare
        is_scaled = node.kind == Kind.BINARY and self._lanes.fixed(node.operand) is not None
        return self._is_width(node.children[0]) if is_scaled else is_builtin(node, ("warpSize",))

    def _is_number(self, node: Node) -> bool:
        is_plain = node.kind != Kind.IMPLICIT and not self._scale(node)
        return is_plain and self._lanes.fixed(node) not in (None, -1, 0, 1)

    def _operands(self, node: Node) -> Iterable[Node]:
        """What a number or an address is computed from. A load or a test ends the slice."""
        named = node.declaration
        if self._scale(node) or node.operator in (*COMPARISONS, "&&", "||", "!x", "*x"):
            return []
        if node.kind == Kind.SUBSCRIPT or _is_access(node):
            is_address = node.kind != Kind.SUBSCRIPT or node.type.kind == TypeKind.ARRAY or _is_taken(node)
            return node.children[:1] if is_address else []
        if node.kind == Kind.NAME and named and named.kind in _DECLARATIONS:
            is_aside = _is_array(named) or self._is_strided(named)
            return [] if is_aside else self._values(named, node)
        if is_builtin(node, wavefronts.ALL):
            values = node.arguments[node.name in wavefronts.MASKED :]
            return [] if node.name in wavefronts.VOTES else values[:1]
        if node.kind == Kind.CALL:
            if named and named.has_body and not named.is_builtin:
                return predecessors(self._lanes.unit, named)
            is_aside = node.name.startswith(("atomic", "thread", "block", "grid", "get_"))
            return [] if is_aside else node.arguments
        return node.children[node.kind == Kind.CONDITIONAL :]

    def _values(self, variable: Node, use: Node | None = None) -> list[Node]:
        """What it may have been given before the use, and the bounds of the loops that count with it."""
        found = arguments_for(self._lanes.unit, variable) + list(filter(None, [variable.initializer]))
        for write in self._writes(variable):
            loops = [up for up in write.ancestors() if up.kind in LOOPS]
            if not use or write.span.end <= use.start or any(up in loops for up in use.ancestors()):
                found += write.children[1:]
                found += [part for test in _tests_of(variable, write) for part in test.children if use]
        return found

    def _writes(self, variable: Node) -> list[Node]:
        uses = changing_uses(self._lanes.unit, variable) if variable.owner else []
        return [write for how, write in map(access, uses) if how == "write"]

    def _is_strided(self, variable: Node) -> bool:
        """Whether it counts a loop in steps that follow the width, and so covers its range at any width."""
        steps = (
            each for each in self._writes(variable) if each.operator == "+=" and _tests_of(variable, each)
        )
        return any(self._scale(part) for step in steps for part in self._lanes.sources(step.operand))


def _tests_of(variable: Node, write: Node) -> list[Node]:
    """The comparisons of a variable that end the loops around a write."""
    conditions = (up.loop.condition for up in write.ancestors() if up.kind in LOOPS and up.loop)
    tests = (part for each in conditions if each for part in each.walk() if part.operator in COMPARISONS)
    return [test for test in tests if any(each.bare.declaration is variable for each in test.children)]


def _is_access(node: Node) -> bool:
    is_offset = node.operation in ("+", "-") and len(node.children) == 2 and is_pointer(node.type)
    return is_offset or node.kind == Kind.SUBSCRIPT


def _is_array(node: Node) -> bool:
    return node.type.kind == TypeKind.ARRAY and node.kind != Kind.PARAMETER


def _is_indirect(place: Node) -> bool:
    """Whether the slices miss what is stored there, as they do for a result that a helper passes back."""
    variable = place.declaration if place.kind == Kind.NAME else None
    return is_reference(variable) or not variable.owner if variable else place.kind != Kind.SUBSCRIPT


def _is_followed(user: Node | None) -> bool:
    """Whether the slices see all that it reads through an address, unlike a cast or `*p++`."""
    if user and user.kind == Kind.CALL:
        return bool(user.declaration and user.declaration.has_body and not user.declaration.is_builtin)
    is_copy = user and (user.operator == "=" or (user.kind == Kind.VARIABLE and is_pointer(user.type)))
    return bool(user and (is_copy or user.operator == "*x" or _is_access(user)))


def _element(access: Node) -> str:
    """Tells the dimensions of one array apart."""
    return access.children[0].type.element.identity


def _is_taken(place: Node) -> bool:
    return place.user is not None and place.user.operator == "&x"


def _may_write(node: Node) -> bool:
    return node.kind != Kind.SUBSCRIPT or access(node)[0] != "read"


def _may_read(node: Node) -> bool:
    return node.kind != Kind.SUBSCRIPT or access(node)[0] != "write" or access(node)[1].operator != "="


def _is_from_host(variable: Node) -> bool:
    return variable.kind == Kind.PARAMETER and variable.owner is not None and variable.owner.is_kernel


def _is_input(node: Node) -> bool:
    is_load = node.kind in (Kind.SUBSCRIPT, Kind.MEMBER) or node.operator == "*x"
    return is_load or (
        node.kind == Kind.NAME and node.declaration is not None and _is_from_host(node.declaration)
    )
