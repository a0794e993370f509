"""Works out the address spaces that C++ does not state, from where variables live and pointers start."""

from clfixer.frontend.tree import Kind, Node, TypeKind

_SPACES = {"shared": "local", "constant": "constant", "device": "global"}
_VARIABLES = (Kind.VARIABLE, Kind.PARAMETER)
_LONGEST_CHAIN = 16


def space_of(node: Node) -> str:
    """Of a variable, or of the place that an expression names."""
    if node.kind in _VARIABLES:
        names = {attribute.name for attribute in node.attributes}
        default = "private" if node.owner and not node.storage else "global"
        return next((space for name, space in _SPACES.items() if name in names), default)
    if node.kind == Kind.NAME:
        variable = node.declaration
        return space_of(variable) if variable and variable.kind in _VARIABLES else ""
    if node.kind in (Kind.SUBSCRIPT, Kind.MEMBER) or node.operator == "*x":
        if not node.children:
            return "generic"
        whole = node.children[0].bare
        return pointee_space_of(whole) if whole.type.kind == TypeKind.POINTER else space_of(whole)
    return ""


def pointee_space_of(pointer: Node) -> str:
    """What a pointer points into, judged by where it starts from; `generic` if that does not tell."""
    for _ in range(_LONGEST_CHAIN):
        node = pointer.bare
        if node.kind == Kind.NAME and node.declaration:
            node = node.declaration
        if node.kind == Kind.PARAMETER:
            return "global" if node.owner and node.owner.is_kernel else "generic"
        if node.type.kind == TypeKind.ARRAY:
            return space_of(node)
        if node.operator == "&x":
            return space_of(node.operand.bare)
        sources = [node.initializer] if node.kind == Kind.VARIABLE and node.initializer else []
        if node.kind == Kind.CAST or node.operator in ("+", "-"):
            sources = [each for each in node.children if each.type.kind in (TypeKind.POINTER, TypeKind.ARRAY)]
        if not sources:
            break
        pointer = sources[-1]
    return "generic"
