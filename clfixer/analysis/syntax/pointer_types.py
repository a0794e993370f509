"""Tells what pointers point to and where one becomes another, for the rules about casts and `const`."""

from clfixer.frontend import Diagnostic, Kind, Node, Type, TypeKind, Unit

# clang points at a variable's name, at `=` or at `?`, and not at the value that it converts.
_RECEIVERS = frozenset({Kind.VARIABLE, Kind.ASSIGN, Kind.CONDITIONAL})


def is_pointer(type: Type) -> bool:
    """libclang gives an array parameter the type that it was written with, so arrays count."""
    return type.kind in (TypeKind.POINTER, TypeKind.ARRAY)


def pointee(type: Type) -> Type:
    """What is in the end pointed to or held, through any array dimensions."""
    return type.element.innermost


def points_to_const(type: Type) -> bool:
    # An array's qualifiers may sit on the array or on its element.
    return type.element.const or pointee(type).const or (type.kind == TypeKind.ARRAY and type.const)


def drops_const(conversion: Node) -> bool:
    source = conversion.operand.type
    # Nothing can write to constant memory anyway.
    is_read_only = points_to_const(source) and source.element.space != "constant"
    return is_read_only and not points_to_const(conversion.type)


def keeps_pointee(conversion: Node) -> bool:
    return pointee(conversion.type).identity == pointee(conversion.operand.type).identity


def is_conversion(node: Node) -> bool:
    """Whether the node makes one pointer of another."""
    is_cast = node.kind in (Kind.CAST, Kind.IMPLICIT) and bool(node.children)
    return is_cast and is_pointer(node.type) and is_pointer(node.operand.type)


def uncast(node: Node) -> Node:
    node = node.bare
    return uncast(node.operand) if node.kind == Kind.CAST and node.children else node


def is_null(node: Node) -> bool:
    node = uncast(node)
    return node.type.identity == "std::nullptr_t" or node.constant == 0


def base_pointer(node: Node) -> Node:
    """The pointer that an expression starts from, before any offsets."""
    node = node.bare
    while node.kind == Kind.BINARY and node.operator in ("+", "-"):
        left, right = node.children
        node = (left if is_pointer(left.type) else right).bare
    return node


def conversions_at(unit: Unit, diagnostic: Diagnostic) -> list[Node]:
    """The implicit pointer conversions that a diagnostic may be about. Others come too: test each."""
    nodes = unit.nodes_at(diagnostic.span)
    candidates = (each for node in nodes for each in (node.children if node.kind in _RECEIVERS else [node]))
    return [each for each in dict.fromkeys(candidates) if each.kind == Kind.IMPLICIT and is_conversion(each)]
