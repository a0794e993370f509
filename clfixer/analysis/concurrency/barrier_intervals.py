"""From the order of statements alone: the kernels in which a barrier surely parts all stores from all loads.

That is so in most tiled kernels, and it spares them a trace.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from clfixer.analysis.concurrency.events import EVERY_FENCE, STRENGTH, VECTOR_ACCESS
from clfixer.analysis.concurrency.shared_accesses import space_reached
from clfixer.analysis.dataflow.slicing import holder_of, jumps
from clfixer.frontend.builtins import work_items
from clfixer.frontend.tree import LOOPS, Kind, Node, TypeKind, ancestors_of
from clfixer.frontend.unit import Unit

_Touches = frozenset[tuple[Node | None, int]]
"""Each a variable, or None for any, and the strength of the access."""

_IN_TURN = frozenset({Kind.BLOCK, Kind.ANNOTATED, Kind.FUNCTION})


class _Stretch(NamedTuple):
    first: _Touches = frozenset()
    """What it may do before its first barrier."""
    last: _Touches = frozenset()
    """And after its last."""
    is_open: bool = True
    """Whether there is a way through with no barrier."""
    may_clash: bool = False

    def then(self, other: "_Stretch") -> "_Stretch":
        return _Stretch(
            self.first | other.first if self.is_open else self.first,
            self.last | other.last if other.is_open else other.last,
            self.is_open and other.is_open,
            self.may_clash or other.may_clash or _clash(self.last, other.first),
        )

    def or_else(self, other: "_Stretch") -> "_Stretch":
        return _Stretch(
            self.first | other.first,
            self.last | other.last,
            self.is_open or other.is_open,
            self.may_clash or other.may_clash,
        )


_NOTHING = _Stretch()
_BARRIER = _Stretch(is_open=False)
_UNCLEAR = _Stretch(may_clash=True)


def _clash(earlier: _Touches, later: _Touches) -> bool:
    return any(
        strength != its_strength and (memory is its_memory or memory is None or its_memory is None)
        for memory, strength in earlier
        for its_memory, its_strength in later
    )


class Phases:
    def __init__(self, unit: Unit, accesses: dict[Node, Node], others: Iterable[Node]) -> None:
        """`others` are the barriers, and the calls that lead to them or to accesses."""
        self._unit = unit
        self._accesses = accesses
        self._steps = {*accesses, *others}
        self._busy = ancestors_of(self._steps) | self._steps
        self._functions: dict[Node, _Stretch] = {}
        self._left_early: set[Node] = set()

    def may_clash(self, function: Node) -> bool:
        return self._function(function).may_clash

    def _function(self, function: Node) -> _Stretch:
        if function not in self._functions:
            self._functions[function] = _UNCLEAR  # for recursion
            for jump in jumps(self._unit, function):
                if not (jump.kind == Kind.RETURN and function.is_kernel):
                    self._left_early.add(holder_of(jump) or function)
            self._functions[function] = self._of(function, has_barriers=True)
        return self._functions[function]

    def _of(self, node: Node, has_barriers: bool) -> _Stretch:
        # A jump may lead round any barrier in what it leaves.
        has_barriers = has_barriers and node not in self._left_early

        def in_turn(*parts: Node | None) -> _Stretch:
            stretches = [self._of(part, has_barriers) for part in parts if part and part in self._busy]
            return reduce(_Stretch.then, stretches) if stretches else _NOTHING

        if node.kind == Kind.IF:
            condition, first, *second = node.children
            return in_turn(condition).then(in_turn(first).or_else(in_turn(*second)))
        if node.kind in LOOPS:
            if node.loop is None:
                return _UNCLEAR
            test = in_turn(node.loop.condition)
            trip = in_turn(node.loop.body, node.loop.step).then(test)
            return in_turn(node.loop.start).then(test).then(trip.then(trip).or_else(_NOTHING))
        parts = in_turn(*node.children)
        parts = parts if parts.is_open or node.kind in _IN_TURN else parts.or_else(_NOTHING)
        return parts.then(self._step(node, has_barriers)) if node in self._steps else parts

    def _step(self, node: Node, has_barriers: bool) -> _Stretch:
        callee = node.declaration if node.kind == Kind.CALL else None
        if callee and callee.body:
            inside = self._function(callee)
            return inside if has_barriers else inside.or_else(_NOTHING)
        builtin = work_items.builtin_of(node)
        if builtin and builtin.meeting is not None:
            if not builtin.is_barrier or builtin.meeting:
                return _NOTHING
            fences = node.arguments[0].constant if node.arguments else EVERY_FENCE
            if not (fences or 0) & work_items.FENCES["local"].bit:
                return _UNCLEAR
            return _BARRIER if has_barriers else _NOTHING
        variable = self._accesses.get(node)
        if variable is None:
            return _NOTHING
        if space_reached(variable.type) == "global" or (node.is_write and node.operator != "="):
            return _UNCLEAR
        how = "write" if node.is_write else "read"
        if node.kind == Kind.CALL:
            vector = VECTOR_ACCESS.fullmatch(node.name)
            how = "atomic" if not vector else "read" if vector[1] == "load" else "write"
        is_own = (
            variable.type.kind != TypeKind.POINTER
            if variable.kind == Kind.VARIABLE
            else _is_kernels(variable)
        )
        touches = frozenset({(variable if is_own else None, STRENGTH[how])})
        return _Stretch(touches, touches)


def _is_kernels(parameter: Node) -> bool:
    return parameter.owner is not None and parameter.owner.is_kernel
