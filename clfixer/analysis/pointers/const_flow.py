"""Finds all that must point to const if one pointer does, or the reason why that cannot be done safely."""

from clfixer.analysis.pointers.points_to import follow_place, readers, successor
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_complete_program, is_overloaded, redeclarations
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.pointer_types import is_pointer, keeps_pointee, pointee, points_to_const
from clfixer.analysis.syntax.source_text import may_spell
from clfixer.frontend import Kind, Node, Type, TypeKind, Unit

_LOST = "the pointer cannot be followed from here"


class ConstFlow:
    """Collects the variables, parameters, fields, function results and casts that must point to const.

    Fixes rest on it, so it reads dead code too, and whatever it cannot follow raises `Obstacle`.
    """

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.holders: list[Node] = []

    def follow(self, pointer: Node) -> None:
        """Take an expression's value as pointing to const."""
        kind, user, holder = successor(pointer)
        if holder:
            self.hold(holder)
        elif kind in ("copy", "offset", "overwritten"):  # An assignment has the type of its left side.
            self.follow(user)
        elif kind == "cast":
            self._converted(user)
        elif kind == "dereference":
            self._accessed(user)
        elif kind == "argument" and user.name != "printf":
            raise Obstacle(f"`{user.name}` may write through the pointer", user)
        elif kind in ("store", "bind"):
            raise Obstacle("the pointer is stored through another pointer", user.children[0])
        elif user.operator == "&x":
            raise Obstacle("the address of the pointer is taken", user)
        elif kind == "escape":
            raise Obstacle(_LOST, pointer)

    def hold(self, holder: Node) -> None:
        """Take a declaration or a cast as pointing to const."""
        if holder in self.holders:
            return
        if not is_pointer(held_type(holder)) or (self._unit.has_references and _is_open_ended(holder)):
            raise Obstacle(_LOST, holder)
        self.holders.append(holder)
        if pointee(held_type(holder)).kind == TypeKind.POINTER:
            raise Obstacle("this points to another pointer", holder)
        if holder.kind == Kind.CAST:
            self.follow(holder)
            return
        function = holder.owner if holder.kind == Kind.PARAMETER else holder
        if function and function.kind == Kind.FUNCTION:
            self._require_free_signature(function)
            self.holders += [each for each in redeclarations(self._unit, holder) if each is not holder]
        self._require_all_readers_seen(holder)
        for reader in readers(self._unit, holder):
            self.follow(_element_read(reader) if _is_pointer_array(holder) else reader)

    def _require_free_signature(self, function: Node) -> None:
        name = function.name
        if function.is_kernel:
            raise Obstacle(f"that would change the signature of kernel `{name}`", function)
        if not function.body or not (function.storage == "static" or is_complete_program(self._unit)):
            raise Obstacle(f"`{name}` may also be declared in code that is not seen", function)
        require_all_parsed(self._unit, name, function)
        namesakes = [each for each in self._unit.functions if each.name == name]
        if is_overloaded(function) or namesakes != [function]:
            raise Obstacle(f"`{name}` is overloadable, so a call could change its meaning", function)

    def _require_all_readers_seen(self, holder: Node) -> None:
        unit, name = self._unit, holder.name
        if holder.kind == Kind.FUNCTION and unit.analysis(CallGraph).has_unseen_callers(holder):
            raise Obstacle(f"`{name}` returns it, and may have callers that are not seen", holder)
        if unit.has_references and holder.owner:
            require_all_parsed(unit, name, holder, holder.owner)
            # The tree hides what a lambda does with a name, and where `decltype` takes its type.
            scope = next((up for up in holder.ancestors() if up.kind == Kind.BLOCK), holder.owner)
            text = scope.span._replace(start=holder.name_span.end)
            is_hidden = len(text.find({name.encode()})) > len(readers(unit, holder))
            if is_hidden or may_spell(unit, text, {b"decltype"}):
                raise Obstacle(_LOST, holder)

    def _converted(self, conversion: Node) -> None:
        if not is_pointer(conversion.type):  # C++ refused it.
            self.follow(conversion)
        elif points_to_const(conversion.type):
            return
        elif conversion.kind == Kind.CAST:
            self.hold(conversion)
        elif keeps_pointee(conversion) or has_void_side(conversion):
            self.follow(conversion)
        else:
            raise Obstacle("the pointer is also converted to another type", conversion)

    def _accessed(self, dereference: Node) -> None:
        place = follow_place(dereference)
        if place.is_pointer:
            self.follow(place.node)
            return
        how, node = access(place.node)
        if how == "write":
            raise Obstacle("this writes through the pointer", node)
        if how == "escape" or (self._unit.has_references and _may_bind_reference(node)):
            raise Obstacle(_LOST, node)


def require_all_parsed(unit: Unit, name: str, holder: Node, within: Node | None = None) -> None:
    """One build of C++ has more than the tree: the host's side of an `#if`, and what clang refused."""
    if unit.program.language != "opencl" and unit.is_hidden_in_skipped_code(name, within):
        raise Obstacle(f"code that was not parsed also uses `{name}`", holder)


def has_void_side(conversion: Node) -> bool:
    return TypeKind.VOID in (pointee(conversion.type).kind, pointee(conversion.operand.type).kind)


def held_type(holder: Node) -> Type:
    """The pointer type that a holder declares."""
    if holder.kind == Kind.FUNCTION:
        return holder.type.element
    return pointee(holder.type) if _is_pointer_array(holder) else holder.type


def _is_open_ended(holder: Node) -> bool:
    """In C++: a reference, or a field, which host code and constructors set too."""
    return holder.kind == Kind.FIELD or held_type(holder).spelling.endswith("&")


def _may_bind_reference(place: Node) -> bool:
    """A load, and a reference to const, both convert the place first."""
    user = next(up for up in place.ancestors() if up.kind != Kind.PAREN)
    return user.kind in (Kind.CALL, Kind.VARIABLE, Kind.RETURN, Kind.INITIALIZERS)


def _is_pointer_array(holder: Node) -> bool:
    return holder.kind != Kind.PARAMETER and holder.type.kind == TypeKind.ARRAY


def _element_read(array: Node) -> Node:
    """The subscript that takes one pointer out of an array of them."""
    node = array
    while node.type.kind == TypeKind.ARRAY and (user := node.user) and user.kind != Kind.SIZEOF:
        if user.kind != Kind.SUBSCRIPT:
            raise Obstacle("the array that holds the pointer is passed on", user)
        node = user
    return node
