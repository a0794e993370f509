"""Nodes that ask libclang for each fact, children included, when it is first needed."""

import os
import re
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_uint, string_at
from typing import Self

from clfixer.core.errors import ClfixerError
from clfixer.core.lazy import lazy, reserve
from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_types import TypeTable
from clfixer.frontend.cursors import KINDS, LAST_DECLARATION, LEAVES, OPERATORS, UNEXPOSED, operation_of
from clfixer.frontend.for_heads import filled_clauses
from clfixer.frontend.libclang import MACRO_BIT, Cursor, Extent, Handle, Position, UnsavedFile
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import WRITES, Kind, Loop, Node, Span, Type, TypeKind

_FROM_EXTENT = ("extent", "start", "span", "from_macro", "spelled_at", "first_token")
_NAMED = frozenset({cursors.FIELD, cursors.FUNCTION, *cursors.VARIABLES})
_NO_CHILDREN: list[Node] = []
# Values of CXTranslationUnit_Flags and CX_StorageClass.
_RECORD_PREPROCESSING, _KEEP_GOING = 0x01, 0x200
_STORAGE = {2: "extern", 3: "static"}
_DAMAGED = "<dependent type>"
"""The type that clang gives an expression with an error in it."""


class Tree:
    """One parse, and what its nodes share. `stand_ins` are paths and contents that hide those on disk."""

    def __init__(self, main: CodeFile, arguments: list[str], stand_ins: Sequence[tuple[str, bytes]]) -> None:
        # A path that starts with a dash would be taken for an option.
        path = os.fsencode(os.path.join(".", main.path))
        contents = [(path, main.data), *((os.fsencode(name), data) for name, data in stand_ins)]
        unsaved = [UnsavedFile(name, data, len(data)) for name, data in contents]
        files = (UnsavedFile * len(unsaved))(*unsaved)
        words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
        self._index, self.handle = libclang.create_index(0, 0), Handle()
        flags = _KEEP_GOING | _RECORD_PREPROCESSING
        if libclang.parse(self._index, path, words, len(words), files, len(files), flags, byref(self.handle)):
            raise ClfixerError(f"{main.path}: clang could not parse this file")
        self.main = main
        self.types = TypeTable(self.declaration)
        self.list_children = libclang.lister()
        self._declarations: dict[int, ClangNode] = {}
        self.nodes: list[Node] = []
        main_handle = libclang.get_file(self.handle, path)
        self._files = {main_handle.value: main}
        # In the main file, a raw location is the offset plus a constant.
        self.main_base: int = libclang.position_at(self.handle, main_handle, 0).raw
        self.main_size = len(main.data)
        self._offset = c_uint()
        self._offset_address = byref(self._offset)

    def declaration(self, cursor: Cursor) -> "ClangNode":
        node = self._declarations.get(cursor.decl)
        if node is None:
            node = self._declarations[cursor.decl] = CNode(self, cursor, None)
        return node

    @lazy
    def top_level(self) -> list[Cursor]:
        """Definitions and uses of macros are among them."""
        return self.list_children(libclang.unit_cursor(self.handle))

    def close(self) -> None:
        """It also breaks the cycles, so that nodes are freed without the garbage collector."""
        libclang.dispose_unit(self.handle)
        libclang.dispose_index(self._index)
        for node in self.nodes:
            node.parent = None
        for each in (*self._declarations.values(), *self.types.values(), self):
            vars(each).clear()

    def file(self, handle: int | None) -> CodeFile | None:
        """None for text that is in no file: predefined macros, `-D` values, pasted tokens."""
        if handle is not None and handle not in self._files:
            file, size = Handle(handle), c_size_t()
            path = re.sub(r"^(\./)+", "", os.fsdecode(libclang.file_name(file)))
            address = libclang.file_contents(self.handle, file, byref(size))
            data = string_at(address, size.value) if address else b""
            self._files[handle] = CodeFile(path, data, self.main.dialect, system=self._is_system(path, file))
        return self._files.get(handle)

    def _is_system(self, path: str, file: Handle) -> bool:
        return path.startswith(libclang.RESOURCE_INCLUDE)

    def spelled_at(self, position: Position) -> tuple[CodeFile | None, int]:
        """Where the token's own characters are."""
        handle, offset = libclang.resolve(libclang.spelling_position, position)
        return self.file(handle), offset

    def shown_at(self, position: Position) -> tuple[CodeFile | None, int]:
        """Where the token is written, or for one from a macro's body, where the macro is used."""
        handle, offset = libclang.resolve(libclang.file_position, position)
        return self.file(handle), offset

    def expanded_start(self, extent: Extent) -> int:
        """The offset of its first token, or of the outermost macro use that this comes from."""
        # An extent is laid out as its first position, with the end in the padding.
        libclang.expansion_position(extent, None, None, None, self._offset_address)
        return self._offset.value

    def token_span(self, position: Position) -> Span | None:
        file, offset = self.shown_at(position)
        return Span.of_token(file, offset) if file else None


