"""Data flow that lists, in order, the barriers and the accesses to shared memory on a kernel's first steps.

It looks for an example, not for a proof: loops make a few trips, and what is not understood is left out.
"""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from clfixer.analysis.flow import Flow
from clfixer.analysis.frame import Frame, Observation, State
from clfixer.analysis.launch import Launch
from clfixer.analysis.pointers import is_pointer
from clfixer.analysis.private_memory import part_key
from clfixer.analysis.terms import UNKNOWN, Term, Terms
from clfixer.frontend import work_items
from clfixer.frontend.tree import Kind, Loop, Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.frontend.work_items import Builtin, Query

_GUARD = "guard"
_EVERY_FENCE = -1
_TRIPS = 2
_HALVING_TRIPS = 9
_HALVING = frozenset({">>=", "<<=", "/=", "*="})
# After this many trips in one kernel, each further loop makes just one.
_MOST_TRIPS = 45
_PLACES = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})
_CONVERSIONS = frozenset({Kind.IMPLICIT, Kind.CAST, Kind.PAREN})
_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE})
_VECTOR_ACCESS = re.compile(r"v(load|store)(\d+)")
_ASSEMBLY = re.compile(rb"asm_*\b")


class Access(NamedTuple):
    path: tuple[Node, ...]
    """The calls that lead to it, and then the expression."""
    how: str
    """`read`, `write`, `update` for the writing half of a `+=`, or `atomic`."""
    address: Term
    guard: frozenset[Term]
    """The tests that a work-item has passed to get here."""
    trips: tuple[tuple[Node, int], ...] = ()
    """The loops around it, outermost first, and which trip of each it is in."""


class Barrier(NamedTuple):
    call: Node | None
    """None stands for code that was not followed."""
    fences: int = _EVERY_FENCE
    guard: frozenset[Term] = frozenset()


Event = Access | Barrier


