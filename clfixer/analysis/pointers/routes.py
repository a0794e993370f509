"""Where a pointer goes, through variables and calls, and what is done with it in the end."""

from typing import Literal, NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.pointer_types import is_pointer, keeps_pointee
from clfixer.analysis.syntax.reachability import is_dead, live_functions
from clfixer.frontend.tree import LOOPS, STEPS, Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

Purpose = Literal["access", "builtin", "call", "null test", "integer", "escape"]


class Step(NamedTuple):
    """A move by an amount that is not a constant, or of a pointer variable, where constants add up."""

    node: Node
    amount: Node | None
    """None for `++` and `--`."""
    stride: Type


class Route(NamedTuple):
    casts: tuple[Node, ...] = ()
    """Those that changed what it points to."""
    steps: tuple[Step, ...] = ()
    members: tuple[Node, ...] = ()

    @property
    def shape(self) -> tuple[object, ...]:
        """Routes of one shape need following only once, which also ends a cycle."""
        return bool(self.casts), bool(self.members), frozenset(step.stride.size for step in self.steps)


class Use(NamedTuple):
    purpose: Purpose
    node: Node
    """The place that is read or written, or else what takes the pointer."""
    pointer: Node
    """The expression that came last on the way."""
    route: Route

    @property
    def type(self) -> Type:
        """Of the data that the use reaches."""
        return self.node.type if self.purpose == "access" else self.pointer.type.element

    @property
    def touches_memory(self) -> bool:
        return self.purpose in ("access", "builtin")


