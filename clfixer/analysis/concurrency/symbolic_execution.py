"""Runs a kernel's first steps on symbolic ids, to list its barriers and shared accesses in order.

It looks for an example, not for a proof: loops make a few trips, and what is not understood is left out.
"""

from collections.abc import Hashable, Iterable

from clfixer.analysis.concurrency.events import EVERY_FENCE, Access, Barrier, Event
from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.concurrency.path_conditions import PathFlow, PathFrame
from clfixer.analysis.concurrency.shared_accesses import access_kind
from clfixer.analysis.concurrency.terms import UNKNOWN, Term, is_followed
from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.pointers.private_memory import part_key
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.swizzles import swizzle_lanes
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.vector_access import vector_access
from clfixer.frontend.builtins.work_items import Builtin, Query

_PLACES = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})
_CONVERSIONS = frozenset({Kind.IMPLICIT, Kind.CAST, Kind.PAREN})
_PLAIN = Builtin()
_ASSEMBLY = Prefilter.word("asm", "__asm", "__asm__")


class Tracer(PathFlow):
    def __init__(self, unit: Unit, launch: Launch, sites: dict[Node, list[Node]]) -> None:
        super().__init__(unit, _Frame, sites)
        self.launch = launch

    def trace(self, root: Node) -> list[Event]:
        self.trips = 0
        start_of, host_value = self.terms.start_of, self.terms.host_value
        values = (start_of(each) if is_pointer(each.type) else host_value(each) for each in root.parameters)
        frame = self.enter(root, tuple(values))
        return frame.events if isinstance(frame, _Frame) else []


