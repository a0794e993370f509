"""Nodes that ask libclang for each fact, children included, when it is first needed."""

import os
import re
from ctypes import byref, c_size_t, string_at

from clfixer.frontend import lexing, libclang
from clfixer.frontend.clang_types import TypeTable
from clfixer.frontend.libclang import MACRO_BIT, Cursor, Extent, Handle, Position
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Kind, Loop, Node, Span, Type, TypeKind
from clfixer.lazy import lazy

# Values of CXCursorKind.
_LAST_DECLARATION = 39
_UNEXPOSED = 100
_ATTRIBUTES = range(400, 500)
_INVALID = range(70, 74)
_KINDS = {
    2: Kind.RECORD,
    3: Kind.RECORD,
    5: Kind.ENUM,
    6: Kind.FIELD,
    7: Kind.ENUMERATOR,
    8: Kind.FUNCTION,
    9: Kind.VARIABLE,
    10: Kind.PARAMETER,
    20: Kind.TYPEDEF,
    101: Kind.NAME,
    102: Kind.MEMBER,
    103: Kind.CALL,
    106: Kind.INTEGER,
    107: Kind.LITERAL,
    109: Kind.LITERAL,
    110: Kind.INTEGER,
    111: Kind.PAREN,
    112: Kind.UNARY,
    113: Kind.SUBSCRIPT,
    114: Kind.BINARY,
    115: Kind.ASSIGN,
    116: Kind.CONDITIONAL,
    117: Kind.CAST,
    118: Kind.COMPOUND_LITERAL,
    119: Kind.INITIALIZERS,
    121: Kind.STATEMENT_VALUE,
    130: Kind.INTEGER,
    136: Kind.SIZEOF,
    200: Kind.ANNOTATED,
    201: Kind.LABEL,
    202: Kind.BLOCK,
    203: Kind.CASE,
    204: Kind.DEFAULT,
    205: Kind.IF,
    206: Kind.SWITCH,
    207: Kind.WHILE,
    208: Kind.DO,
    209: Kind.FOR,
    210: Kind.GOTO,
    211: Kind.GOTO,
    212: Kind.CONTINUE,
    213: Kind.BREAK,
    214: Kind.RETURN,
    230: Kind.EMPTY,
    231: Kind.DECLARATION,
    **dict.fromkeys(_ATTRIBUTES, Kind.ATTRIBUTE),
}
_LEAVES = frozenset({101, 106, 107, 109, 110, 130})
# In the order of CXBinaryOperatorKind and CXUnaryOperatorKind.
_BINARY = (
    "",
    *[
        ".*",
        "->*",
        "*",
        "/",
        "%",
        "+",
        "-",
        "<<",
        ">>",
        "<=>",
        "<",
        ">",
        "<=",
        ">=",
        "==",
        "!=",
        "&",
        "^",
        "|",
        "&&",
        "||",
    ],
)
_BINARY += ("=", *(f"{operator}=" for operator in ["*", "/", "%", "+", "-", "<<", ">>", "&", "^", "|"]), ",")
_UNARY = (
    "",
    *[
        "x++",
        "x--",
        "++x",
        "--x",
        "&x",
        "*x",
        "+x",
        "-x",
        "~x",
        "!x",
        "__real",
        "__imag",
        "__extension__",
        "co_await",
    ],
)
_LEADING_DOTS = re.compile(r"^(\./)+")
_FROM_EXTENT = ("extent", "start", "span", "from_macro", "spelled_at", "first_token")
_STORAGE = {2: "extern", 3: "static"}
_DAMAGED = "<dependent type>"
"""The type that clang gives an expression with an error in it."""


