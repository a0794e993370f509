"""Whether two expressions are written alike."""

from clfixer.frontend.tree import Kind, Node


def is_same(one: Node, other: Node) -> bool:
    """Brackets, blanks and macros aside."""
    one, other = one.bare, other.bare
    return _label(one) == _label(other) and all(map(is_same, one.children, other.children))


def _label(node: Node) -> tuple[object, ...]:
    kind = node.kind
    if kind in (Kind.NAME, Kind.MEMBER):
        return kind, node.declaration
    if kind in (Kind.LITERAL, Kind.SWIZZLE):
        return kind, node.span.code
    return kind, node.operator, len(node.children), node.constant if kind == Kind.INTEGER else None
