"""Spares most tiled kernels a trace, by showing that barriers separate all stores from all loads."""

from collections.abc import Iterable
from operator import or_
from typing import NamedTuple

from clfixer.analysis.concurrency.convergent_calls import may_omit_fence
from clfixer.analysis.concurrency.events import STRENGTH
from clfixer.analysis.concurrency.shared_accesses import access_kind
from clfixer.analysis.dataflow.slicing import holder_of, jumps
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import LOOPS, Kind, Node, Unit, ancestors_of
from clfixer.frontend.builtins import work_items
from clfixer.frontend.prefilter import prefilters_are_on

_Accesses = frozenset[tuple[Node | None, int]]
"""Each a variable, or None for any, and the strength of the access."""

# These run each of their children, and in order.
_SEQUENCES = frozenset({Kind.BLOCK, Kind.ANNOTATED, Kind.FUNCTION, Kind.PAREN})


class _Summary(NamedTuple):
    """Of a piece of code, as far as the code around it is concerned."""

    first: _Accesses = frozenset()
    """What it may do before its first barrier."""
    last: _Accesses = frozenset()
    """What it may do after its last barrier."""
    is_open: bool = True
    """Whether there is a way through it with no barrier."""
    may_race: bool = False

    def then(self, other: "_Summary") -> "_Summary":
        if self is _NOTHING or (self == other and self.is_open and len(self.first | self.last) == 1):
            return other  # Generated kernels have long runs of like accesses.
        return _Summary(
            self.first | other.first if self.is_open else self.first,
            self.last | other.last if other.is_open else other.last,
            self.is_open and other.is_open,
            self.may_race or other.may_race or _conflict(self.last, other.first),
        )

    def or_else(self, other: "_Summary") -> "_Summary":
        """Each field is the union of the two."""
        return _Summary(*map(or_, self, other))


_NOTHING = _Summary()
_BARRIER = _Summary(is_open=False)
_NEEDS_TRACE = _Summary(may_race=True)


def _conflict(earlier: _Accesses, later: _Accesses) -> bool:
    return any(
        strength != its_strength and (memory is its_memory or memory is None or its_memory is None)
        for memory, strength in earlier
        for its_memory, its_strength in later
    )


class BarrierIntervals:
    def __init__(
        self, unit: Unit, local: dict[Node, Node | None], buffers: list[Node], sites: dict[Node, list[Node]]
    ) -> None:
        """`local` and `buffers` are accesses. `sites` has those and the convergent calls, by function."""
        self._unit = unit
        self._local = local
        self._buffers = set(buffers)
        graph = unit.analysis(CallGraph)
        self._steps = set(graph.calls_of(graph.leading_to(sites))).union(*sites.values())
        self._relevant = ancestors_of(self._steps) | self._steps
        self._functions: dict[Node, _Summary] = {}
        self._left_early: set[Node] = set()

    def may_race(self, function: Node) -> bool:
        """False only if a trace of the function would show no race."""
        return not prefilters_are_on() or self._of_function(function).may_race

    def _of_function(self, function: Node) -> _Summary:
        if function not in self._functions:
            self._functions[function] = _NEEDS_TRACE  # for recursion
            # No access follows a return to the host.
            is_root = not self._unit.analysis(CallGraph).calls_to[function]
            exits = (jump for jump in jumps(self._unit, function) if jump.kind != Kind.RETURN or not is_root)
            self._left_early.update(holder_of(jump) or function for jump in exits)
            self._functions[function] = self._of(function, counts_barriers=True)
        return self._functions[function]

    def _of(self, node: Node, counts_barriers: bool) -> _Summary:
        kind = node.kind
        # A jump may lead round any barrier in the statement that it leaves.
        counts_barriers = counts_barriers and node not in self._left_early
        if kind == Kind.IF:
            condition, first, *second = node.children
            arms = self._of_all([first], counts_barriers).or_else(self._of_all(second, counts_barriers))
            return self._of_all([condition], counts_barriers).then(arms)
        if kind in LOOPS:
            if node.loop is None:
                return _NEEDS_TRACE
            start, test, step, body = node.loop
            entry = self._of_all([] if kind == Kind.DO else [start, test], counts_barriers)
            trip = self._of_all([body, step, test], counts_barriers)
            return entry.then(trip.then(trip).or_else(_NOTHING))
        parts = self._of_all(node.children, counts_barriers and kind in _SEQUENCES)
        return parts.then(self._of_step(node, counts_barriers)) if node in self._steps else parts

    def _of_all(self, nodes: Iterable[Node | None], counts_barriers: bool) -> _Summary:
        total = _NOTHING
        for node in nodes:
            if node and node in self._relevant:
                total = total.then(self._of(node, counts_barriers))
        return total

    def _of_step(self, node: Node, counts_barriers: bool) -> _Summary:
        if node in self._buffers:
            return _NEEDS_TRACE
        if node.kind == Kind.CALL:
            if node.declaration and not node.declaration.is_builtin and node.declaration.body:
                inside = self._of_function(node.declaration)
                return inside if counts_barriers else inside.or_else(_NOTHING)
            builtin = work_items.builtin_of(node)
            if builtin and builtin.convergence is not None:
                if may_omit_fence(node, "local"):
                    return _NEEDS_TRACE
                return _BARRIER if builtin.is_group_barrier and counts_barriers else _NOTHING
        how = access_kind(node)
        kinds = ("read", how) if how == "update" else (how,)
        accesses = frozenset((self._local.get(node), STRENGTH[each]) for each in kinds)
        return _Summary(accesses, accesses)