class ClangNode(Node):
    """What nodes of both languages share. Subclasses give the kind, the operator and the children."""

    __slots__ = ("cursor", "parent", "tree")

    def __init__(self, tree: Tree, cursor: Cursor, parent: Node | None) -> None:
        self.tree = tree
        self.cursor = cursor
        self.parent = parent

    def placed(self, cursor: Cursor, parent: Node) -> Self:
        """Give a parent to a declaration, which a name may have led to first."""
        if self.parent is None:
            # Only this cursor knows that `b` in `int a, b` starts at its name.
            if self.cursor is not cursor:
                for name in _FROM_EXTENT:
                    self.__dict__.pop(name, None)
            self.parent, self.cursor = parent, cursor
        return self

    @lazy
    def attributes(self) -> list[Node]:
        found = self.tree.list_children(self.cursor)
        return [Attribute(self.tree, cursor, self) for cursor in found if cursor.kind in cursors.ATTRIBUTES]

    @lazy
    def type(self) -> Type:
        return self.tree.types.of(libclang.cursor_type(self.cursor))

    @lazy
    def name(self) -> str:
        return libclang.name_of(self.cursor)

    @lazy
    def declaration(self) -> Node | None:
        target = libclang.cursor_referenced(self.cursor)
        if KINDS.get(target.kind) == Kind.FUNCTION:
            definition = libclang.cursor_definition(target)
            target = target if definition.kind in cursors.INVALID else definition
        return self.tree.declaration(target) if target.kind <= LAST_DECLARATION else None

    @lazy
    def constant(self) -> int | None:
        if self.type.kind not in (TypeKind.INTEGER, TypeKind.BOOL):
            return None
        value = libclang.evaluate(self.cursor)
        if not isinstance(value, int):
            return None
        return value if self.type.signed else value % (1 << 64)

    @lazy
    def extent(self) -> Extent:
        extent: Extent = libclang.cursor_extent(self.cursor)
        return extent

    @lazy
    def spelled_at(self) -> tuple[CodeFile | None, int]:
        return self.tree.spelled_at(self.extent.position(self.extent.start))

    @lazy
    def first_token(self) -> int:
        return int(self.extent.start)

    @lazy
    def from_macro(self) -> bool:
        return bool(self.extent.start & MACRO_BIT)

    @lazy
    def start(self) -> int:
        extent = libclang.cursor_extent(self.cursor)
        raw: int = extent.start
        self.from_macro = raw >= MACRO_BIT
        tree = self.tree
        offset = raw - tree.main_base
        return offset if 0 <= offset <= tree.main_size else tree.expanded_start(extent)

    @lazy
    def span(self) -> Span:
        tree = self.tree
        start, end = self.extent.start - tree.main_base, self.extent.end - tree.main_base
        if 0 <= start <= end <= tree.main_size:
            return Span(tree.main, start, end)
        first = tree.token_span(self.extent.position(self.extent.start))
        if first is None:
            return self.parent.span if self.parent else Span(tree.main, 0, 0)
        end_file, end = tree.shown_at(self.extent.position(self.extent.end))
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
        filled = filled_clauses(self, len(header), lambda function: libclang.printed(cursor_of(function)))
        if filled is None:
            return None
        parts = iter(header)
        start, condition, step = (next(parts) if is_filled else None for is_filled in filled)
        return Loop(start, condition, step, body)

    @lazy
    def initializer(self) -> Node | None:
        if self.kind != Kind.VARIABLE or not cursors.has_initializer(self.cursor):
            return None
        return self.children[-1] if self.children else None

    @lazy
    def storage(self) -> str:
        return _STORAGE.get(libclang.cursor_storage(self.cursor), "")

    @lazy
    def offset(self) -> int:
        return int(libclang.field_bit_offset(self.cursor)) // 8

    @lazy
    def has_body(self) -> bool:
        # An `alias` attribute makes a definition too, and an error may cost one its body.
        parts = self.tree.list_children(self.cursor) if libclang.cursor_is_definition(self.cursor) else []
        return bool(parts) and parts[-1].kind == cursors.BLOCK

    @lazy
    def is_inline(self) -> bool:
        return bool(libclang.cursor_is_inline(self.cursor))

    @lazy
    def is_kernel(self) -> bool:
        return self.kind == Kind.FUNCTION and "__attribute__((device_kernel))" in self.type.identity

    @lazy
    def is_builtin(self) -> bool:
        # `Unit.declarations` sets this to False for the user's own, before any call can lead to one.
        return self.kind == Kind.FUNCTION and self.parent is None

    @lazy
    def owner(self) -> Node | None:
        cursor = libclang.cursor_semantic_parent(self.cursor)
        return self.tree.declaration(cursor) if KINDS.get(cursor.kind) == Kind.FUNCTION else None


def cursor_of(node: Node) -> Cursor:
    assert isinstance(node, ClangNode)
    return node.cursor