class _Frame(PathFrame):
    flow: Tracer
    _has_parts = False

    def run(self) -> None:
        unit, span = self.flow.unit, self.function.span
        is_damaged = any(span.encloses(error.span) for error in unit.errors)
        if self.slice.is_structured and not is_damaged and not _has_assembly(unit, self.function):
            super().run()
        elif self.flow.wants(self.function):
            self.events.append(Barrier(None, self.flow.unguarded))

    # Values.

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        kind = node.kind
        if kind in _PLACES:
            return () if _is_buffer_load(node) else node.children
        if kind in (Kind.INTEGER, Kind.SIZEOF):
            return ()
        children = node.arguments if kind == Kind.CALL else node.children
        return _parts(node) or [child for child in children if is_followed(child.type)]

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        places = (site.children[0] if site.is_write else site for site in sites)
        return [part for place in places for part in _address_parts(place)]

    @classmethod
    def describes(cls, type: Type) -> bool:
        return is_followed(type)

    @classmethod
    def unknown(cls, type: Type) -> Term:
        return UNKNOWN

    def evaluate(self, node: Node) -> Term:
        while node.kind in _CONVERSIONS and _keeps_value(node):
            node = node.operand
        if node.kind == Kind.NAME and (value := self.state.get(node.declaration)):
            return value
        return super().evaluate(node)

    def compute(self, node: Node) -> Term:
        kind = node.kind
        if self._has_parts and kind in _PLACES and (part := self._part(node)):
            return part
        if _is_place(node) and (node in self.flow.sites or not _is_buffer_load(node)):
            address = self._address(node)
            if node.type.kind == TypeKind.ARRAY:
                return address
            self._record(node, "read", address)
            # All the work-items that load one address get the same value.
            is_shared = address.base and not address.varies and node.type.kind == TypeKind.INTEGER
            return self.terms.host_value((address, len(self.events))) if is_shared else UNKNOWN
        if kind == Kind.CALL:
            return self._builtin(node)
        if node.operator == "&x":
            return self._address(node.operand.bare)
        if is_followed(node.type):
            if kind in (Kind.NAME, Kind.INTEGER, Kind.SIZEOF):
                return UNKNOWN if node.constant is None else self.terms.number(node.constant)
            if kind in _CONVERSIONS:
                return self.terms.converted(self.evaluate(node.operand), node.type)
            if node.operator == "!x":
                return self.terms.negation(self.evaluate(node.operand))
            if node.operator in ("-x", "~x"):
                start = self.terms.number(-(node.operator == "~x"))
                return self.terms.operate("-", node.type, start, self.evaluate(node.operand))
        self.execute_children(node)
        return UNKNOWN

    def _address(self, place: Node) -> Term:
        if place.kind == Kind.NAME:
            return self.terms.start_of(place.declaration) if _is_place(place) else UNKNOWN
        if not _is_place(place):
            self.execute(place)
            return UNKNOWN
        first, *index = place.children
        if place.kind == Kind.SUBSCRIPT and is_pointer(index[0].type):  # `i[array]`
            index, first = [first], index[0]
        whole = self.evaluate(first) if is_pointer(first.type) else self._address(first.bare)
        if place.kind == Kind.SUBSCRIPT:
            return self.terms.moved(whole, "+", self.evaluate(index[0]), place.type)
        if place.kind == Kind.UNARY:
            return whole
        part = place.name if place.kind == Kind.MEMBER else swizzle_lanes(place)
        # Each field or swizzle is given an offset of its own that is far from all others.
        return self.terms.apply("+", whole, self.terms.host_value(part or place))

    def _builtin(self, call: Node) -> Term:
        terms = self.terms
        builtin = work_items.builtin_of(call) or _PLAIN
        values = [self._value_of(argument) for argument in call.arguments]
        if builtin.query:
            return self._answer(builtin.query, values[0].constant if values else None)
        if builtin.convergence is not None:
            fences = values[0].constant if builtin.is_group_barrier and values else None
            self.events.append(Barrier(call, self.guard, EVERY_FENCE if fences is None else fences))
        elif builtin.is_atomic and values:
            self._record(call, "atomic", values[0])
        elif (vector := vector_access(call.name)) and len(values) > 1:
            count = terms.apply("*", values[-2], terms.number(vector.stride))
            address = self.terms.moved(values[-1], "+", count, call.arguments[-1].type.element)
            self._record(call, access_kind(call), address)
        elif call.name in ("min", "max") and len(values) == 2:
            return terms.apply(call.name, *values)
        elif call.name in ("mul24", "mad24") and len(values) > 1:
            return terms.apply("+", terms.apply("*", *values[:2]), (*values, terms.zero)[2])
        elif call.name.startswith("get_") and builtin.result is None:
            return terms.host_value((call.name, *values))
        return UNKNOWN

    def _answer(self, query: str, dimension: int | None) -> Term:
        """An id or a size, in the first work-group of the launch."""
        size = self.flow.launch.extent(dimension)
        if dimension is None or query == Query.SUB_GROUP_SIZE:
            return UNKNOWN
        if query == Query.LAUNCH_SIZE:
            return self.terms.host_value((query, dimension))
        if query == Query.GROUP_SIZE:
            return self.terms.number(size) if size else self.terms.make("size", (), dimension)
        is_zero = query == Query.GROUP_ID or size == 1
        return self.terms.zero if is_zero else self.terms.make("id", (), dimension)

    def operate(self, node: Node, operator: str, type: Type, left: Term, right: Term) -> Term:
        return self.terms.operate(operator, type, left, right)

    def update(self, write: Node, old: Term, operand: Term | None) -> Observation[Term]:
        new = self.terms.operate(write.operation, write.type, old, operand or self.terms.one)
        return Observation(new, ())

    def join(self, one: Term, other: Term) -> Term:
        return self.terms.choice(UNKNOWN, one, other)

    def widen(self, key: Hashable, old: Term, new: Term) -> Term:
        return self.join(old, new)

    # Memory.

    def follows(self, variable: Node) -> bool:
        is_array = variable.kind == Kind.PARAMETER and variable.type.kind == TypeKind.ARRAY
        return is_array or (is_followed(variable.type) and super().follows(variable))

    def declare(self, variable: Node) -> None:
        """The fields of a struct or vector, such as a pair of ids, are followed if it never changes."""
        parts = _parts(variable.initializer) if variable.initializer else []
        if not parts or self.slice.writes[variable] or not super().follows(variable):
            super().declare(variable)
            return
        self._has_parts = True
        for position, part in enumerate(parts):
            self.state[variable, position] = self.evaluate(part)

    def _part(self, node: Node) -> Term | None:
        whole = node.children[0].bare if node.children else node
        has_parts = whole.kind == Kind.NAME and (whole.declaration, 0) in self.state
        return self.state.get((whole.declaration, part_key(node))) if has_parts else None

    def _record(self, node: Node, how: str, address: Term) -> None:
        if address.base and node in self.flow.sites and self.is_reachable:
            self.events.append(Access((node,), how, address, self.guard, self._trips))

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
            self._record(node, access_kind(node), address)
        else:
            self.execute_children(target)
        return Observation(UNKNOWN, ())

    def call(self, node: Node, callee: Node) -> Term:
        arguments = tuple(map(self._value_of, node.arguments))
        frame = self.flow.enter(callee, arguments) if callee.body else None
        if not isinstance(frame, _Frame):
            self.events += [Barrier(None, self.flow.unguarded)] * (not callee.body)
            return UNKNOWN
        here = self.guard.tests
        for event in frame.events:
            guard = self.terms.guard(here | event.guard.tests)
            if isinstance(event, Access):
                path, trips = (node, *event.path), self._trips + event.trips
                self.events.append(Access(path, event.how, event.address, guard, trips))
            else:
                self.events.append(Barrier(event.call, guard, event.fences))
        return frame.result or UNKNOWN


