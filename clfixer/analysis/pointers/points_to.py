"""The graph of how pointer values flow, so that every analysis of pointers follows them the same way.

Its vertices are the tree's own nodes: pointer expressions, and *holders*, which are the variables,
parameters, fields and function results that keep a pointer. Edges are worked out when asked for, and ignore
the order of statements.

    forwards    expression: `successor`   dereferenced place: `follow_place`   holder: `readers`
    backwards   any vertex: `predecessors`   parameter: `call_graph.arguments_for`
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from clfixer.analysis.dataflow.guards import tested_by
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.effects import is_discarded
from clfixer.analysis.syntax.pointer_types import is_null, is_pointer
from clfixer.analysis.syntax.reachability import is_dead
from clfixer.frontend import COMPARISONS, Kind, Node, Prefilter, TypeKind, Unit
from clfixer.frontend.details import designators

FlowKind = Literal[
    "copy",  # The user's value is the pointer: brackets, an arm of `?:`, `p++`, `p += n`.
    "cast",  # The same, converted explicitly or implicitly.
    "offset",  # The same, moved: `p + n`.
    "dereference",  # The user is a place in the memory that it points to.
    "bind",  # It becomes the value of a variable, or a function's result.
    "argument",  # It is passed to a function. There is no holder for a built-in's or a variadic argument.
    "store",  # It is put in a field or an array. There is no holder if that is reached through a pointer.
    "overwritten",  # It is the left side of `=`.
    "null test",
    "integer",  # It is converted to one.
    "unused",  # It is compared, subtracted, measured or dropped.
    "escape",  # Anything else, such as `&p`: it cannot be followed.
]

_RETURN = Prefilter.word("return")
_REFUSED = "<dependent type>"
"""The type that C++ leaves on a conversion that it refuses."""


class Flow(NamedTuple):
    """An edge from a pointer expression to its parent."""

    kind: FlowKind
    user: Node
    holder: Node | None = None


class Place(NamedTuple):
    """Where a chain of member accesses ends."""

    node: Node
    members: tuple[Node, ...]
    is_pointer: bool
    """The node is the place's address, or an array that decays to one. Otherwise it is read or written."""


def successor(pointer: Node) -> Flow:
    """What happens next to the value of a pointer expression."""
    user = pointer.parent
    if user is None:
        return Flow("unused", pointer)
    kind, is_first = user.kind, user.children[0] is pointer
    if kind == Kind.PAREN or user.operator == "__extension__":
        return Flow("copy", user)
    if kind in (Kind.IMPLICIT, Kind.CAST) and pointer is user.operand:
        return Flow(_conversion(user), user)
    if kind in (Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE) or user.operator == "*x":
        return Flow("dereference", user)
    if user.operator == "=":
        return Flow("overwritten", user) if is_first else _assignment(user)
    if kind == Kind.RETURN or (kind == Kind.VARIABLE and user.initializer is pointer):
        return Flow("bind", user, user.function if kind == Kind.RETURN else user)
    if kind == Kind.CALL and not is_first:
        callee = user.declaration
        parameters = callee.parameters if callee and not callee.is_builtin else []
        return Flow("argument", user, dict(zip(user.arguments, parameters, strict=False)).get(pointer))
    if kind in (Kind.INITIALIZERS, Kind.OTHER) and (holder := _initialised_by(pointer)):
        return Flow("store", user, holder)
    if pointer in tested_by(user) or (user.operator in ("==", "!=") and any(map(is_null, user.children))):
        return Flow("null test", user)
    if user.is_write or kind == Kind.CONDITIONAL or (user.operator == "," and not is_first):
        return Flow("copy", user)
    if user.operator in ("+", "-"):
        return Flow("offset" if is_pointer(user.type) else "unused", user)
    is_unused = user.operator in COMPARISONS or kind == Kind.SIZEOF or is_discarded(pointer)
    return Flow("unused" if is_unused else "escape", user)


def follow_place(place: Node) -> Place:
    """From a dereference, or a variable's name, through its members to what is done with it."""
    members: tuple[Node, ...] = ()
    while (user := place.user) and user.kind == Kind.MEMBER and not is_pointer(place.type):
        place, members = user, (*members, user)
    if user and user.operator == "&x":
        return Place(user, members, True)
    return Place(place, members, place.type.kind == TypeKind.ARRAY)


def readers(unit: Unit, holder: Node) -> list[Node]:
    """The expressions that have a holder's value: a function's calls, or else all that name it."""
    if holder.kind == Kind.FUNCTION:
        return unit.analysis(CallGraph).calls_to[holder]
    found = unit.search(Prefilter.word(holder.name), None if holder.kind == Kind.FIELD else holder.owner)
    return [node for node in found if node.kind in (Kind.NAME, Kind.MEMBER) and node.declaration is holder]


