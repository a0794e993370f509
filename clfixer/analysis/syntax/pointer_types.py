"""What pointers point to, and where a program converts one pointer to another."""

from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Diagnostic, Unit

# clang points at a variable's name, at `=` or at `?`, and not at the value that it converts.
_RECEIVERS = frozenset({Kind.VARIABLE, Kind.ASSIGN, Kind.CONDITIONAL})


def is_pointer(type: Type) -> bool:
    """libclang gives an array parameter the type that it was written with, so arrays count."""
    return type.kind in (TypeKind.POINTER, TypeKind.ARRAY)


def pointee(type: Type) -> Type:
    """What is in the end pointed to or held, through any array dimensions."""
    inner = type.element
    return pointee(inner) if inner.kind == TypeKind.ARRAY else inner


def points_to_const(type: Type) -> bool:
    # An array's qualifiers may sit on the array or on its element.
    return type.element.const or pointee(type).const or (type.kind == TypeKind.ARRAY and type.const)


def drops_const(conversion: Node) -> bool:
    source = conversion.operand.type
    # Nothing can write to constant memory anyway.
    return (
        points_to_const(source)
        and not points_to_const(conversion.type)
        and source.element.space != "constant"
    )


def keeps_pointee(conversion: Node) -> bool:
    return pointee(conversion.type).identity == pointee(conversion.operand.type).identity


def is_conversion(node: Node) -> bool:
    """Whether the node makes one pointer of another."""
    return (
        node.kind in (Kind.CAST, Kind.IMPLICIT)
        and bool(node.children)
        and is_pointer(node.type)
        and is_pointer(node.operand.type)
    )


def base_pointer(node: Node) -> Node:
    """The pointer that an expression starts from, before any offsets."""
    node = node.bare
    while node.kind == Kind.BINARY and node.operator in ("+", "-"):
        left, right = node.children
        node = (left if is_pointer(left.type) else right).bare
    return node


def fields_of(unit: Unit, type: Type) -> list[Node]:
    """Of a struct or union that is defined at program scope."""
    if unit.has_references:  # In C++ it may be anywhere, and vectors are structs.
        return type.fields
    records = (node for node in unit.declarations if node.kind == Kind.RECORD and node.children)
    members = next((node.children for node in records if node.type.identity == type.identity), [])
    return [member for member in members if member.kind == Kind.FIELD]


def is_raw(type: Type) -> bool:
    """C lets any data be reached through these."""
    return type.kind == TypeKind.VOID or (type.kind == TypeKind.INTEGER and type.size == 1)


def is_alike(unit: Unit, one: Type, other: Type) -> bool:
    """Whether two types are the same numbers in other groups, or one is the other's first member."""
    if len(_numbers(unit, one) | _numbers(unit, other)) == 1:
        return True
    return any(
        field.type.identity == inner.identity
        for outer, inner in ((one, other), (other, one))
        for field in fields_of(unit, outer)[:1]
    )


def _numbers(unit: Unit, type: Type) -> set[tuple[str, int]]:
    """The kinds of scalar in a type. Signed and unsigned count as one."""
    if type.kind in (TypeKind.VECTOR, TypeKind.ARRAY):
        return _numbers(unit, type.element)
    if fields := fields_of(unit, type) if type.kind == TypeKind.RECORD else []:
        return set().union(*(_numbers(unit, field.type) for field in fields))
    return {(type.kind if type.kind in (TypeKind.INTEGER, TypeKind.FLOAT) else type.identity, type.size)}


def conversions_at(unit: Unit, diagnostic: Diagnostic) -> list[Node]:
    """The implicit pointer conversions that a diagnostic may be about. Others come too: test each."""
    found: dict[Node, None] = {}
    for node in unit.nodes_at(diagnostic.span):
        for candidate in node.children if node.kind in _RECEIVERS else [node]:
            if candidate.kind == Kind.IMPLICIT and is_conversion(candidate):
                found[candidate] = None
    return list(found)