class Tree:
    """What the nodes of one translation unit share."""

    def __init__(self, handle: Handle, path: bytes, main: CodeFile, known: dict[str, CodeFile]) -> None:
        self.handle = handle
        self.main = main
        self.types = TypeTable(self.declaration)
        self.list_children = libclang.child_lister()
        self._declarations: dict[int, ClangNode] = {}
        main_handle = libclang.get_file(handle, path)
        self._known = known
        self._files = {main_handle.value: main}
        # In the main file, a raw location is the offset plus a constant.
        self.main_base: int = libclang.position_at(handle, main_handle, 0).raw
        self.main_size = len(main.data)

    def declaration(self, cursor: Cursor) -> "ClangNode":
        node = self._declarations.get(cursor.decl)
        if node is None:
            node = self._declarations[cursor.decl] = ClangNode(self, cursor, None)
        return node

    def file(self, handle: int | None) -> CodeFile | None:
        """None for text that is in no file: predefined macros, `-D` values, pasted tokens."""
        if handle is not None and handle not in self._files:
            path = os.fsdecode(libclang.take_bytes(libclang.file_name(Handle(handle))))
            size = c_size_t()
            address = libclang.file_contents(self.handle, Handle(handle), byref(size))
            path = _LEADING_DOTS.sub("", path)
            self._files[handle] = self._known.get(path) or CodeFile(
                path,
                string_at(address, size.value) if address else b"",
                system=path.startswith(libclang.RESOURCE_INCLUDE),
            )
        return self._files.get(handle)

    def files_by_path(self) -> dict[str, CodeFile]:
        return {file.path: file for file in self._files.values()}

    def spelled_at(self, position: Position) -> tuple[CodeFile | None, int]:
        """Where the token's own characters are."""
        handle, offset = libclang.resolve(libclang.spelling_position, position)
        return self.file(handle), offset

    def shown_at(self, position: Position) -> tuple[CodeFile | None, int]:
        """Where the token is written, or for one from a macro's body, where the macro is used."""
        handle, offset = libclang.resolve(libclang.file_position, position)
        return self.file(handle), offset

    def token_span(self, position: Position) -> Span | None:
        file, offset = self.shown_at(position)
        return Span.of_token(file, offset) if file else None


