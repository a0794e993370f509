"""The types that analyses know from OpenCL C and that C++ does not state: addresses, and their spaces."""

from collections.abc import Callable
from typing import Any

from clfixer.core.lazy import lazy
from clfixer.frontend.tree import Type, TypeKind


class PlacedType(Type):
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
