"""The control flow of a trace: which tests lead a work-item to each step, and how far loops are unrolled."""

from abc import ABC
from collections.abc import Hashable
from typing import cast

from clfixer.analysis.concurrency.events import Access, Barrier, Event, Trips
from clfixer.analysis.concurrency.terms import UNKNOWN, Guard, Term, Terms, is_followed
from clfixer.analysis.dataflow.domain import Observation, State
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.frame import Frame
from clfixer.frontend import LOOPS, Kind, Loop, Node, TypeKind, Unit, ancestors_of

_GUARD = "guard"
_TRIPS = 2
# A reduction over 256 elements needs this many trips to show its last steps.
_HALVING_TRIPS = 9
_HALVING = frozenset({">>=", "<<=", "/=", "*="})
# After this many trips in one kernel, each further loop makes just one.
_MOST_TRIPS = 45
_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE})


class PathFlow(Flow[Term]):
    def __init__(self, unit: Unit, frame_type: "type[PathFrame]", sites: dict[Node, list[Node]]) -> None:
        super().__init__(unit, frame_type, sites)
        self.terms = Terms()
        unit.scratch.append(vars(self.terms))
        self.unguarded = self.terms.guard(frozenset())
        self.trips = 0
        """Of all the loops of the kernel so far."""
        self.around_sites = ancestors_of([*self.sites, *self.wanted_calls])


