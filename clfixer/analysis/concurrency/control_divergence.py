"""Tracks where the work-items of a group diverge and reconverge, for the uniformity analysis."""

from abc import ABC
from collections.abc import Hashable
from typing import NamedTuple

from clfixer.analysis.concurrency import uniformity_lattice
from clfixer.analysis.concurrency.convergent_calls import uniform_arguments
from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.concurrency.uniformity_lattice import UNIFORM, Variation, combine, exactly, join
from clfixer.analysis.dataflow.domain import Observation, State
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.frame import Frame
from clfixer.analysis.dataflow.slicing import holder_of
from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.frontend import LOOPS, Kind, Loop, Node, TypeKind, Unit
from clfixer.frontend.details import goto_label

_BRANCHING = LOOPS | {Kind.IF, Kind.SWITCH}
_LEAVING = {Kind.RETURN: "return", Kind.BREAK: "leave", Kind.CONTINUE: "skip ahead", Kind.GOTO: "jump"}


class Region(NamedTuple):
    """Code at whose end the work-items that diverged in it reconverge.

    In a state, it is the key of the value that made them diverge. For a `goto`, it ends at the label.
    """

    node: Node
    is_trip: bool = False


class DivergenceFlow(Flow[Variation]):
    def __init__(
        self, unit: Unit, frame_type: "type[DivergenceFrame]", launch: Launch, sites: dict[Node, list[Node]]
    ) -> None:
        """At each site it observes the control within the function, and the uniform arguments."""
        super().__init__(unit, frame_type, sites)
        self.launch = launch
        self.order = unit.analysis(ProgramOrder)
        self.divergent_in: dict[Node, set[Node]] = {}
        """For each site, the constructs in which work-items diverge before it."""
        self.labels: dict[Node, Node] = {}


