"""Where host code tests a pointer against null."""

from collections.abc import Iterable, Iterator

from clfixer.analysis.syntax.pointer_types import is_null
from clfixer.frontend import Kind, Node, TypeKind

_DECIDING = (Kind.IF, Kind.WHILE, Kind.CONDITIONAL)


def null_tests(nodes: Iterable[Node]) -> Iterator[Node]:
    """The pointers that are tested."""
    for node in nodes:
        if node.kind == Kind.BINARY and node.operator in ("==", "!="):
            left, right = node.children
            tested = [left] if is_null(right) else [right] if is_null(left) else []
        elif node.operator in ("!x", "&&", "||") or (node.type.kind == TypeKind.BOOL and not node.operator):
            tested = [] if node.kind == Kind.CALL else node.children
        else:
            tested = node.children[:1] if node.kind in _DECIDING else []
        yield from (each.bare for each in tested if each.bare.type.kind == TypeKind.POINTER)
