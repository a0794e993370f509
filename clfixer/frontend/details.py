"""Facts that only lowering and a few rules need, kept off `Node` so that it stays small."""

from typing import cast

from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_tree import ClangNode, CNode, UnexposedNode, cursor_of, has_own_end
from clfixer.frontend.clang_types import ClangType
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.tree import Node, Type

_GENERIC_SELECTION = 122


def record_key(type: Type) -> int:
    """Equal for the same struct or union, even where two have one name."""
    return int(libclang.type_declaration(cast(ClangType, type).canonical).decl)


def record_name(type: Type) -> str:
    """The tag, or the typedef's name; empty without either."""
    return _name(libclang.type_declaration(cast(ClangType, type).canonical))


def field_name(field: Node) -> str:
    """Empty for an anonymous struct or union."""
    return _name(cursor_of(field))


def _name(cursor: Cursor) -> str:
    name = libclang.name_of(cursor)
    return name if name.replace("$", "_").isidentifier() else ""


def is_restrict(type: Type) -> bool:
    return bool(libclang.is_restrict(cast(ClangType, type).canonical))


def float_value(node: Node) -> float | None:
    value = libclang.evaluate(cursor_of(node))
    return value if isinstance(value, float) else None


def enumerator_value(node: Node) -> int:
    return int(libclang.enumerator_value(cursor_of(node)))


def pretty_text(declaration: Node) -> str:
    """clang's own rendering, with macros expanded. It is a source of names, and not equivalent code."""
    return libclang.printed(cursor_of(declaration)).decode("utf-8", "replace")


def goto_label(node: Node) -> str | None:
    """None for a computed goto."""
    label = _label_reference(node)
    return None if label is None else _name(label)


def goto_key(node: Node) -> int | None:
    """The `statement_key` of its label. Under `__label__`, several labels can have one name."""
    label = _label_reference(node)
    return None if label is None else int(libclang.cursor_referenced(label).stmt)


def _label_reference(goto: Node) -> Cursor | None:
    assert isinstance(goto, ClangNode)
    children = goto.tree.list_children(goto.cursor)
    return next((each for each in children if each.kind == cursors.LABEL_REFERENCE), None)


def statement_key(node: Node) -> int:
    """Equal for the nodes of one statement or expression that the tree shows several times."""
    return int(cursor_of(node).stmt)


def is_short_conditional(node: Node) -> bool:
    """Whether it is `a ?: b`, whose children are `a`, `a` as the condition, `a` as the result, and `b`."""
    children = node.children
    return len(children) == 4 and statement_key(children[0]) in map(statement_key, children[1].walk())


def is_certain_swizzle(node: Node) -> bool:
    """In a macro's body the load of a vector can look the same."""
    return has_own_end(*(libclang.cursor_extent(cursor_of(each)) for each in (node, node.operand)))


def is_generic_selection(node: Node) -> bool:
    return bool(cursor_of(node).kind == _GENERIC_SELECTION)


def designators(node: Node) -> list[str | Node]:
    """The member names and indices of a designated initialiser, without its value."""
    assert isinstance(node, ClangNode)
    return [
        _name(cursor)
        if cursor.kind == cursors.MEMBER_REFERENCE
        else (UnexposedNode if cursor.kind == cursors.UNEXPOSED else CNode)(node.tree, cursor, node)
        for cursor in node.tree.list_children(node.cursor)[:-1]
    ]