class Routes:
    """Ignores the order of statements. Get it with `unit.analysis(Routes)`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._uses: dict[Node, list[Use]] = {}
        self._names: dict[Node, list[Node]] = {}

    def of(self, start: Node) -> list[Use]:
        """The uses of a pointer expression or parameter, or of the memory of any other variable."""
        if start not in self._uses:
            self._uses[start] = _Walk(self, self._unit).run(start)
        return self._uses[start]

    def live(self, variable: Node) -> list[Use]:
        """The same for a variable that may be at program scope, where dead functions name it too."""
        live = self._unit.analysis(live_functions)
        return [use for use in self.of(variable) if use.node.function in live]

    def names(self, variable: Node) -> list[Node]:
        if variable not in self._names:
            self._names[variable] = [name for name in self._unit.uses(variable) if not is_dead(name)]
        return self._names[variable]


def is_null(expression: Node) -> bool:
    node = expression.bare
    return is_null(node.operand) if node.kind == Kind.CAST else node.constant == 0


class _Walk:
    def __init__(self, routes: Routes, unit: Unit) -> None:
        self._names = routes.names
        self._unit = unit
        self._found: list[Use] = []
        self._seen: set[tuple[object, ...]] = set()
        self._pending: list[tuple[Node, Route]] = []

    def run(self, start: Node) -> list[Use]:
        if start.kind == Kind.PARAMETER and is_pointer(start.type):
            self._receive(start, Route())
        elif start.kind in (Kind.VARIABLE, Kind.PARAMETER):
            for name in self._names(start):
                self._place(name, name, Route())
        else:
            self._pending.append((start, Route()))
        for pointer, route in self._pending:  # It grows.
            self._pointer(pointer, route)
        return self._found

    def _is_new(self, node: Node, route: Route) -> bool:
        key = (node, *route.shape)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _receive(self, variable: Node, route: Route) -> None:
        if not self._is_new(variable, route):
            return
        names = self._names(variable)
        for name in names:
            user = name.user
            if user and user.is_write and user.operator != "=" and user.children[0].bare is name:
                index = user.children[1] if user.kind == Kind.ASSIGN else None
                route = route._replace(steps=(*route.steps, Step(user, index, name.type.element)))
        self._pending += [(name, route) for name in names]

    def _pointer(self, node: Node, route: Route) -> None:
        while (parent := node.parent) and (onward := _passed_on(node, parent, route)):
            node, route = parent, onward
        if parent is None:
            return
        kind, is_first = parent.kind, node is parent.children[0]
        if kind == Kind.SUBSCRIPT:
            self._place(parent, node, _moved(route, parent, node))
        elif kind == Kind.MEMBER:
            self._place(parent, node, route._replace(members=(*route.members, parent)))
        elif kind == Kind.SWIZZLE or parent.operator == "*x":
            self._place(parent, node, route)
        elif kind == Kind.VARIABLE:
            self._receive(parent, route)
        elif kind == Kind.ASSIGN:
            if not is_first:
                self._assign(parent, node, route)
        elif kind == Kind.CALL:
            self._call(parent, node, route)
        elif kind == Kind.RETURN and (function := parent.function):
            calls = self._unit.analysis(CallGraph).calls_to[function]
            self._pending += [(call, route) for call in calls if self._is_new(call, route)]
        elif _tests_for_null(parent, node):
            self._found.append(Use("null test", parent, node, route))
        elif kind in (Kind.CAST, Kind.IMPLICIT) and parent.type.kind == TypeKind.INTEGER:
            self._found.append(Use("integer", parent, node, route))
        elif kind in (Kind.INITIALIZERS, Kind.OTHER) or parent.operator == "&x":
            self._found.append(Use("escape", parent, node, route))

    def _assign(self, assignment: Node, value: Node, route: Route) -> None:
        target = assignment.children[0].bare
        if target.kind == Kind.NAME and target.declaration:
            self._receive(target.declaration, route)
        else:
            self._found.append(Use("escape", assignment, value, route))
        self._pending.append((assignment, route))

    def _call(self, call: Node, argument: Node, route: Route) -> None:
        callee = call.declaration
        if callee is None or callee.body is None:
            self._found.append(Use("builtin", call, argument, route))
            return
        self._found.append(Use("call", call, argument, route))
        position = call.children.index(argument) - 1
        for parameter in callee.parameters[position : position + 1]:
            self._receive(parameter, route)

    def _place(self, place: Node, pointer: Node, route: Route) -> None:
        while (parent := place.parent) and place.type.kind != TypeKind.ARRAY:
            if parent.operator == "&x":
                self._pending.append((parent, route))
                return
            if parent.kind == Kind.MEMBER:
                route = route._replace(members=(*route.members, parent))
            elif parent.kind != Kind.PAREN:
                self._found.append(Use("access", place.bare, pointer, route))
                return
            place = parent
        self._pending.append((place, route))


def _passed_on(node: Node, parent: Node, route: Route) -> Route | None:
    """The route to `parent`, if that is this pointer still, converted or moved."""
    kind = parent.kind
    if kind == Kind.PAREN:
        return route
    if kind in (Kind.IMPLICIT, Kind.CAST):
        if not is_pointer(parent.type):
            return None
        return route if keeps_pointee(parent) else route._replace(casts=(*route.casts, parent))
    is_first = node is parent.children[0]
    if kind == Kind.CONDITIONAL or parent.operator == ",":
        return None if is_first else route
    if kind == Kind.BINARY:
        return _moved(route, parent, node) if is_pointer(parent.type) else None
    return route if is_first and (parent.operator in STEPS or parent.operator in ("+=", "-=")) else None


def _moved(route: Route, move: Node, pointer: Node) -> Route:
    index = move.children[pointer is move.children[0]]
    if index.constant is not None:
        return route
    return route._replace(steps=(*route.steps, Step(move, index, pointer.type.element)))


def _tests_for_null(user: Node, pointer: Node) -> bool:
    if user.operator in ("==", "!="):
        return any(map(is_null, user.children))
    if user.kind in LOOPS:
        return user.loop is not None and user.loop.condition is pointer
    if user.kind in (Kind.IF, Kind.CONDITIONAL):
        return user.children[0] is pointer
    return user.operator in ("!x", "&&", "||") or (
        user.kind in (Kind.CAST, Kind.IMPLICIT) and user.type.kind == TypeKind.BOOL
    )
