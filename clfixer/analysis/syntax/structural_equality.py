"""Compares two expressions as trees, so that brackets, blanks and macros make no difference."""

from clfixer.analysis.syntax.swizzles import swizzle_lanes
from clfixer.frontend import Kind, Node, TypeKind
from clfixer.frontend.details import float_value


def is_same(one: Node, other: Node) -> bool:
    one, other = one.bare, other.bare
    return (
        (one.kind, one.operator, len(one.children)) == (other.kind, other.operator, len(other.children))
        and _payload(one) == _payload(other)
        and all(map(is_same, one.children, other.children))
    )


def _payload(node: Node) -> object:
    """What a node holds beside its children. Where that is unknown, the node, which equals no other."""
    kind = node.kind
    if kind in (Kind.NAME, Kind.MEMBER):
        # clang declares a built-in anew for each call.
        return node.name if node.declaration and node.declaration.is_builtin else node.declaration
    if kind in (Kind.INTEGER, Kind.SIZEOF):
        return node.constant
    if kind == Kind.LITERAL:
        return (float_value(node), node.type.size) if node.type.kind == TypeKind.FLOAT else node
    if kind == Kind.SWIZZLE:
        return swizzle_lanes(node) or node
    if kind == Kind.BINARY:  # `n < 1u` compares in another type than `n < 1`.
        return node.children[0].type.identity
    return node.type.identity if kind in (Kind.CAST, Kind.REINTERPRET, Kind.COMPOUND_LITERAL) else None
