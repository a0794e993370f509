"""C++ types in the shape that analyses know from OpenCL C: references as pointers, and address spaces."""

from collections.abc import Callable
from typing import Any

from clfixer.core.lazy import lazy
from clfixer.frontend import libclang
from clfixer.frontend.clang_types import ClangType, TypeTable
from clfixer.frontend.libclang import CType
from clfixer.frontend.tree import Node, Type, TypeKind

# Values of CXTypeKind.
_LVALUE_REFERENCE = 103
_RVALUE_REFERENCE = 104


def is_writable_reference(handle: CType) -> bool:
    canonical = libclang.canonical_type(handle)
    return canonical.kind == _LVALUE_REFERENCE and not libclang.is_const(libclang.pointee_type(canonical))


class HipTypeTable(TypeTable):
    def _new(self, handle: CType) -> Type:
        type = HipType(handle, self)
        if is_writable_reference(handle):
            type.kind = TypeKind.POINTER
        elif (canonical := libclang.canonical_type(handle)).kind in (_LVALUE_REFERENCE, _RVALUE_REFERENCE):
            return self.of(libclang.pointee_type(canonical))
        return type


class HipType(ClangType):
    @lazy
    def fields(self) -> list[Node]:
        """With those of base classes, where HIP's vectors keep their lanes."""
        if self.kind != TypeKind.RECORD:
            return []
        canonical = libclang.canonical_type(self.handle)
        bases = [self.table.of(libclang.cursor_type(each)) for each in libclang.base_classes(canonical)]
        own = map(self.table.declaration, libclang.fields(canonical))
        return [*(field for base in bases for field in base.fields), *own]


class PlacedType(ClangType):
    """A type whose address space, which C++ does not state, is worked out from where the value comes from."""

    def __init__(self, plain: Type, space: Callable[[], str], target_space: Callable[[], str]) -> None:
        self._plain, self._space, self._target_space = plain, space, target_space
        self.kind = plain.kind

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)

    @lazy
    def space(self) -> str:
        return self._space()

    @lazy
    def element(self) -> Type:
        inner = self._target_space if self.kind == TypeKind.POINTER else self._space
        return PlacedType(self._plain.element, inner, lambda: "generic")

    @lazy
    def fields(self) -> list[Node]:
        return self._plain.fields


class AddressType(Type):
    """The type of the `&x` that is put in where a reference is bound to `x`."""

    kind = TypeKind.POINTER
    size = alignment = 8
    signed = const = volatile = pointer_sized = is_union = False
    space = ""

    def __init__(self, element: Type) -> None:
        self.element = element
        self.spelling, self.identity = f"{element.spelling} *", f"{element.identity} *"
        self.fields = []