class DivergenceFrame(Frame[Variation], ABC):
    """It follows control. A subclass gives the values."""

    flow: DivergenceFlow

    def __init__(self, flow: Flow[Variation], function: Node, arguments: tuple[Variation, ...]) -> None:
        super().__init__(flow, function, arguments)
        self.outputs: State[Variation] = {}
        """The final values of the callers' variables that this call has pointers to."""
        self._whole = Region(function)
        self._open = [self._whole]
        self._exits: dict[Region, dict[Region, Node]] = {}
        self._arrivals: dict[Node, State[Variation] | None] = {}
        self._awaited: set[Region] = set()
        """Regions that a `goto` has left, and whose end is still ahead."""
        if not self.slice.is_structured:
            self.flow.labels |= self._find_labels()
        self.slice.is_structured = True

    def _find_labels(self) -> dict[Node, Node]:
        """The label of each `goto`."""
        nodes = list(self.function.walk())
        labels = {node.name: node for node in nodes if node.kind == Kind.LABEL}
        for label in labels.values():
            self.slice.mark(label)
        self.slice.need([])
        names = {node: goto_label(node) for node in nodes if node.kind == Kind.GOTO}
        return {node: labels[name] for node, name in names.items() if name in labels}

    def join(self, one: Variation, other: Variation) -> Variation:
        return join(one, other)

    def widen(self, key: Hashable, old: Variation, new: Variation) -> Variation:
        return new

    def merge_two(self, one: State[Variation], other: State[Variation]) -> State[Variation]:
        """A variable that only one path has set, and a region that only one has diverged in, are kept."""
        differing = (key for key, value in one.items() if other.get(key, value) is not value)
        return one | other | {key: join(one[key], other[key]) for key in differing}

    def _peek(self, node: Node) -> Variation:
        """The value of an expression that has been run already, without repeating its effects."""
        before = self.state.copy()
        value = self.evaluate(node)
        self.resume(before)
        return value

    def _note_outputs(self, state: State[Variation]) -> None:
        foreign = (key for key in state if isinstance(key, Node) and key.owner is not self.function)
        self.outputs = self.merge(self.outputs, {key: state[key] for key in foreign}) or {}

    def _regions(self) -> list[Region]:
        """The regions in which work-items have diverged."""
        return [key for key in self.state if type(key) is Region]

    def _control_of(self, regions: list[Region]) -> Variation:
        return combine(*map(self.state.__getitem__, regions)) if regions else UNIFORM

    @staticmethod
    def _under(value: Variation, control: Variation) -> Variation:
        """A value that is set under divergent control differs between those that set it and the rest."""
        if not control.scope or (control.proviso and value.scope >= control.scope):
            return value
        parts = tuple((key, combine(part, control)) for key, part in value.parts)
        return combine(value, control)._replace(parts=parts, common_constant=value.number)

    def _diverge(self, region: Region, cause: Variation) -> None:
        if cause.scope and self.is_reachable:
            cause = combine(self.state.get(region, UNIFORM), cause)
            self.state[region] = cause._replace(depends_on_host=False, targets=frozenset())

    def _close(self, region: Region) -> Variation:
        """Reconverge, but for work-items that jumped further. Returns the cause of the divergence."""
        self._open.pop()
        self._awaited.discard(region)
        cause = self.state.get(region, UNIFORM)
        self._reconverge()
        return cause

    def _reconverge(self) -> None:
        """Drop the regions that have ended. One that a jump left passes its divergence on to the target."""
        unfinished = {*self._open, *self._awaited}
        while ended := [region for region in self._regions() if region not in unfinished]:
            for region in ended:
                cause = self.state.pop(region)
                for target, jump in self._exits.get(region, {}).items():
                    self._diverge(target, cause.via(jump, f"some work-items {_LEAVING[jump.kind]} here"))

    def _ends_before(self, region: Region, target: Region) -> bool:
        if target.node.kind == Kind.LABEL:
            return self.flow.order.precedes(region.node, target.node)
        return region.is_trip if region.node is target.node else target.node in region.node.ancestors()

    def _jump(self, jump: Node, target: Region) -> None:
        """Note the regions in which work-items have diverged, and whose end this jump misses."""
        for region in self._regions():
            if region != target and self._ends_before(region, target):
                self._exits.setdefault(region, {}).setdefault(target, jump)

    def outcomes(
        self, node: Node, sides: list[Node], values: list[Variation]
    ) -> tuple[State[Variation] | None, State[Variation] | None]:
        operator = node.operator if values[1:] else "!="
        verdict = uniformity_lattice.operate(operator, values[0], (*values, exactly(0))[1], self.flow.launch)
        self._diverge(self._open[-1], verdict.via(node, "this test does not come out the same for all"))
        known = verdict.constant
        return None if known == 0 else self.snapshot(), None if known else self.snapshot()

    def selected(self, subject: Node, value: Variation) -> None:
        self._diverge(self._open[-1], value.via(subject, "this does not choose the same case for all"))

    def assume(
        self, condition: Node, subject: Node, value: Variation, operator: str, bound: Variation | None
    ) -> bool:
        return True

    def entered(self, node: Node, loop: Loop, entry: State[Variation]) -> None:
        self._open.append(Region(node, is_trip=True))

    def rejoined(self, node: Node) -> None:
        self._close(Region(node, is_trip=True))

    def binary(self, node: Node) -> Observation[Variation]:
        if node.operator not in ("&&", "||") or node.type.kind == TypeKind.VECTOR:
            return super().binary(node)
        self._open.append(Region(node))
        when_true, when_false = self.branch(node)
        self.resume(self.merge(when_true, when_false))
        cause = self._close(Region(node))
        is_known = when_true is None or when_false is None
        return Observation(exactly(int(when_false is None)) if is_known else cause, ())

    def conditional(self, node: Node) -> Variation:
        if node.children[0].type.kind == TypeKind.VECTOR:
            return combine(*map(self.evaluate, node.children))
        self._open.append(Region(node))
        value = super().conditional(node)
        return self._under(value, self._close(Region(node)))

    def evaluate(self, node: Node) -> Variation:
        if node not in self.flow.sites or not self.is_reachable:
            return super().evaluate(node)
        earlier = self.observations.get(node)
        value = super().evaluate(node)
        self._observe(node, earlier)
        return value

    def _observe(self, site: Node, earlier: Observation[Variation] | None) -> None:
        regions = self._regions()
        self.flow.divergent_in.setdefault(site, set()).update(region.node for region in regions)
        control = combine(earlier.value if earlier else UNIFORM, self._control_of(regions))
        self.observations[site] = Observation(control, tuple(map(self._peek, uniform_arguments(site))))

    def run(self) -> None:
        """Repeats for as long as a backward `goto` brings a new state to its label."""
        entry, arrivals = self.state, None
        while arrivals != self._arrivals:
            arrivals = self._arrivals.copy()
            self._awaited.clear()
            self.resume(entry.copy())
            super().run()
        self._note_outputs(self.state)

    def execute(self, node: Node) -> None:
        kind = node.kind
        if node not in self.slice.relevant:
            return
        if kind == Kind.LABEL:
            self._label(node)
        elif kind in _BRANCHING and self.is_reachable:
            self._open.append(Region(node))
            super().execute(node)
            self._close(Region(node))
        elif kind in _LEAVING and self.is_reachable:
            self._leave(node)
        else:
            super().execute(node)
            # Divergence that outlasts any statement of a block still shows at its end.
            if kind == Kind.BLOCK and node in self.flow.sites and self.is_reachable:
                self._observe(node, self.observations.get(node))

    def _label(self, label: Node) -> None:
        arrived = self._arrivals.get(label)
        self.resume(self.merge(self.snapshot(), arrived and arrived.copy()))
        self._awaited.discard(Region(label))
        # Work-items that jump back reconverge only at the end of the region that they jumped from.
        order = self.flow.order
        self._awaited |= {region for region in self._regions() if order[region.node] > order[label]}
        self._reconverge()
        self.execute_children(label)

    def _leave(self, jump: Node) -> None:
        kind = jump.kind
        if kind == Kind.GOTO:
            if label := self.flow.labels.get(jump):
                if self.flow.order.precedes(jump, label):
                    self._awaited.add(Region(label))
                    self._jump(jump, Region(label))
                self._arrivals[label] = self.merge(self._arrivals.get(label), self.snapshot())
                self.resume(None)
        elif kind == Kind.RETURN:
            for child in jump.children:
                value = self._under(self.evaluate(child), self._control_of(self._regions()))
                self.result = join(self.result, value) if self.result else value
            self._jump(jump, self._whole)
            self._note_outputs(self.state)
            self.resume(None)
        else:
            self._jump(jump, Region(holder_of(jump) or self.function, is_trip=kind == Kind.CONTINUE))
            super().execute(jump)
