"""Types that ask libclang for each fact when it is first needed."""

from collections.abc import Callable

from clfixer.core.lazy import lazy
from clfixer.frontend import libclang
from clfixer.frontend.cursors import UNION
from clfixer.frontend.libclang import CType, Cursor, visit_bases, visit_fields
from clfixer.frontend.tree import Node, Type, TypeKind

# Values of CXTypeKind.
_UNSIGNED = range(4, 13)
_SIGNED = range(13, 21)
_LVALUE_REFERENCE = 103
REFERENCES = (_LVALUE_REFERENCE, 104)
_ENUM = 106
_TYPEDEF = 107
_ELABORATED = 119
_KINDS = {
    2: TypeKind.VOID,
    3: TypeKind.BOOL,
    **dict.fromkeys((*_UNSIGNED, *_SIGNED, _ENUM), TypeKind.INTEGER),
    **dict.fromkeys((21, 22, 23, 31, 32), TypeKind.FLOAT),
    **dict.fromkeys((101, _LVALUE_REFERENCE), TypeKind.POINTER),
    105: TypeKind.RECORD,
    **dict.fromkeys((110, 111), TypeKind.FUNCTION),
    **dict.fromkeys((112, 114, 115), TypeKind.ARRAY),
    **dict.fromkeys((113, 176), TypeKind.VECTOR),
}
# Values of clang::LangAS.
_SPACES = {1: "global", 2: "local", 3: "constant", 4: "private", 5: "generic"}
_POINTER_SIZED = frozenset({"size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "signed_size_t"})


def is_writable_reference(handle: CType) -> bool:
    canonical = libclang.canonical_type(handle)
    return canonical.kind == _LVALUE_REFERENCE and not libclang.is_const(libclang.pointee_type(canonical))


class TypeTable(dict[int, Type]):
    """One object for each type of a translation unit.

    A C++ reference is shown as a pointer if it can be written through, and else as what it refers to.
    """

    def __init__(self, declaration: Callable[[Cursor], Node]) -> None:
        self.declaration = declaration

    def of(self, handle: CType) -> Type:
        known = self.get(handle.identity)
        if known is None:
            known = new = ClangType(handle, self)
            if new.canonical.kind in REFERENCES and not is_writable_reference(handle):
                known = self.of(libclang.pointee_type(new.canonical))
            self[handle.identity] = known
        return known


class ClangType(Type):
    def __init__(self, handle: CType, table: TypeTable) -> None:
        self.handle = handle
        self.table = table
        self.canonical = libclang.canonical_type(handle)
        self.kind = _KINDS.get(self.canonical.kind, TypeKind.OTHER)

    @lazy
    def spelling(self) -> str:
        return libclang.type_spelling(self.handle)

    @lazy
    def identity(self) -> str:
        handle = self.canonical
        return libclang.type_spelling(libclang.unqualified_type(handle)) if handle.kind else ""

    @lazy
    def size(self) -> int:
        return int(libclang.size_of(self.handle)) if self.kind != TypeKind.OTHER else -1

    @lazy
    def alignment(self) -> int:
        return int(libclang.align_of(self.handle)) if self.kind != TypeKind.OTHER else -1

    @lazy
    def signed(self) -> bool:
        handle = self.canonical
        if handle.kind == _ENUM:
            handle = libclang.canonical_type(libclang.enum_type(libclang.type_declaration(handle)))
        return handle.kind in _SIGNED

    @lazy
    def const(self) -> bool:
        return bool(libclang.is_const(self.canonical))

    @lazy
    def volatile(self) -> bool:
        return bool(libclang.is_volatile(self.canonical))

    @lazy
    def space(self) -> str:
        return _SPACES.get(libclang.address_space(self.canonical), "") if self.canonical.kind else ""

    @lazy
    def element(self) -> Type:
        ask = {TypeKind.POINTER: libclang.pointee_type, TypeKind.FUNCTION: libclang.result_type}.get(
            self.kind, libclang.element_type
        )
        # The written form keeps typedef names, but a typedef of the whole has no element.
        written = ask(self.handle)
        return self.table.of(written if written.kind else ask(self.canonical))

    @lazy
    def count(self) -> int:
        return int(libclang.element_count(self.canonical))

    @lazy
    def fields(self) -> list[Node]:
        """With those of base classes, where HIP's vectors keep their lanes."""
        if self.kind != TypeKind.RECORD:
            return []
        bases, own = (libclang.lister(each)(self.canonical) for each in (visit_bases, visit_fields))
        inherited = (field for base in bases for field in self.table.of(libclang.cursor_type(base)).fields)
        return [*inherited, *map(self.table.declaration, own)]

    @lazy
    def is_union(self) -> bool:
        return self.kind == TypeKind.RECORD and libclang.type_declaration(self.canonical).kind == UNION

    @lazy
    def pointer_sized(self) -> bool:
        if self.kind != TypeKind.INTEGER:
            return False
        if self.spelling.rpartition(" ")[2].lstrip("_") in _POINTER_SIZED:
            return True
        if self.handle.kind not in (_TYPEDEF, _ELABORATED):
            return False
        target = libclang.typedef_target(libclang.type_declaration(self.handle))
        return bool(target.kind) and self.table.of(target).pointer_sized