class Tracer(Flow[Term]):
    def __init__(self, unit: Unit, launch: Launch, sites: dict[Node, list[Node]]) -> None:
        super().__init__(unit, _Frame, sites)
        self.launch = launch
        self.terms = Terms()
        self.cores: dict[Node, Node | Term] = {}
        self.trips = 0
        calls = [
            call for callee, calls in self.calls.calls_to.items() if self.wants(callee) for call in calls
        ]
        self.busy = {up for node in (*self.sites, *calls) for up in node.ancestors()}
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

    def __init__(self, flow: Flow[Term], function: Node, arguments: tuple[Term, ...]) -> None:
        super().__init__(flow, function, arguments)
        self.terms = self.flow.terms
        self.events: list[Event] = []
        self.state[_GUARD] = self.terms.make("all")
        self._jumps = 0

    def run(self) -> None:
        span = self.function.span
        is_damaged = any(span.encloses(error.span) for error in self.flow.unit.errors)
        if self.slice.is_structured and not is_damaged and not _ASSEMBLY.search(span.code):
            super().run()
        elif self.flow.wants(self.function):
            self.events.append(Barrier(None))

    # Values.

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        if _is_foreign_load(node):
            return ()
        if node.kind in _PLACES or _parts(node):
            return _parts(node) or node.children
        children = node.arguments if node.kind == Kind.CALL else node.children * (node.kind != Kind.SIZEOF)
        return [child for child in children if cls.describes(child.type)]

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        return [
            part for site in sites for part in _address_parts(site.children[0] if site.is_write else site)
        ]

    @classmethod
    def describes(cls, type: Type) -> bool:
        return type.kind in (TypeKind.INTEGER, TypeKind.BOOL) or is_pointer(type)

    @classmethod
    def unknown(cls, type: Type) -> Term:
        return UNKNOWN

    def evaluate(self, node: Node) -> Term:
        """Trips repeat each expression, so what changes nothing in it is skipped from the second time on."""
        core = self.flow.cores.get(node)
        if core is None:
            core = self.flow.cores[node] = self._core(node)
        if isinstance(core, Term):
            return core
        return (core.kind == Kind.NAME and self.state.get(core.declaration)) or super().evaluate(core)

    def _core(self, node: Node) -> Node | Term:
        while node.kind in _CONVERSIONS and node not in self.flow.sites and _keeps_value(node):
            node = node.operand
        is_number = node.kind == Kind.INTEGER or (
            node.kind in _CONVERSIONS and node.bare.kind == Kind.INTEGER
        )
        return self.terms.number(node.constant) if is_number and node.constant is not None else node

    def compute(self, node: Node) -> Term:
        kind = node.kind
        if kind in _PLACES and (part := self._part(node)):
            return part
        if node not in self.flow.sites and _is_foreign_load(node):
            self.execute_children(node)
            return UNKNOWN
        if _is_place(node):
            address = self._address(node)
            if node.type.kind == TypeKind.ARRAY:
                return address
            self._record(node, "read", address)
            is_shared = address.base and not address.varies and node.type.kind == TypeKind.INTEGER
            return self.terms.hosted((address, len(self.events))) if is_shared else UNKNOWN
        if kind == Kind.CALL:
            return self._builtin(node)
        if not self.describes(node.type) and kind != Kind.SIZEOF:
            self.execute_children(node)
        elif kind in (Kind.NAME, Kind.INTEGER, Kind.SIZEOF):
            known = self.state.get(node.declaration) if kind == Kind.NAME else None
            return known or (UNKNOWN if node.constant is None else self.terms.number(node.constant))
        elif kind in _CONVERSIONS:
            return self._fitted(self.evaluate(node.operand), node.type)
        elif node.operator == "&x":
            return self._address(node.operand.bare)
        elif node.operator in ("!x", "-x", "~x"):
            value = self.evaluate(node.operand)
            if node.operator == "!x":
                return self.terms.negation(value)
            return self.operate(node, "-", node.type, self.terms.number(-(node.operator == "~x")), value)
        else:
            self.execute_children(node)
        return UNKNOWN

    def _fitted(self, value: Term, type: Type) -> Term:
        if type.kind == TypeKind.BOOL:
            return self.terms.apply("!=", value, self.terms.number(0))
        if type.kind != TypeKind.INTEGER or value.is_hosted:
            return value
        # Ids are small, so only a change of sign or a small type can wrap them.
        if type.integer_bits >= 32 and value.operator in ("id", "size"):
            return value
        wrap = "signed" if type.signed else "unsigned"
        return self.terms.apply(wrap, value, self.terms.number(type.integer_bits))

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
            return self._moved(whole, "+", self.evaluate(place.children[1]), place.type)
        if place.kind == Kind.UNARY:
            return whole
        part = place.name if place.kind == Kind.MEMBER else place.span.code.rpartition(b".")[2]
        return self.terms.apply("+", whole, self.terms.hosted(part))

    def _moved(self, address: Term, operator: str, count: Term, element: Type) -> Term:
        if not address.base:
            return UNKNOWN
        return self.terms.apply(
            operator, address, self.terms.apply("*", count, self.terms.number(element.size))
        )

    def _builtin(self, call: Node) -> Term:
        terms = self.terms
        builtin = work_items.builtin_of(call) or Builtin()
        values = [self._if_needed(argument) for argument in call.arguments]
        vector = _VECTOR_ACCESS.fullmatch(call.name)
        if builtin.query:
            return self._answer(builtin.query, values[0].constant if values else None)
        if builtin.meeting is not None:
            is_plain = builtin.is_barrier and not builtin.meeting and values
            fences = values[0].constant if is_plain else None
            self.events.append(
                Barrier(call, _EVERY_FENCE if fences is None else fences, self._guard(self.state))
            )
        elif builtin.is_atomic and values:
            self._record(call, "atomic", values[0])
        elif vector and len(values) > 1:
            count = terms.apply("*", values[-2], terms.number(int(vector[2])))
            address = self._moved(values[-1], "+", count, call.arguments[-1].type.element)
            self._record(call, "read" if vector[1] == "load" else "write", address)
        elif call.name in ("min", "max") and len(values) == 2:
            return terms.apply(call.name, *values)
        elif call.name in ("mul24", "mad24") and len(values) > 1:
            return terms.apply("+", terms.apply("*", *values[:2]), (*values, terms.number(0))[2])
        elif call.name.startswith("get_") and builtin.result is None:
            return terms.hosted((call.name, *values))
        return UNKNOWN

    def _answer(self, query: str, dimension: int | None) -> Term:
        size = self.flow.launch.extent(dimension)
        if dimension is None or query == Query.SUB_GROUP_SIZE:
            return UNKNOWN
        if query == Query.LAUNCH_SIZE:
            return self.terms.hosted((query, dimension))
        if query == Query.GROUP_SIZE:
            return self.terms.number(size) if size else self.terms.make("size", value=dimension)
        is_zero = query == Query.GROUP_ID or size == 1
        return self.terms.number(0) if is_zero else self.terms.make("id", value=dimension)

    def _if_needed(self, node: Node) -> Term:
        if self.describes(node.type):
            return self.evaluate(node)
        self.execute(node)
        return UNKNOWN

    def operate(self, node: Node, operator: str, type: Type, left: Term, right: Term) -> Term:
        if is_pointer(type):
            left, right = (right, left) if right.base else (left, right)
            return self._moved(left, operator, right, type.element)
        if not self.describes(type) or operator in ("&&", "||"):
            return UNKNOWN
        value = self.terms.apply(operator, left, right)
        return self._fitted(value, type) if operator == "-" and not type.signed else value

    def update(self, write: Node, old: Term, operand: Term | None) -> Observation[Term]:
        operator = write.operation
        return Observation(
            self.operate(write, operator, write.type, old, operand or self.terms.number(1)), ()
        )

    def join(self, one: Term, other: Term) -> Term:
        return self.terms.choice(UNKNOWN, one, other)

    def widen(self, key: Hashable, old: Term, new: Term) -> Term:
        return self.join(old, new)

    # Memory.

    def follows(self, variable: Node) -> bool:
        is_array = variable.kind == Kind.PARAMETER and variable.type.kind == TypeKind.ARRAY
        return is_array or (self.describes(variable.type) and super().follows(variable))

    def declare(self, variable: Node) -> None:
        """Of a struct or a vector, such as a pair of ids, the parts are followed if they never change."""
        parts = _parts(variable.initializer) if variable.initializer else []
        if not parts or self.slice.writes[variable] or not super().follows(variable):
            super().declare(variable)
            return
        for position, part in enumerate(parts):
            self.state[variable, position] = self.evaluate(part)

    def _part(self, node: Node) -> Term | None:
        whole = node.children[0].bare if node.children else node
        if whole.kind != Kind.NAME or (whole.declaration, 0) not in self.state:
            return None
        return self.state.get((whole.declaration, part_key(self.flow.unit, node)))

    def _record(self, node: Node, how: str, address: Term) -> None:
        if address.base and node in self.flow.sites and self.is_reachable:
            self.events.append(Access((node,), how, address, self._guard(self.state)))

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
            self.events += [Barrier(None)] * (not callee.body)
            return UNKNOWN
        guard = self._guard(self.state)
        for event in frame.events:
            if isinstance(event, Access):
                self.events.append(event._replace(path=(node, *event.path), guard=guard | event.guard))
            else:
                self.events.append(event._replace(guard=guard | event.guard))
        return frame.result or UNKNOWN

    # Control.

    @staticmethod
    def _guard(state: State[Term]) -> frozenset[Term]:
        return frozenset(state[_GUARD].operands)

    def _guarded(self, state: State[Term], tests: Iterable[Term]) -> State[Term]:
        return {**state, _GUARD: self.terms.make("all", *sorted(tests, key=id))}

    def merge(self, *states: State[Term] | None) -> State[Term] | None:
        merged = None
        for state in states:
            merged = self._merge_two(merged, state) if merged and state else merged or state
        return merged

    def _merge_two(self, one: State[Term], other: State[Term]) -> State[Term]:
        terms = self.terms
        shared = self._guard(one) & self._guard(other)
        first, second = (terms.all_of(self._guard(state) - shared) for state in (one, other))
        test = UNKNOWN if first.constant or second.constant else first
        values = {key: terms.choice(test, value, other[key]) for key, value in one.items() if key in other}
        is_whole = first.constant or second.constant or terms.negation(first) is second
        return self._guarded(values, shared if is_whole else shared | {terms.apply("|", first, second)})

    def outcomes(
        self, node: Node, sides: list[Node], values: list[Term]
    ) -> tuple[State[Term] | None, State[Term] | None]:
        if not self.is_reachable:
            return None, None
        operator = node.operator if values[1:] else "!="
        test = self.terms.apply(operator, values[0], (*values, self.terms.number(0))[1])
        if test.constant is not None:
            return (self.snapshot(), None) if test.constant else (None, self.snapshot())
        holder = next((up for up in node.ancestors() if up.operator not in ("&&", "||")), None)
        if not test.is_known and holder and holder.kind in (Kind.FOR, Kind.WHILE, Kind.DO):
            return self.snapshot(), self.snapshot()
        if test is UNKNOWN:
            test = self.terms.make("!=", Term("unknown"), self.terms.number(0))
        guard = self._guard(self.state)
        return (
            None if self.terms.negation(test) in guard else self._guarded(self.state, guard | {test}),
            None if test in guard else self._guarded(self.state, guard | {self.terms.negation(test)}),
        )

    def assume(self, condition: Node, subject: Node, value: Term, operator: str, bound: Term | None) -> bool:
        return True

    def conditional(self, node: Node) -> Term:
        condition, *arms = node.children
        if condition.type.kind == TypeKind.VECTOR:
            return super().conditional(node)
        before = self._guard(self.state)
        states = self.branch(condition)
        test = self.terms.all_of(self._guard(states[0]) - before) if states[0] else UNKNOWN
        values, ends = [], []
        for arm, state in zip(arms, states, strict=True):
            if state:
                self.resume(state)
                values.append(self._if_needed(arm))
                ends.append(self.snapshot())
        self._go_on(self.merge(*ends), before)
        return self.terms.choice(test, values[0], values[-1]) if values else UNKNOWN

    def binary(self, node: Node) -> Observation[Term]:
        if node.operator not in ("&&", "||") or node.type.kind == TypeKind.VECTOR:
            return super().binary(node)
        before = self._guard(self.state)
        when_true, when_false = self.branch(node)
        self._go_on(self.merge(when_true, when_false), before)
        value = self.terms.all_of(self._guard(when_true) - before) if when_true else self.terms.number(0)
        return Observation(value, ())

    def _go_on(self, state: State[Term] | None, guard: frozenset[Term]) -> None:
        self.resume(self._guarded(state, guard) if state else None)

    def _control(self, node: Node) -> None:
        before, jumps = self._guard(self.state), self._jumps
        self._jumps += node.kind in _JUMPS
        super()._control(node)
        if node.kind != Kind.IF or jumps == self._jumps:
            self._go_on(self.snapshot(), before)

    def _return(self, node: Node) -> None:
        self._jumps += 1
        super()._return(node)

    def _case(self, node: Node) -> None:
        """Each case counts as taken under a test of its own, of which nothing is known."""
        if self._switches and (entry := self._switches[-1][1]):
            subject = self._switches[-1][0]
            test = self.terms.make("!=", Term("unknown"), self.terms.number(0))
            self._switches[-1] = subject, self._guarded(entry, self._guard(entry) | {test})
            self.resume(self.merge(self.snapshot(), self._switches[-1][1]))
            self._switches[-1] = subject, entry
        self.execute(node.children[-1])

    def _loop(self, node: Node, loop: Loop) -> None:
        if loop.start:
            self.execute(loop.start)
        writes = {
            variable: inside
            for variable, writes in self.slice.writes.items()
            if (inside := [write for write in writes if node in write.ancestors()])
        }
        halves = any(write.operator in _HALVING for inside in writes.values() for write in inside)
        head, left = self.snapshot(), None
        trips: list[list[Event]] = []
        most = _HALVING_TRIPS if halves else _TRIPS if node in self.flow.busy else 0
        while head and len(trips) < most:
            if trips and self.flow.trips > _MOST_TRIPS:
                break
            self.flow.trips += 1
            first = len(self.events)
            head, leaving = self._iterate(node, loop, head, head)
            left = self.merge(left, leaving)
            self.events[first:] = [
                each._replace(trips=((node, len(trips)), *each.trips)) if isinstance(each, Access) else each
                for each in self.events[first:]
            ]
            trips.append(self.events[first:])
        if head:
            left = {key: value for key, value in head.items() if key not in writes}
            self._skip_to_last_trip(trips, self._guard(head))
        self.resume(left)

    def _skip_to_last_trip(self, trips: list[list[Event]], unfinished: frozenset[Term]) -> None:
        """What follows a loop meets only what is after its last barrier: known if all trips share it."""
        if not any(isinstance(event, Barrier) for trip in trips for event in trip):
            return
        barriers = [index for index, event in enumerate(trips[-1]) if isinstance(event, Barrier)]
        tail = trips[-1][barriers[-1] + 1 :] if barriers and trips[1:] else []
        earlier = {_essence(event) for event in trips[0] if isinstance(event, Access)}
        self.events.append(Barrier(None, guard=unfinished))
        self.events += [event for event in tail if isinstance(event, Access) and _essence(event) in earlier]


def _keeps_value(conversion: Node) -> bool:
    source, result = conversion.operand.type, conversion.type
    if source.kind == result.kind == TypeKind.INTEGER:
        return result.size > source.size or (result.size == source.size and result.signed == source.signed)
    return conversion.kind == Kind.PAREN or (is_pointer(source) and is_pointer(result))


def _is_foreign_load(node: Node) -> bool:
    """Whether it reads a buffer: where from is of no interest, since the value is unknown anyway."""
    is_element = node.kind in _PLACES and node.type.kind != TypeKind.ARRAY
    return (
        is_element
        and node.type.space in ("global", "constant")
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
    return access._replace(guard=frozenset(test for test in access.guard if test.varies), trips=())


def _is_place(node: Node) -> bool:
    """Whether the node stands for memory that is no private variable as a whole."""
    if node.kind == Kind.NAME:
        variable = node.declaration
        return bool(variable and variable.kind == Kind.VARIABLE and variable.type.space == "local")
    return (node.kind in _PLACES and bool(node.children)) or node.operator == "*x"
