"""Data flow that lists, in order, the barriers and the accesses to shared memory on a kernel's first steps.

It looks for an example, not for a proof: loops make a few trips, and what is not understood is left out.
"""

import re
from collections.abc import Hashable, Iterable
from typing import cast

from clfixer.analysis.concurrency.events import EVERY_FENCE, VECTOR_ACCESS, Access, Barrier, Event, Trips
from clfixer.analysis.concurrency.formulas import Formulas, is_followed, is_local_variable
from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.frame import Frame, Observation, State
from clfixer.analysis.pointers.private_memory import part_key
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.values.terms import UNKNOWN, Guard, Term
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import Builtin
from clfixer.frontend.tree import LOOPS, Kind, Loop, Node, Type, TypeKind, ancestors_of
from clfixer.frontend.unit import Unit

_GUARD = "guard"
_TRIPS = 2
_HALVING_TRIPS = 9
_HALVING = frozenset({">>=", "<<=", "/=", "*="})
# After this many trips in one kernel, each further loop makes just one.
_MOST_TRIPS = 45
_PLACES = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})
_PLAIN = Builtin()
_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE})
_ASSEMBLY = re.compile(rb"asm_*\b")


class Tracer(Flow[Term]):
    def __init__(self, unit: Unit, launch: Launch, sites: dict[Node, list[Node]]) -> None:
        super().__init__(unit, _Frame, sites)
        self.formulas = Formulas(launch, self.sites)
        unit.scratch.append(self.formulas)
        self.terms = self.formulas.terms
        self.unguarded = self.terms.guard(frozenset())
        self.trips = 0
        self.busy = ancestors_of([*self.sites, *self.wanted_calls])
        """All that has an access or a barrier in it."""

    def trace(self, root: Node) -> list[Event]:
        self.trips = 0
        arguments = tuple(
            self.terms.start_of(each) if is_pointer(each.type) else self.terms.hosted(each)
            for each in root.parameters
        )
        frame = self.enter(root, arguments)
        return frame.events if isinstance(frame, _Frame) else []