class ClangNode(Node):
    def __init__(self, tree: Tree, cursor: Cursor, parent: Node | None) -> None:
        self.tree = tree
        self.cursor = cursor
        self.parent = parent

    @lazy
    def kind(self) -> str:
        code = self.cursor.kind
        if code == _UNEXPOSED:
            return self._unexposed_kind()
        kind = _KINDS.get(code, Kind.OTHER)
        return Kind.ASSIGN if kind == Kind.BINARY and self.operator == "=" else kind

    def _unexposed_kind(self) -> str:
        if len(self.children) != 1 or self.type.kind == TypeKind.VOID or self.type.identity == _DAMAGED:
            return Kind.OTHER
        child = self.children[0]
        assert isinstance(child, ClangNode)
        if self.extent.start != child.extent.start:
            return Kind.REINTERPRET
        if not self.from_macro:
            return Kind.IMPLICIT if self.extent.end == child.extent.end else Kind.SWIZZLE
        # Inside a macro all ends are the same, so types must tell a swizzle from a load.
        inner = child.type
        if inner.kind == TypeKind.POINTER and inner.element.kind == TypeKind.VECTOR:
            is_swizzle = self.type.scalar.identity == inner.element.scalar.identity
        else:
            is_swizzle = inner.kind == TypeKind.VECTOR and not (inner.space and not self.type.space)
        return Kind.SWIZZLE if is_swizzle else Kind.IMPLICIT

    @lazy
    def children(self) -> list[Node]:
        if self.cursor.kind in _LEAVES:
            return []
        tree = self.tree
        nodes: list[Node] = []
        for cursor in tree.list_children(self.cursor):
            code = cursor.kind
            if _UNEXPOSED <= code < 400:
                nodes.append(ClangNode(tree, cursor, self))
            elif code <= _LAST_DECLARATION:
                nodes.append(tree.declaration(cursor).placed(cursor, self))
        return nodes

    def placed(self, cursor: Cursor, parent: Node) -> Node:
        """Give a parent to a declaration, which a name may have led to first."""
        if self.parent is None:
            # Only this cursor knows that `b` in `int a, b` starts at its name.
            self.parent, self.cursor = parent, cursor
            for name in _FROM_EXTENT:
                self.__dict__.pop(name, None)
        return self

    @lazy
    def attributes(self) -> list[Node]:
        cursors = self.tree.list_children(self.cursor)
        return [ClangNode(self.tree, cursor, self) for cursor in cursors if cursor.kind in _ATTRIBUTES]

    @lazy
    def type(self) -> Type:
        return self.tree.types.of(libclang.cursor_type(self.cursor))

    @lazy
    def operator(self) -> str:
        code = self.cursor.kind
        if code in (114, 115):
            return _BINARY[int(libclang.binary_operator(self.cursor))]
        return _UNARY[int(libclang.unary_operator(self.cursor))] if code == 112 else ""

    @lazy
    def name(self) -> str:
        if self.cursor.kind not in _ATTRIBUTES:
            return libclang.take_text(libclang.cursor_spelling(self.cursor))
        file, offset = self.spelled_at
        word = lexing.WORD.match(file.data, offset) if file else None
        return word[0].decode("ascii", "replace").strip("_") if word else ""

    @lazy
    def declaration(self) -> Node | None:
        target = libclang.cursor_referenced(self.cursor)
        if _KINDS.get(target.kind) == Kind.FUNCTION:
            definition = libclang.cursor_definition(target)
            target = target if definition.kind in _INVALID else definition
        return self.tree.declaration(target) if target.kind <= _LAST_DECLARATION else None

    @lazy
    def constant(self) -> int | None:
        if self.type.kind not in (TypeKind.INTEGER, TypeKind.BOOL):
            return None
        value = libclang.evaluate_integer(self.cursor)
        return value % (1 << 64) if value is not None and not self.type.signed else value

    @lazy
    def extent(self) -> Extent:
        extent: Extent = libclang.cursor_extent(self.cursor)
        return extent

    def _position(self, raw: int) -> Position:
        return Position(self.extent.manager, self.extent.language, raw)

    @lazy
    def spelled_at(self) -> tuple[CodeFile | None, int]:
        return self.tree.spelled_at(self._position(self.extent.start))

    @lazy
    def first_token(self) -> int:
        return int(self.extent.start)

    @lazy
    def from_macro(self) -> bool:
        return bool(self.extent.start & MACRO_BIT)

    @lazy
    def start(self) -> int:
        raw: int = self.extent.start
        self.from_macro = raw >= MACRO_BIT
        offset = raw - self.tree.main_base
        if 0 <= offset <= self.tree.main_size:
            return offset
        return libclang.resolve(libclang.expansion_position, self._position(raw))[1]

    @lazy
    def span(self) -> Span:
        tree = self.tree
        start, end = self.extent.start - tree.main_base, self.extent.end - tree.main_base
        if 0 <= start <= end <= tree.main_size:
            return Span(tree.main, start, end)
        first = tree.token_span(self._position(self.extent.start))
        if first is None:
            return self.parent.span if self.parent else Span(tree.main, 0, 0)
        end_file, end = tree.shown_at(self._position(self.extent.end))
        return Span(first.file, first.start, max(end, first.end)) if end_file is first.file else first

    @lazy
    def name_span(self) -> Span:
        return self.tree.token_span(libclang.cursor_position(self.cursor)) or self.span

    @lazy
    def loop(self) -> Loop | None:
        *header, body = self.children
        if self.kind == Kind.WHILE:
            return Loop(None, header[0], None, body)
        if self.kind == Kind.DO:
            return Loop(None, body, None, header[0])
        filled = [bool(header)] * 3 if len(header) in (0, 3) else self._filled_slots()
        if len(filled) != 3 or sum(filled) != len(header):
            return None
        parts = iter(header)
        start, condition, step = (next(parts) if is_filled else None for is_filled in filled)
        return Loop(start, condition, step, body)

    def _filled_slots(self) -> list[bool]:
        """libclang leaves out the empty slots of a `for`, so only the text tells which they are."""
        file, offset = self.spelled_at
        end = lexing.closing_bracket(file.code, offset) if file else None
        if file is None or end is None:
            return []
        slots = file.code[offset : end - 1].partition(b"(")[2].split(b";")
        return [bool(slot.strip(b" \t\r\n\\")) for slot in slots]

    @lazy
    def initializer(self) -> Node | None:
        if self.kind != Kind.VARIABLE or libclang.cursor_initializer(self.cursor).kind in _INVALID:
            return None
        return self.children[-1] if self.children else None

    @lazy
    def storage(self) -> str:
        return _STORAGE.get(libclang.cursor_storage(self.cursor), "")

    @lazy
    def offset(self) -> int:
        return int(libclang.field_bit_offset(self.cursor)) // 8

    @lazy
    def is_inline(self) -> bool:
        return bool(libclang.cursor_is_inline(self.cursor))

    @lazy
    def is_kernel(self) -> bool:
        return self.kind == Kind.FUNCTION and "device_kernel" in self.type.spelling

    @lazy
    def is_builtin(self) -> bool:
        # Reading a unit's declarations marks them as the user's, and all nodes are reached through those.
        return self.kind == Kind.FUNCTION and self.parent is None

    @lazy
    def owner(self) -> Node | None:
        cursor = libclang.cursor_semantic_parent(self.cursor)
        return self.tree.declaration(cursor) if _KINDS.get(cursor.kind) == Kind.FUNCTION else None
