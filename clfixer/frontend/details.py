"""Facts that only the printer needs. Rules do without them, so `check` does not load this."""

import ctypes
from typing import NamedTuple

from clfixer.frontend import libclang
from clfixer.frontend.clang_tree import ClangNode, CNode
from clfixer.frontend.clang_types import ClangType
from clfixer.frontend.libclang import Cursor, Handle, String, bind
from clfixer.frontend.tree import Node, Type

_printing_policy = bind("getCursorPrintingPolicy", Handle)
_dispose_policy = bind("PrintingPolicy_dispose", None)
_pretty_printed = bind("getCursorPrettyPrinted", String)
_evaluate = bind("Cursor_Evaluate", Handle)
_result_kind = bind("EvalResult_getKind", ctypes.c_int)
_result_float = bind("EvalResult_getAsDouble", ctypes.c_double)
_dispose_result = bind("EvalResult_dispose", None)
_visit_fields = bind("Type_visitFields", ctypes.c_uint)
_field_offset = bind("Cursor_getOffsetOfField", ctypes.c_longlong)
_is_restrict = bind("isRestrictQualifiedType", ctypes.c_uint)
_enumerator_value = bind("getEnumConstantDeclValue", ctypes.c_longlong)
_FieldVisitor = ctypes.PYFUNCTYPE(ctypes.c_int, Cursor)

# Values of CXCursorKind and CXEvalResultKind.
_UNION = 3
_MEMBER_REFERENCE = 47
_LABEL_REFERENCE = 48
_FLOAT = 2


class Member(NamedTuple):
    name: str
    """Empty for an anonymous struct or union."""
    type: Type
    offset: int


class RecordFacts(NamedTuple):
    name: str
    """The tag, or the typedef's name; empty without either."""
    is_union: bool
    members: list[Member]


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


def record_facts(type: Type) -> RecordFacts:
    assert isinstance(type, ClangType)
    cursors: list[Cursor] = []

    def collect(cursor: Cursor) -> int:
        cursors.append(cursor)
        return 1

    _visit_fields(libclang.canonical_type(type.handle), _FieldVisitor(collect), None)
    members = [
        Member(_name(each), type.table.of(libclang.cursor_type(each)), _field_offset(each) // 8)
        for each in cursors
    ]
    declaration = _declaration(type)
    return RecordFacts(_name(declaration), declaration.kind == _UNION, members)


def _name(cursor: Cursor) -> str:
    name = libclang.take_text(libclang.cursor_spelling(cursor))
    return name if name.replace("$", "_").isidentifier() else ""


def is_restrict(type: Type) -> bool:
    assert isinstance(type, ClangType)
    return bool(_is_restrict(libclang.canonical_type(type.handle)))


def float_value(node: Node) -> float | None:
    result = _evaluate(_clang(node).cursor)
    if not result:
        return None
    value: float | None = _result_float(result) if _result_kind(result) == _FLOAT else None
    _dispose_result(result)
    return value


def enumerator_value(node: Node) -> int:
    return int(_enumerator_value(_clang(node).cursor))


def pretty_text(declaration: Node) -> str:
    """clang's own rendering, with macros expanded. It is a source of names, and not equivalent code."""
    cursor = _clang(declaration).cursor
    policy = _printing_policy(cursor)
    text = libclang.take_text(_pretty_printed(cursor, policy))
    _dispose_policy(policy)
    return text


def goto_label(node: Node) -> str | None:
    """None for a computed goto."""
    clang = _clang(node)
    labels = [each for each in clang.tree.list_children(clang.cursor) if each.kind == _LABEL_REFERENCE]
    return _name(labels[0]) if labels else None


def designators(node: Node) -> list[str | Node]:
    """The member names and indices of a designated initialiser, without its value."""
    clang = _clang(node)
    return [
        _name(cursor) if cursor.kind == _MEMBER_REFERENCE else CNode(clang.tree, cursor, node)
        for cursor in clang.tree.list_children(clang.cursor)[:-1]
    ]
