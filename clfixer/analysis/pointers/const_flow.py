"""Where a pointer goes, and so what has to point to const if it does."""

import re
from functools import lru_cache

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_overloaded, may_be_declared_unseen, prototypes
from clfixer.analysis.syntax.pointer_types import (
    fields_of,
    is_pointer,
    keeps_pointee,
    pointee,
    points_to_const,
)
from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import STEPS, Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

_LOAD = re.compile(rb"=[ \t]*(\w+)\[[^][;{}#]*\](?:\.\w+)?;")
_DESIGNATOR = re.compile(rb"\.\s*(\w+)\s*=")
_PARTS = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})


class Obstacle(Exception):
    """Why const cannot be carried through."""

    def __init__(self, reason: str, node: Node) -> None:
        self.reason = reason
        self.node = node


class ConstFlow:
    """Collects the variables, parameters, fields, function results and casts that must point to const."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.holders: list[Node] = []

    def follow(self, node: Node) -> None:
        """Take an expression's value as pointing to const. Raises Obstacle."""
        parent = node.parent
        if parent is None:
            return
        kind, is_first = parent.kind, parent.children[0] is node
        if kind in (Kind.IMPLICIT, Kind.CAST):
            self._converted(parent)
        elif kind in _PARTS or parent.operator == "*x":
            self._accessed(parent)
        elif kind == Kind.ASSIGN and not is_first:
            self._stored(parent.children[0])
        elif kind == Kind.VARIABLE and parent.initializer is node:
            self.hold(parent)
        elif kind == Kind.CALL:
            self._passed(node, parent)
        elif kind == Kind.RETURN and (function := parent.function):
            self.hold(function)
        elif kind in (Kind.INITIALIZERS, Kind.OTHER):
            self._listed(node)
        elif parent.operator == "&x":
            raise Obstacle("the address of the pointer is taken", parent)
        elif kind == Kind.VARIABLE or (parent.parent and parent.parent.kind == Kind.STATEMENT_VALUE):
            raise Obstacle("the pointer cannot be followed from here", node)
        elif _passes_on(parent, is_first):
            self.follow(parent)

    def hold(self, holder: Node) -> None:
        """Take a declaration or a cast as pointing to const. Raises Obstacle."""
        if holder in self.holders:
            return
        if not is_pointer(held_type(holder)) or (self._unit.has_references and _is_open_ended(holder)):
            raise Obstacle("the pointer cannot be followed from here", holder)
        self.holders.append(holder)
        if pointee(held_type(holder)).kind == TypeKind.POINTER:
            raise Obstacle("this points to another pointer", holder)
        if holder.kind == Kind.CAST:
            self.follow(holder)
        elif holder.kind == Kind.FUNCTION:
            self._hold_result(holder)
        else:
            if holder.kind == Kind.PARAMETER and holder.owner:
                self._hold_parameter(holder, holder.owner)
            for use in self._uses(holder):
                self.follow(_element_read(use) if _is_pointer_array(holder) else use)

    def _hold_result(self, function: Node) -> None:
        self.holders += self._open_signature(function)
        graph = self._unit.analysis(CallGraph)
        if graph.has_unseen_callers(function):
            raise Obstacle(f"`{function.name}` returns it, and may have callers that are not seen", function)
        for call in graph.calls_to[function]:
            self.follow(call)

    def _hold_parameter(self, parameter: Node, function: Node) -> None:
        index = function.parameters.index(parameter)
        for prototype in self._open_signature(function):
            self.holders += prototype.parameters[index : index + 1]

    def _open_signature(self, function: Node) -> list[Node]:
        """The prototypes of a function whose signature may change."""
        name = function.name
        if function.is_kernel:
            raise Obstacle(f"that would change the signature of kernel `{name}`", function)
        if not function.body or may_be_declared_unseen(self._unit, function):
            raise Obstacle(f"`{name}` may also be declared in code that is not seen", function)
        namesakes = [each for each in self._unit.functions if each.name == name]
        if is_overloaded(function) or namesakes != [function]:
            raise Obstacle(f"`{name}` is overloadable, so a call could change its meaning", function)
        return prototypes(self._unit, function)

    def _uses(self, holder: Node) -> list[Node]:
        unit, name = self._unit, holder.name
        owner = None if holder.kind == Kind.FIELD else holder.owner
        if unit.is_hidden_in_skipped_code(name, owner):
            raise Obstacle(f"code that `#if` left out also uses `{name}`", holder)
        is_plain = pointee(holder.type).scalar.kind in (TypeKind.INTEGER, TypeKind.FLOAT)
        prefilter = (
            _all_but_loads(name) if is_plain and not is_pointer(holder.type.element) else Prefilter.word(name)
        )
        return [
            node
            for node in unit.search(prefilter, owner)
            if node.kind in (Kind.NAME, Kind.MEMBER) and node.declaration is holder
        ]

    def _converted(self, conversion: Node) -> None:
        type = conversion.type
        if type.identity == "<dependent type>":  # What C++ keeps of a conversion that it refuses.
            self.follow(conversion)
            return
        if not is_pointer(type) or points_to_const(type):
            return
        if conversion.kind == Kind.CAST:
            self.hold(conversion)
            return
        is_untyped = TypeKind.VOID in (pointee(type).kind, pointee(conversion.operand.type).kind)
        if not is_untyped and not keeps_pointee(conversion):
            raise Obstacle("the pointer is also converted to another type", conversion)
        self.follow(conversion)

    def _accessed(self, place: Node) -> None:
        parent = place.parent
        if parent is None:
            return
        if parent.kind == Kind.PAREN or parent.kind in _PARTS:
            self._accessed(parent)
        elif parent.is_write and parent.children[0] is place:
            raise Obstacle("this writes through the pointer", parent)
        elif parent.operator == "&x" or (parent.kind == Kind.IMPLICIT and place.type.kind == TypeKind.ARRAY):
            self.follow(parent)
        elif parent.kind == Kind.OTHER:
            raise Obstacle("the pointer cannot be followed from here", parent)

    def _stored(self, place: Node) -> None:
        named = place.bare
        while named.kind == Kind.SUBSCRIPT:
            named = named.children[0].bare
        holder = named.declaration if named.kind in (Kind.NAME, Kind.MEMBER) else None
        if holder is None:
            raise Obstacle("the pointer is stored through another pointer", place)
        self.hold(holder)

    def _passed(self, argument: Node, call: Node) -> None:
        callee = call.declaration
        if callee and not callee.is_builtin:
            for parameter in callee.parameters[call.arguments.index(argument) :][:1]:
                self.hold(parameter)
        elif call.name != "printf":
            raise Obstacle(f"`{call.name}` may write through the pointer", call)

    def _listed(self, value: Node) -> None:
        """The value is one of those between an initialiser's braces."""
        item = value.parent if value.parent and value.parent.kind == Kind.OTHER else value
        braces = item.parent
        if braces and braces.kind == Kind.INITIALIZERS:
            if braces.type.kind != TypeKind.RECORD and braces.parent:
                return self.follow(braces) if braces.parent.kind != Kind.OTHER else self._listed(braces)
            if field := self._initialised_field(item, braces):
                return self.hold(field)
        raise Obstacle("the pointer cannot be followed from here", value)

    def _initialised_field(self, item: Node, braces: Node) -> Node | None:
        fields = fields_of(self._unit, braces.type)
        if item.kind == Kind.OTHER:
            designator = _DESIGNATOR.match(item.span.code)
            return next((each for each in fields if designator and each.name.encode() == designator[1]), None)
        # Places match only up to the first designator or omitted pair of braces.
        for field, value in zip(fields, braces.children, strict=False):
            if field.type.identity != value.type.identity:
                break
            if value is item:
                return field
        return None


