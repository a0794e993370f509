"""What an expression does with a variable."""

from typing import Literal

from clfixer.frontend.tree import Kind, Node, TypeKind

Access = Literal["read", "write", "escape"]


def is_private(variable: Node) -> bool:
    """A parameter always is, although one that is written as an array has its elements' address space."""
    if variable.kind != Kind.VARIABLE:
        return variable.kind == Kind.PARAMETER
    return variable.type.space in ("private", "") and variable.owner is not None and not variable.storage


def is_part(node: Node) -> bool:
    """Whether the node is a lane, member or element of its first child, with no pointer between."""
    if node.kind in (Kind.MEMBER, Kind.SWIZZLE):
        return bool(node.children) and node.children[0].type.kind != TypeKind.POINTER
    return node.kind == Kind.SUBSCRIPT and node.children[0].bare.type.kind in (
        TypeKind.VECTOR,
        TypeKind.ARRAY,
    )


def root_variable(node: Node) -> Node | None:
    """The variable or parameter that the expression is, or is a part of."""
    node = node.bare
    while is_part(node):
        node = node.children[0].bare
    declaration = node.declaration if node.kind == Kind.NAME else None
    return declaration if declaration and declaration.kind in (Kind.VARIABLE, Kind.PARAMETER) else None


def access(name: Node) -> tuple[Access, Node]:
    """What happens to the variable that a name refers to, and the node that does it."""
    node = name
    while True:
        user = node.user
        if user is None:
            return "read", node
        is_first = user.children[0].bare is node
        if is_first and is_part(user):
            node = user
        elif is_first and user.is_write:
            return "write", user
        elif (
            user.kind == Kind.OTHER
            or (user.kind == Kind.UNARY and user.operator in ("&x", "__extension__"))
            or (node.type.kind == TypeKind.ARRAY and user.kind != Kind.SIZEOF)
        ):
            return "escape", user
        else:
            return "read", node
