"""Runs a program's functions on abstract values, once for each set of arguments that they are called with."""

from collections.abc import Container, Iterable
from typing import Generic

from clfixer.analysis.dataflow.domain import Observation, V
from clfixer.analysis.dataflow.frame import Frame
from clfixer.analysis.dataflow.slicing import Slice, statements_after
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.closure import closure
from clfixer.frontend import Node, Unit, by_function

# A function that is called in more different ways than this is then run once more, knowing nothing.
_MAX_CONTEXTS = 64


class Flow(Generic[V]):
    def __init__(self, unit: Unit, frame_type: type[Frame[V]], sites: dict[Node, list[Node]]) -> None:
        """`sites` lists, for each function, the expressions whose values are wanted."""
        self.unit = unit
        self.calls = unit.analysis(CallGraph)
        self.sites = {site for group in sites.values() for site in group}
        self._frame_type = frame_type
        self._sites_in = sites
        self._wanted = self.calls.leading_to(function for function, group in sites.items() if group)
        self.wanted_calls = self.calls.calls_of(self._wanted)
        """The calls that lead to a site."""
        self._wanted_calls_in = by_function(self.wanted_calls)
        self._slices: dict[Node, Slice] = {}
        self._frames: dict[Node, dict[tuple[V, ...], Frame[V]]] = {}
        unit.scratch.append(self._frames)
        self._running: set[Node] = set()
        self._recursive: set[Node] = set()

    def observe(self, roots: Iterable[Node]) -> dict[Node, list[Observation[V]]]:
        """What each site sees when the roots are called with any arguments: one entry for each way there.

        A site that cannot be reached is left out.
        """
        frames = [self.enter(root, self._unknown_arguments(root)) for root in roots if root in self._wanted]
        frames += [self.enter(each, self._unknown_arguments(each)) for each in set(self._recursive)]
        found: dict[Node, list[Observation[V]]] = {}
        for frame in closure(dict.fromkeys(filter(None, frames)), lambda frame: frame.callees.values()):
            for site, observation in frame.observations.items():
                found.setdefault(site, []).append(observation)
        return found

    def enter(self, function: Node, arguments: tuple[V, ...]) -> Frame[V] | None:
        """The finished run of a call; None if it is recursive or not worth running."""
        if function in self._running:
            self._recursive.add(function)
            return None
        if not self.teaches(function):
            return None
        frames = self._frames.setdefault(function, {})
        if len(frames) >= _MAX_CONTEXTS and arguments not in frames:
            arguments = self._unknown_arguments(function)
        if arguments not in frames:
            self._running.add(function)
            frames[arguments] = self._frame_type(self, function, arguments)
            frames[arguments].run()
            self._running.remove(function)
        return frames[arguments]

    def wants(self, function: Node) -> bool:
        """Whether the function has a site, or leads to one."""
        return function in self._wanted

    def teaches(self, function: Node) -> bool:
        """Whether it is worth running: it leads to a site, or returns a value that the analysis describes."""
        return function in self._wanted or self._frame_type.describes(function.type.element)

    def inputs_of(self, function: Node) -> Container[Node]:
        """The parameters that its sites or its result depend on."""
        return self.slice(function).writes if function.body and self.teaches(function) else ()

    def distinct(self, sites: list[Node]) -> Iterable[Node]:
        """The sites of one function whose operands the slice must follow."""
        return self._frame_type.distinct(sites)

    def extend(self, function: Node, part: Slice) -> None:
        """Called on each new slice, so that a subclass can add to it."""

    def slice(self, function: Node) -> Slice:
        if function not in self._slices:
            sites = self._sites_in.get(function, [])
            calls = self._wanted_calls_in.get(function, [])
            # Nothing calls it, so what it does after the last of these cannot affect a site.
            is_root = function.is_kernel and not self.calls.calls_to[function]
            tail = statements_after(function, [*sites, *calls]) if is_root else set()
            part = self._slices[function] = Slice(self.unit, function, self._frame_type.inputs, tail)
            for node in (*sites, *calls):
                part.mark(node)
            returned = [value for statement in part.returns for value in statement.children]
            passed = [node for call in calls for node in self._frame_type.passing(self, call)]
            part.need([*self.distinct(sites), *passed, *returned])
            self.extend(function, part)
        return self._slices[function]

    def _unknown_arguments(self, function: Node) -> tuple[V, ...]:
        return tuple(self._frame_type.unknown(parameter.type) for parameter in function.parameters)