def _keeps_value(conversion: Node) -> bool:
    source, result = conversion.operand.type, conversion.type
    if source.kind == result.kind == TypeKind.INTEGER:
        return result.size > source.size or (result.size == source.size and result.signed == source.signed)
    return conversion.kind == Kind.PAREN or (is_pointer(source) and is_pointer(result))


def _has_assembly(unit: Unit, function: Node) -> bool:
    """Assembly may hold a barrier. The tree of OpenCL C shows it as an unknown node without a type."""
    found = unit.search(_ASSEMBLY, function)
    if unit.has_references:
        return any(node.kind == Kind.ASSEMBLY for node in found)
    return any(node.kind == Kind.OTHER and not node.type.identity for node in found)


def _is_buffer_load(node: Node) -> bool:
    """Whether it reads a buffer. The value is unknown anyway, so its address need not be worked out."""
    is_buffer = node.kind in _PLACES and node.type.space in ("global", "constant")
    return is_buffer and node.type.kind != TypeKind.ARRAY and not (node.user and node.user.operator == "&x")


def _address_parts(place: Node) -> list[Node]:
    place = place.bare
    return [*_address_parts(place.children[0]), *place.children[1:]] if _is_buffer_load(place) else [place]


def _parts(value: Node) -> list[Node]:
    """The items of a struct's or vector's initialiser, if all are single integers."""
    if value.type.kind not in (TypeKind.RECORD, TypeKind.VECTOR):
        return []
    value = value.bare
    items = value.operand if value.kind == Kind.COMPOUND_LITERAL else value
    parts = items.children if items.kind == Kind.INITIALIZERS else []
    return parts if all(part.type.kind == TypeKind.INTEGER for part in parts) else []


def _is_place(node: Node) -> bool:
    """Whether the node is an element, a field, a dereference or a variable in local memory."""
    if node.kind == Kind.NAME:
        variable = node.declaration
        return variable is not None and variable.kind == Kind.VARIABLE and variable.type.space == "local"
    return (node.kind in _PLACES and bool(node.children)) or node.operator == "*x"