class _Frame(Frame[Term]):
    flow: Tracer
    _has_parts = False

    def __init__(self, flow: Flow[Term], function: Node, arguments: tuple[Term, ...]) -> None:
        super().__init__(flow, function, arguments)
        self.formulas, self.terms = self.flow.formulas, self.flow.terms
        self.events: list[Event] = []
        self.state[_GUARD] = self.flow.unguarded
        self._trips: Trips = ()
        self._jumps = 0
        self._loop_starts: set[Hashable] = set()

    def run(self) -> None:
        span = self.function.span
        is_damaged = any(span.encloses(error.span) for error in self.flow.unit.errors)
        if self.slice.is_structured and not is_damaged and not _ASSEMBLY.search(span.code):
            super().run()
        elif self.flow.wants(self.function):
            self.events.append(Barrier(None, self.flow.unguarded))

    # Values.

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        kind = node.kind
        if kind in _PLACES:
            return () if _is_foreign_load(node) else node.children
        if kind in (Kind.INTEGER, Kind.SIZEOF):
            return ()
        children = node.arguments if kind == Kind.CALL else node.children
        return _parts(node) or [child for child in children if is_followed(child.type)]

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        return [
            part for site in sites for part in _address_parts(site.children[0] if site.is_write else site)
        ]

    @classmethod
    def describes(cls, type: Type) -> bool:
        return is_followed(type)

    @classmethod
    def unknown(cls, type: Type) -> Term:
        return UNKNOWN

    def evaluate(self, node: Node) -> Term:
        formula = self.formulas[node]
        return formula if isinstance(formula, Term) else formula(self)

    def interpret(self, node: Node) -> Term:
        return self.compute(node) if node.kind in _PLACES and self.is_reachable else super().evaluate(node)

    def compute(self, node: Node) -> Term:
        kind = node.kind
        if self._has_parts and kind in _PLACES and (part := self._part(node)):
            return part
        if _is_place(node) and (node in self.flow.sites or not _is_foreign_load(node)):
            address = self._address(node)
            if node.type.kind == TypeKind.ARRAY:
                return address
            self._record(node, "read", address)
            is_shared = address.base and not address.varies and node.type.kind == TypeKind.INTEGER
            return self.terms.hosted((address, len(self.events))) if is_shared else UNKNOWN
        if kind == Kind.CALL:
            return self._builtin(node)
        if node.operator == "&x":
            return self._address(node.operand.bare)
        self.execute_children(node)
        return UNKNOWN

    def _address(self, place: Node) -> Term:
        if place.kind == Kind.NAME:
            variable = place.declaration
            return self.terms.start_of(variable) if variable and _is_place(place) else UNKNOWN
        if not _is_place(place):
            self.execute(place)
            return UNKNOWN
        first = place.children[0]
        whole = self.evaluate(first) if is_pointer(first.type) else self._address(first.bare)
        if place.kind == Kind.SUBSCRIPT:
            return self.formulas.moved(whole, "+", self.evaluate(place.children[1]), place.type)
        if place.kind == Kind.UNARY:
            return whole
        part = place.name if place.kind == Kind.MEMBER else place.span.code.rpartition(b".")[2]
        return self.terms.apply("+", whole, self.terms.hosted(part))

    def _builtin(self, call: Node) -> Term:
        terms = self.terms
        builtin = work_items.builtin_of(call) or _PLAIN
        values = [self._if_needed(argument) for argument in call.arguments]
        if builtin.query:
            return self.formulas.answer(builtin.query, values[0].constant if values else None)
        if builtin.meeting is not None:
            is_plain = builtin.is_barrier and not builtin.meeting and values
            fences = values[0].constant if is_plain else None
            self.events.append(Barrier(call, self.guard, EVERY_FENCE if fences is None else fences))
        elif builtin.is_atomic and values:
            self._record(call, "atomic", values[0])
        elif (vector := VECTOR_ACCESS.fullmatch(call.name)) and len(values) > 1:
            count = terms.apply("*", values[-2], terms.number(int(vector[2])))
            address = self.formulas.moved(values[-1], "+", count, call.arguments[-1].type.element)
            self._record(call, "read" if vector[1] == "load" else "write", address)
        elif call.name in ("min", "max") and len(values) == 2:
            return terms.apply(call.name, *values)
        elif call.name in ("mul24", "mad24") and len(values) > 1:
            return terms.apply("+", terms.apply("*", *values[:2]), (*values, terms.zero)[2])
        elif call.name.startswith("get_") and builtin.result is None:
            return terms.hosted((call.name, *values))
        return UNKNOWN

    def _if_needed(self, node: Node) -> Term:
        if is_followed(node.type):
            return self.evaluate(node)
        self.execute(node)
        return UNKNOWN

    def operate(self, node: Node, operator: str, type: Type, left: Term, right: Term) -> Term:
        return self.formulas.operation_in(operator, type)(operator, left, right)

    def update(self, write: Node, old: Term, operand: Term | None) -> Observation[Term]:
        operator = write.operation
        return Observation(self.operate(write, operator, write.type, old, operand or self.terms.one), ())

    def join(self, one: Term, other: Term) -> Term:
        return self.terms.choice(UNKNOWN, one, other)

    def widen(self, key: Hashable, old: Term, new: Term) -> Term:
        return self.join(old, new)

    # Memory.

    def follows(self, variable: Node) -> bool:
        is_array = variable.kind == Kind.PARAMETER and variable.type.kind == TypeKind.ARRAY
        return is_array or (is_followed(variable.type) and super().follows(variable))

    def declare(self, variable: Node) -> None:
        """Of a struct or a vector, such as a pair of ids, the parts are followed if they never change."""
        parts = _parts(variable.initializer) if variable.initializer else []
        if not parts or self.slice.writes[variable] or not super().follows(variable):
            super().declare(variable)
            return
        self._has_parts = True
        for position, part in enumerate(parts):
            self.state[variable, position] = self.evaluate(part)

    def _part(self, node: Node) -> Term | None:
        whole = node.children[0].bare if node.children else node
        if whole.kind != Kind.NAME or (whole.declaration, 0) not in self.state:
            return None
        return self.state.get((whole.declaration, part_key(self.flow.unit, node)))

    def _record(self, node: Node, how: str, address: Term) -> None:
        if address.base and node in self.flow.sites and self.is_reachable:
            self.events.append(Access((node,), how, address, _guard(self.state), self._trips))

    def _write(self, node: Node) -> Observation[Term]:
        target = node.children[0].bare
        if not _is_place(target):
            return super()._write(node)
        for operand in node.children[1:]:
            self.execute(operand)
        if node in self.flow.sites:
            address = self._address(target)
            if node.operator != "=":
                self._record(node, "read", address)
            self._record(node, "write" if node.operator == "=" else "update", address)
        else:
            self.execute_children(target)
        return Observation(UNKNOWN, ())

    def call(self, node: Node, callee: Node) -> Term:
        arguments = tuple(map(self._if_needed, node.arguments))
        frame = self.flow.enter(callee, arguments) if callee.body else None
        if not isinstance(frame, _Frame):
            self.events += [Barrier(None, self.flow.unguarded)] * (not callee.body)
            return UNKNOWN
        here = self.guard.tests
        guards = {
            each: self.terms.guard(here | each.tests) for each in {event.guard for event in frame.events}
        }
        for event in frame.events:
            guard = guards[event.guard]
            if isinstance(event, Access):
                path, trips = (node, *event.path), self._trips + event.trips
                self.events.append(Access(path, event.how, event.address, guard, trips))
            else:
                self.events.append(Barrier(event.call, guard, event.fences))
        return frame.result or UNKNOWN

    # Control.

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
        is_whole = first.constant or second.constant or terms.negation(first) is second
        merged[_GUARD] = terms.guard(shared if is_whole else shared | {terms.apply("|", first, second)})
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
            holder = next((up for up in node.ancestors() if up.operator not in ("&&", "||")), None)
            if holder and holder.kind in LOOPS:
                return state, state.copy()
        test = terms.unknown_test() if test is UNKNOWN else test
        passed, opposite = _guard(state).tests, terms.negation(test)
        return (
            None if opposite in passed else self._guarded(state, test),
            None if test in passed else self._guarded(state, opposite),
        )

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
                values.append(self._if_needed(arm))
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
        """Each case counts as taken under a test of its own, of which nothing is known."""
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
        most = _HALVING_TRIPS if halves else _TRIPS if node in self.flow.busy else 0
        # What it does when it starts alike a second time matters only where it meets the code around it.
        start = node, *map(self.state.get, writes)
        most = min(most, _TRIPS) if start in self._loop_starts and node in self.flow.busy else most
        self._loop_starts.add(start)
        while head and len(trips) < most:
            if trips and self.flow.trips > _MOST_TRIPS:
                break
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
        """What follows a loop meets only what is after its last barrier: known if all trips share it."""
        if not any(isinstance(event, Barrier) for trip in trips for event in trip):
            return
        barriers = [index for index, event in enumerate(trips[-1]) if isinstance(event, Barrier)]
        tail = trips[-1][barriers[-1] + 1 :] if barriers and trips[1:] else []
        earlier = {_essence(event) for event in trips[0] if isinstance(event, Access)}
        self.events.append(Barrier(None, unfinished))
        self.events += [event for event in tail if isinstance(event, Access) and _essence(event) in earlier]


