"""Describes kernels as a driver does: by the rules of `GenKernelArgMetadata` in clang's code generator."""

import re
from typing import cast

from clfixer.core.signatures import Argument, Signature
from clfixer.frontend import details, libclang
from clfixer.frontend.clang_types import ClangType
from clfixer.frontend.tree import Node, Type, TypeKind

_ACCESS = re.compile(r"__(read_only|write_only|read_write) (?=image)")
_SIGN = re.compile(r"^(?:(u)n)?signed ")


def signature_of(kernel: Node) -> Signature:
    return Signature(kernel.name, tuple(map(_argument, kernel.parameters)))


def _argument(parameter: Node) -> Argument:
    name, type = parameter.name, parameter.type
    if access := _ACCESS.match(type.identity):
        return Argument(name, _ACCESS.sub("", _name(type)), "global", access[1])
    if type.kind not in (TypeKind.POINTER, TypeKind.ARRAY):
        return Argument(name, _name(type), "private", size=max(type.size, 0))
    element = _without_typedefs(type).element
    # libclang shows the qualifiers of an array's elements on the array.
    qualified = type if type.kind == TypeKind.ARRAY else element
    present = {
        "const": qualified.const or qualified.space == "constant",
        "restrict": details.is_restrict(type),
        "volatile": qualified.volatile,
    }
    return Argument(name, f"{_name(element)}*", qualified.space, "", tuple(filter(present.get, present)))


def _name(type: Type) -> str:
    return _SIGN.sub(r"\1", libclang.type_spelling(libclang.unqualified_type(cast(ClangType, type).handle)))


def _without_typedefs(type: Type) -> Type:
    """Only those of the whole pointer: its element keeps the name that it was written with."""
    own = cast(ClangType, type)
    target = libclang.typedef_target(libclang.type_declaration(own.handle))
    return _without_typedefs(own.table.of(target)) if target.kind else type
