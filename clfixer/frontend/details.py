"""Facts that only lowering and a few rules need, kept off `Node` so that it stays small."""

from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_tree import ClangNode, CNode, UnexposedNode
from clfixer.frontend.clang_types import ClangType
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.tree import Node, Type


def _clang(node: Node) -> ClangNode:
    assert isinstance(node, ClangNode)
    return node


def _declaration(type: Type) -> Cursor:
    assert isinstance(type, ClangType)
    cursor: Cursor = libclang.type_declaration(libclang.canonical_type(type.handle))
    return cursor


def record_key(type: Type) -> int:
    """Equal for the same struct or union, even where two have one name."""
    return int(_declaration(type).decl)


def record_name(type: Type) -> str:
    """The tag, or the typedef's name; empty without either."""
    return _name(_declaration(type))


def field_name(field: Node) -> str:
    """Empty for an anonymous struct or union."""
    return _name(_clang(field).cursor)


def _name(cursor: Cursor) -> str:
    name = libclang.name_of(cursor)
    return name if name.replace("$", "_").isidentifier() else ""


def is_restrict(type: Type) -> bool:
    assert isinstance(type, ClangType)
    return bool(libclang.is_restrict(libclang.canonical_type(type.handle)))


def float_value(node: Node) -> float | None:
    return libclang.evaluate_float(_clang(node).cursor)


def enumerator_value(node: Node) -> int:
    return int(libclang.enumerator_value(_clang(node).cursor))


def pretty_text(declaration: Node) -> str:
    """clang's own rendering, with macros expanded. It is a source of names, and not equivalent code."""
    return libclang.printed(_clang(declaration).cursor).decode("utf-8", "replace")


def goto_label(node: Node) -> str | None:
    """None for a computed goto."""
    clang = _clang(node)
    labels = [each for each in clang.tree.list_children(clang.cursor) if each.kind == cursors.LABEL_REFERENCE]
    return _name(labels[0]) if labels else None


def designators(node: Node) -> list[str | Node]:
    """The member names and indices of a designated initialiser, without its value."""
    clang = _clang(node)
    return [
        _name(cursor)
        if cursor.kind == cursors.MEMBER_REFERENCE
        else (UnexposedNode if cursor.kind == cursors.UNEXPOSED else CNode)(clang.tree, cursor, node)
        for cursor in clang.tree.list_children(clang.cursor)[:-1]
    ]
