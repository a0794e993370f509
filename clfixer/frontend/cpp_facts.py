"""Asks libclang about the C++ constructs that the tree shows only as `Kind.OTHER`, or not at all."""

from ctypes import c_uint

from clfixer.frontend import lexer, libclang
from clfixer.frontend.clang_tree import cursor_of
from clfixer.frontend.clang_types import REFERENCES
from clfixer.frontend.details import pretty_text
from clfixer.frontend.libclang import CType, bind, bind_string
from clfixer.frontend.tree import Kind, Node

_assembly_template = bind_string("Cursor_getGCCAssemblyTemplate")
_is_declaration = bind("isDeclaration", c_uint)
_result_type = bind("getCursorResultType", CType)

# Values of CXCursorKind and CXTypeKind.
_KEYWORDS = {132: "this", 134: "new", 135: "delete", 223: "catch", 224: "try", 602: "static_assert"}
_AUTO = 118


def keyword_of(node: Node) -> str:
    """`this`, `new`, `delete`, `try`, `catch` or `static_assert` if the node is one; else empty."""
    return _KEYWORDS.get(cursor_of(node).kind, "")


def rendered_tokens(declaration: Node) -> list[bytes]:
    """The declaration as clang prints it, in which no macro hides a specifier or an attribute."""
    return lexer.token_texts(pretty_text(declaration).encode())


def is_reference(declaration: Node) -> bool:
    return libclang.canonical_type(libclang.cursor_type(cursor_of(declaration))).kind in REFERENCES


def is_deduced(node: Node) -> bool:
    """Whether its type, or a function's result, is written as `auto` or `decltype`."""
    type = (_result_type if node.kind == Kind.FUNCTION else libclang.cursor_type)(cursor_of(node))
    if type.kind in REFERENCES:
        type = libclang.pointee_type(type)
    return type.kind == _AUTO or "decltype(" in libclang.type_spelling(type)


def is_in_std(declaration: Node) -> bool:
    """Whether it belongs to the standard library."""
    cursor = cursor_of(declaration)
    while _is_declaration((parent := libclang.cursor_semantic_parent(cursor)).kind):
        if libclang.name_of(parent) == "std":
            return True
        cursor = parent
    return False


def assembly_text(statement: Node) -> str:
    """The instructions of an `asm`, with its strings joined."""
    return str(_assembly_template(cursor_of(statement)))