def _is_open_ended(holder: Node) -> bool:
    """In C++: a reference, or a field, which host code and constructors set too."""
    return holder.kind == Kind.FIELD or held_type(holder).spelling.endswith("&")


def held_type(holder: Node) -> Type:
    """The pointer type that a holder declares."""
    if holder.kind == Kind.FUNCTION:
        return holder.type.element
    return pointee(holder.type) if _is_pointer_array(holder) else holder.type


def _is_pointer_array(holder: Node) -> bool:
    return holder.kind != Kind.PARAMETER and holder.type.kind == TypeKind.ARRAY


def _element_read(array: Node) -> Node:
    node = array
    while node.type.kind == TypeKind.ARRAY and (user := node.user) and user.kind != Kind.SIZEOF:
        if user.kind != Kind.SUBSCRIPT:
            raise Obstacle("the array that holds the pointer is passed on", user)
        node = user
    return node


def _passes_on(node: Node, is_first: bool) -> bool:
    """Whether a node's value is the pointer in one of its children, perhaps moved."""
    if node.kind == Kind.CONDITIONAL or node.operator == ",":
        return not is_first
    is_moved = node.operator in STEPS or node.operator in ("+", "-", "__extension__")
    return node.kind in (Kind.PAREN, Kind.ASSIGN) or (is_moved and is_pointer(node.type))


@lru_cache(maxsize=256)
def _all_but_loads(name: str) -> Prefilter:
    """A name's uses, but for those like `x = name[i];`. Generators write dozens, and they need no tree."""
    word = name.encode()

    def offsets(code: bytes, start: int, end: int) -> list[int]:
        found = []
        for at in lexer.mentions(code, word, start, end):
            load = _LOAD.match(code, max(code.rfind(b"=", start, at), start), end)
            if not load or load.start(1) != at:
                found.append(at)
        return found

    return Prefilter(offsets)