class Attribute(ClangNode):
    kind, operator, is_write = Kind.ATTRIBUTE, "", False
    children = _NO_CHILDREN

    @lazy
    def name(self) -> str:
        """libclang names few attributes, but can read the first token, even of a `-D` value or from `##`."""
        if self.cursor.kind in cursors.ATTRIBUTE_NAMES:
            return cursors.ATTRIBUTE_NAMES[self.cursor.kind]
        extent, unit = self.extent, self.tree.handle
        tokens = libclang.tokens(unit, Extent(extent.manager, extent.language, extent.start, extent.start))
        names = [text.strip(b"_") for text, _, _ in tokens]
        if names[:1] in ([b"gnu"], [b"clang"]):
            names = [text.strip(b"_") for text, _, _ in libclang.tokens(unit, extent)[2:]]  # After the `::`.
        return names[0].decode("ascii", "replace") if names else ""


class CNode(ClangNode):
    """A node of OpenCL C. What is asked of nearly every node is in slots, which Python reads fastest."""

    __slots__ = ("is_write", "kind", "operator")

    def __init__(self, tree: Tree, cursor: Cursor, parent: Node | None) -> None:
        self.tree = tree
        self.cursor = cursor
        self.parent = parent
        code = cursor.kind
        if code in OPERATORS:
            self.kind, self.operator = operation_of(cursor)
            self.is_write = self.operator in WRITES
            return
        self.operator, self.is_write = "", False
        self.kind = KINDS.get(code, Kind.OTHER)
        if code in LEAVES:
            self.children = _NO_CHILDREN

    def _listed_children(self) -> list[Node]:
        tree = self.tree
        nodes: list[Node] = []
        for cursor in tree.list_children(self.cursor):
            code = cursor.kind
            if code == UNEXPOSED:
                nodes.append(UnexposedNode(tree, cursor, self))
            elif UNEXPOSED < code < 400:
                nodes.append(CNode(tree, cursor, self))
            elif code <= LAST_DECLARATION:
                nodes.append(tree.declaration(cursor).placed(cursor, self))
        tree.nodes += nodes
        return nodes

    @lazy
    def children(self) -> list[Node]:
        return self._listed_children()


class UnexposedNode(CNode):
    """libclang has one kind for conversions, swizzles and `as_T`. Most are never asked which they are."""

    operator, is_write = "", False

    def __init__(self, tree: Tree, cursor: Cursor, parent: Node | None) -> None:
        self.tree = tree
        self.cursor = cursor
        self.parent = parent

    @lazy
    def _named(self) -> Cursor | None:
        """The declaration whose name this converts. The parts of `a ?: b` refer to one too, so not there."""
        named: Cursor = libclang.cursor_referenced(self.cursor)
        return named if named.kind in _NAMED and self.parent and self.parent.kind != Kind.OTHER else None

    @lazy
    def kind(self) -> str:
        if self._named:
            return Kind.IMPLICIT
        if len(self.children) != 1 or self.type.kind == TypeKind.VOID or self.type.identity == _DAMAGED:
            return Kind.OTHER
        child = self.children[0]
        outer, inner = libclang.cursor_extent(self.cursor), libclang.cursor_extent(cursor_of(child))
        if outer.start != inner.start:
            # `offsetof(T, a[1])` has one child too.
            is_offset = any(
                each.kind == cursors.MEMBER_REFERENCE for each in self.tree.list_children(self.cursor)
            )
            return Kind.OTHER if is_offset else Kind.REINTERPRET
        if has_own_end(outer, inner):
            return Kind.IMPLICIT if outer.end == inner.end else Kind.SWIZZLE
        # In a macro's body all ends are the same, so types must tell a swizzle from a load.
        source = child.type
        if source.kind == TypeKind.POINTER and source.element.kind == TypeKind.VECTOR:
            is_swizzle = self.type.scalar.identity == source.element.scalar.identity
        else:
            is_swizzle = source.kind == TypeKind.VECTOR and not (source.space and not self.type.space)
        return Kind.SWIZZLE if is_swizzle else Kind.IMPLICIT

    @lazy
    def children(self) -> list[Node]:
        named, tree = self._named, self.tree
        variable = tree.declaration(named) if named and named.kind in cursors.VARIABLES else None
        if (
            not variable
            or variable.type.kind == TypeKind.ARRAY
            or self.type.identity != variable.type.identity
        ):
            return self._listed_children()
        # A third of all nodes are loads of variables. The load's cursor can answer for the name in it too.
        name = CNode.__new__(CNode)
        name.tree, name.cursor, name.parent = tree, self.cursor, self
        name.kind, name.operator, name.is_write = Kind.NAME, "", False
        name.children, name.type, name.declaration = _NO_CHILDREN, variable.type, variable
        tree.nodes.append(name)
        return [name]


_OFTEN_ASKED = ("children", "type", "start", "from_macro", "declaration", "name", "constant")
reserve(CNode, *_OFTEN_ASKED)
reserve(UnexposedNode, "kind", "_named", *_OFTEN_ASKED)


def has_own_end(outer: Extent, inner: Extent) -> bool:
    """libclang moves an end in a macro's body, but not one in its argument, to the end of the macro's use."""
    return bool(outer.start < MACRO_BIT or outer.end >= MACRO_BIT or outer.end != inner.end)