def _guard(state: State[Term]) -> Guard:
    return cast(Guard, state[_GUARD])


def _is_foreign_load(node: Node) -> bool:
    """Whether it reads a buffer: where from is of no interest, since the value is unknown anyway."""
    return (
        node.kind in _PLACES
        and node.type.space in ("global", "constant")
        and node.type.kind != TypeKind.ARRAY
        and not (node.user and node.user.operator == "&x")
    )


def _address_parts(place: Node) -> list[Node]:
    place = place.bare
    return [*_address_parts(place.children[0]), *place.children[1:]] if _is_foreign_load(place) else [place]


def _parts(value: Node) -> list[Node]:
    """The items of a struct's or vector's initialiser, if all are single integers."""
    if value.type.kind not in (TypeKind.RECORD, TypeKind.VECTOR):
        return []
    value = value.bare
    items = value.operand if value.kind == Kind.COMPOUND_LITERAL else value
    parts = items.children if items.kind == Kind.INITIALIZERS else []
    return parts if all(part.type.kind == TypeKind.INTEGER for part in parts) else []


def _essence(access: Access) -> Hashable:
    return (
        access.path,
        access.how,
        access.address,
        frozenset([each for each in access.guard.tests if each.varies]),
    )


def _is_place(node: Node) -> bool:
    """Whether the node stands for memory that is no private variable as a whole."""
    if node.kind == Kind.NAME:
        return is_local_variable(node)
    return (node.kind in _PLACES and bool(node.children)) or node.operator == "*x"