class PathFrame(Frame[Term], ABC):
    """It follows control, and keeps the guard in its state. A subclass gives the values and the events."""

    flow: PathFlow

    def __init__(self, flow: Flow[Term], function: Node, arguments: tuple[Term, ...]) -> None:
        super().__init__(flow, function, arguments)
        self.terms = self.flow.terms
        self.events: list[Event] = []
        self.state[_GUARD] = self.flow.unguarded
        self._trips: Trips = ()
        self._jumps = 0
        self._loop_starts: set[Hashable] = set()

    def _value_of(self, node: Node) -> Term:
        """Of an expression whose type is not followed, only the effects are traced."""
        if is_followed(node.type):
            return self.evaluate(node)
        self.execute(node)
        return UNKNOWN

    @property
    def guard(self) -> Guard:
        return _guard(self.state) if self.is_reachable else self.flow.unguarded

    def _guarded(self, state: State[Term], test: Term) -> State[Term]:
        return {**state, _GUARD: self.terms.guard(_guard(state).tests | {test})}

    def merge_two(self, one: State[Term], other: State[Term]) -> State[Term]:
        terms = self.terms
        ours, theirs = _guard(one).tests, _guard(other).tests
        shared = ours & theirs
        first, second = terms.all_of(ours - shared), terms.all_of(theirs - shared)
        test = UNKNOWN if first.constant or second.constant else first
        merged = {
            key: value if value is other[key] or key is _GUARD else terms.choice(test, value, other[key])
            for key, value in one.items()
            if key in other
        }
        is_exhaustive = first.constant or second.constant or terms.negation(first) is second
        merged[_GUARD] = terms.guard(shared if is_exhaustive else shared | {terms.apply("|", first, second)})
        return merged

    def outcomes(
        self, node: Node, sides: list[Node], values: list[Term]
    ) -> tuple[State[Term] | None, State[Term] | None]:
        if not self.is_reachable:
            return None, None
        terms, state = self.terms, self.state
        test = terms.apply(node.operator, *values) if values[1:] else terms.apply("!=", values[0], terms.zero)
        if test.constant is not None:
            return (state, None) if test.constant else (None, state)
        if not test.is_known:
            # A loop with an unknown bound may go on or end, and that sets no work-items apart.
            outer = (up for up in node.ancestors() if up.kind != Kind.PAREN)
            holder = next((up for up in outer if up.operator not in ("&&", "||")), None)
            if holder and holder.kind in LOOPS:
                return state, state.copy()
        test = terms.unknown_test() if test is UNKNOWN else test
        passed, opposite = _guard(state).tests, terms.negation(test)
        when_true = None if opposite in passed else self._guarded(state, test)
        return when_true, None if test in passed else self._guarded(state, opposite)

    def assume(self, condition: Node, subject: Node, value: Term, operator: str, bound: Term | None) -> bool:
        return True

    def conditional(self, node: Node) -> Term:
        condition, *arms = node.children
        if condition.type.kind == TypeKind.VECTOR:
            return super().conditional(node)
        before = self.guard
        states = self.branch(condition)
        test = self.terms.all_of(_guard(states[0]).tests - before.tests) if states[0] else UNKNOWN
        values, ends = [], []
        for arm, state in zip(arms, states, strict=True):
            if state:
                self.resume(state)
                values.append(self._value_of(arm))
                ends.append(self.snapshot())
        self.resume(self.merge(*ends))
        self._rejoin(before)
        return self.terms.choice(test, values[0], values[-1]) if values else UNKNOWN

    def binary(self, node: Node) -> Observation[Term]:
        if node.operator not in ("&&", "||") or node.type.kind == TypeKind.VECTOR:
            return super().binary(node)
        before = self.guard
        when_true, when_false = self.branch(node)
        value = self.terms.all_of(_guard(when_true).tests - before.tests) if when_true else self.terms.zero
        self.resume(self.merge(when_true, when_false))
        self._rejoin(before)
        return Observation(value, ())

    def _rejoin(self, before: Guard) -> None:
        if self.is_reachable:
            self.state[_GUARD] = before

    def _control(self, node: Node) -> None:
        before, jumps = self.guard, self._jumps
        self._jumps += node.kind in _JUMPS
        super()._control(node)
        if node.kind != Kind.IF or jumps == self._jumps:
            self._rejoin(before)

    def _return(self, node: Node) -> None:
        self._jumps += 1
        super()._return(node)

    def _case(self, node: Node) -> None:
        """Each case is entered under an unknown test of its own."""
        if self._switches and (entry := self._switches[-1][1]):
            self.resume(self.merge(self.snapshot(), self._guarded(entry, self.terms.unknown_test())))
        self.execute(node.children[-1])

    def _loop(self, node: Node, loop: Loop) -> None:
        if loop.start:
            self.execute(loop.start)
        writes = self.slice.writes_in.get(node, {})
        halves = any(write.operator in _HALVING for inside in writes.values() for write in inside)
        head, left, around = self.snapshot(), None, self._trips
        trips: list[list[Event]] = []
        most = _HALVING_TRIPS if halves else _TRIPS if node in self.flow.around_sites else 0
        # A loop that starts with the same values again repeats itself, so two trips are enough then.
        start = node, *map(self.state.get, writes)
        most = min(most, _TRIPS) if start in self._loop_starts and node in self.flow.around_sites else most
        self._loop_starts.add(start)
        while head and len(trips) < most and not (trips and self.flow.trips > _MOST_TRIPS):
            self.flow.trips += 1
            first = len(self.events)
            self._trips = (*around, (node, len(trips)))
            head, leaving = self._iterate(node, loop, head, head)
            left = self.merge(left, leaving)
            trips.append(self.events[first:])
        self._trips = around
        if head:
            left = {key: value for key, value in head.items() if key not in writes}
            self._skip_to_last_trip(trips, _guard(head))
        self.resume(left)

    def _skip_to_last_trip(self, trips: list[list[Event]], unfinished: Guard) -> None:
        """Later code can race only with what follows a loop's last barrier: keep what all trips share."""
        if not any(isinstance(event, Barrier) for trip in trips for event in trip):
            return
        barriers = [index for index, event in enumerate(trips[-1]) if isinstance(event, Barrier)]
        tail = trips[-1][barriers[-1] + 1 :] if barriers and trips[1:] else []
        earlier = set(map(_in_any_trip, trips[0]))
        self.events += [Barrier(None, unfinished), *(each for each in tail if _in_any_trip(each) in earlier)]


def _guard(state: State[Term]) -> Guard:
    return cast(Guard, state[_GUARD])


def _in_any_trip(event: Event) -> Hashable:
    """Equal for an access that two trips make alike."""
    tests = frozenset([each for each in event.guard.tests if each.varies])
    return (event.path, event.how, event.address, tests) if isinstance(event, Access) else None