def predecessors(unit: Unit, node: Node) -> list[Node]:
    """The vertices that a pointer, or a place's address, comes from. Callers are left to `arguments_for`."""
    if node.kind in (Kind.VARIABLE, Kind.PARAMETER):
        if not is_pointer_variable(node):
            return []
        values = [write.children[1] for write in assignments(unit, node)]
        return [node.initializer, *values] if node.initializer else values
    if node.kind == Kind.FUNCTION:
        found = unit.search(_RETURN, node) if node.has_body else []
        return [value for each in found if each.kind == Kind.RETURN for value in each.children]
    if node.kind in (Kind.NAME, Kind.CALL):
        return [node.declaration] if node.declaration else []
    if node.kind in (Kind.MEMBER, Kind.PAREN, Kind.IMPLICIT) or node.operator == "&x":
        return node.children
    operands = node.children[1:] if node.kind == Kind.CONDITIONAL or node.operator == "," else node.children
    return [operand for operand in operands if is_pointer(operand.type)]


def pointer_writes(unit: Unit, variable: Node) -> list[Node]:
    """The assignments and increments of the variable itself that can run."""
    return [write for name in readers(unit, variable) if (write := write_of(name)) and not is_dead(name)]


def write_of(place: Node) -> Node | None:
    """The assignment or increment that has the place as its target."""
    user = place.user
    return user if user and user.is_write and user.children[0].bare is place else None


def assignments(unit: Unit, variable: Node) -> list[Node]:
    return [write for write in pointer_writes(unit, variable) if write.operator == "="]


def origins(unit: Unit, expression: Node) -> list[Node]:
    """The variables and parameters whose memory a pointer or place may be in.

    A parameter stands for whatever its caller passes.
    """
    return list(dict.fromkeys(_origins(unit, expression, set(), ())))


def are_apart(unit: Unit, one: Node, other: Node, callees: tuple[Node, ...] = ()) -> bool:
    """Whether two origins are different memory. For a helper's parameters, one such call is enough."""
    parameters = (each for each in (one, other) if each.kind == Kind.PARAMETER)
    function = next((each.owner for each in parameters if each.owner and not each.owner.is_kernel), None)
    if one is other or function is None:
        return one is not other
    for call in () if function in callees else readers(unit, function):
        passed = dict(zip(function.parameters, call.arguments, strict=False))
        firsts, seconds = (origins(unit, passed[each]) if each in passed else [each] for each in (one, other))
        if any(are_apart(unit, a, b, (*callees, function)) for a in firsts for b in seconds):
            return True
    return False


def is_pointer_variable(variable: Node) -> bool:
    """A parameter that is written as an array is one too."""
    type = variable.type
    return is_pointer(type) if variable.kind == Kind.PARAMETER else type.kind == TypeKind.POINTER


def is_dereference(node: Node) -> bool:
    """Whether the bare expression is `*p` or `p[i]`, for a pointer or an array `p`."""
    return node.operator == "*x" or (node.kind == Kind.SUBSCRIPT and is_pointer(node.children[0].type))


def _origins(unit: Unit, node: Node, seen: set[Node], callees: tuple[Node, ...]) -> Iterator[Node]:
    if node in seen:
        return
    seen.add(node)
    if node.kind == Kind.PARAMETER or (node.kind == Kind.VARIABLE and not is_pointer_variable(node)):
        yield node
    for source in predecessors(unit, node):
        if source.kind != Kind.FUNCTION:
            yield from _origins(unit, source, seen, callees)
        elif source not in callees:
            # Each call has its own arguments, so the callee is followed afresh.
            passed = dict(zip(source.parameters, node.arguments, strict=False))
            for origin in _origins(unit, source, set(), (*callees, source)):
                yield from _origins(unit, passed[origin], seen, callees) if origin in passed else [origin]


def _conversion(cast: Node) -> FlowKind:
    type = cast.type
    if is_pointer(type) or type.identity == _REFUSED:
        return "cast"
    if type.kind == TypeKind.BOOL:
        return "null test"
    return "integer" if type.kind == TypeKind.INTEGER else "unused"


def _assignment(assignment: Node) -> Flow:
    target = whole = assignment.children[0].bare
    while whole.kind == Kind.SUBSCRIPT:
        whole = whole.children[0].bare
    holder = whole.declaration if whole.kind in (Kind.NAME, Kind.MEMBER) else None
    return Flow("bind" if target.kind == Kind.NAME else "store", assignment, holder)


def _initialised_by(value: Node) -> Node | None:
    """The variable or field that a value in braces goes to, if that is certain."""
    user = value.parent
    if user and user.kind == Kind.VARIABLE:
        return user
    # libclang shows `.name = value` as a node of no kind and no type.
    is_designated = user and user.kind == Kind.OTHER and user.type.kind == TypeKind.VOID
    item = user if user and is_designated else value
    braces = item.parent
    if braces is None or braces.kind != Kind.INITIALIZERS:
        return None
    if braces.type.kind != TypeKind.RECORD:
        return _initialised_by(braces)
    if is_designated:
        return next((field for field in braces.type.fields if [field.name] == designators(item)), None)
    # Positions match only up to the first designator or omitted pair of braces.
    for field, each in zip(braces.type.fields, braces.children, strict=False):
        if field.type.identity != each.type.identity:
            break
        if each is item:
            return field
    return None
