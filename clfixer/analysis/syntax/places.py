"""Tells whether a use of a variable reads it, writes it or lets its address escape."""

from typing import Literal

from clfixer.frontend import Kind, Node, TypeKind

_ALIASING_OPERATORS = frozenset({"&x", "__extension__", "__real", "__imag"})


def is_private(variable: Node) -> bool:
    """Whether each call has its own copy. A parameter does, even if array syntax gives it another space."""
    if variable.kind != Kind.VARIABLE:
        return variable.kind == Kind.PARAMETER
    return variable.type.space in ("private", "") and variable.owner is not None and not variable.storage


def is_part(node: Node) -> bool:
    """Whether the node is a lane, member or element of its first child, with no pointer between."""
    if node.kind in (Kind.MEMBER, Kind.SWIZZLE):
        return bool(node.children) and node.children[0].type.kind != TypeKind.POINTER
    sequences = (TypeKind.VECTOR, TypeKind.ARRAY)
    return node.kind == Kind.SUBSCRIPT and node.children[0].bare.type.kind in sequences


def root_variable(node: Node) -> Node | None:
    """The variable or parameter that the expression is, or is a part of."""
    node = node.bare
    while is_part(node):
        node = node.children[0].bare
    declaration = node.declaration if node.kind == Kind.NAME else None
    return declaration if declaration and declaration.kind in (Kind.VARIABLE, Kind.PARAMETER) else None


def access(name: Node) -> tuple[Literal["read", "write", "escape"], Node]:
    """What happens to the variable that a name refers to, and the node that does it.

    After an escape, code that does not name the variable may change it.
    """
    node, is_direct = name, True
    while user := node.user:
        is_first = user.children[0].bare is node
        if is_first and user.is_write:
            return "write" if is_direct else "escape", user
        if not (is_first and is_part(user)):
            if _takes_address(user, node):
                return "escape", user
            if not _passes_lvalue_on(user, node):
                break
            is_direct = False
        node = user
    return "read", node if is_direct else name


def _is_loaded(place: Node) -> bool:
    """Whether the place is converted to its value, which leaves its user no way to change it."""
    return next(up for up in place.ancestors() if up.kind != Kind.PAREN).kind == Kind.IMPLICIT


def _takes_address(user: Node, place: Node) -> bool:
    if place.type.kind == TypeKind.ARRAY:
        return user.kind != Kind.SIZEOF
    if user.kind == Kind.CALL:
        return _is_changing_method(place) or (user.name == "__builtin_addressof" and not _is_loaded(place))
    is_opaque = user.kind in (Kind.OTHER, Kind.ASSEMBLY)
    return user.operator in _ALIASING_OPERATORS or (is_opaque and not _is_loaded(place))


def _is_changing_method(callee: Node) -> bool:
    """For a `const` method, clang converts the object first."""
    is_method = callee.kind == Kind.MEMBER and callee.declaration and callee.declaration.kind == Kind.FUNCTION
    return bool(is_method) and callee.children[0].kind != Kind.IMPLICIT


def _passes_lvalue_on(user: Node, place: Node) -> bool:
    """In C++, `(float &)x`, `c ? x : y` and `(y, x)` can be assigned to."""
    if user.kind == Kind.CONDITIONAL:
        return user.children[0].bare is not place and not _is_loaded(place)
    is_cast_or_comma = user.kind == Kind.CAST or user.operator == ","
    return is_cast_or_comma and user.operand.bare is place and not _is_loaded(place)
