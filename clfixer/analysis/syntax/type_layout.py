"""Looks inside types and declarations, for the rules about how data is laid out in memory."""

from collections.abc import Iterator
from itertools import permutations

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend import Kind, Node, Type, TypeKind, Unit

HOST_SPACES = ("global", "constant")
"""Memory that the host lays out."""
SHARED_SPACES = ("global", "local", "constant")
_NUMBERS = (TypeKind.INTEGER, TypeKind.FLOAT)


def held(declaration: Node) -> Type:
    """What a buffer parameter points to, or what any other declaration holds."""
    type = declaration.type
    return (type.element if declaration.kind == Kind.PARAMETER and is_pointer(type) else type).innermost


def members(type: Type) -> Iterator[Node]:
    """The fields of a struct or union, and theirs in turn."""
    for field in type.innermost.fields:
        yield field
        yield from members(field.type)


def parts(type: Type) -> Iterator[Type]:
    """The type and all that it holds by value, without array dimensions."""
    yield type.innermost
    yield from (field.type.innermost for field in members(type))


def is_raw(type: Type) -> bool:
    """C lets any data be reached through these."""
    return type.kind == TypeKind.VOID or (type.kind == TypeKind.INTEGER and type.size == 1)


def is_alike(one: Type, other: Type) -> bool:
    """Whether two types are the same numbers of either sign in other groups, or one starts the other."""
    scalars = (part.scalar for part in (*parts(one), *parts(other)) if not part.fields)
    kinds = {(each.kind if each.kind in _NUMBERS else each.identity, each.size) for each in scalars}
    firsts = ((field, inner) for outer, inner in permutations((one, other)) for field in outer.fields[:1])
    return len(kinds) == 1 or any(first.type.identity == inner.identity for first, inner in firsts)


def small_bits(type: Type) -> int:
    """8 or 16 for a number or vector that is stored in so few bits, `bool` and `half` included; else 0."""
    scalar = type.innermost.scalar
    return scalar.size * 8 if scalar.kind in (*_NUMBERS, TypeKind.BOOL) and scalar.size in (1, 2) else 0


def buffers(unit: Unit) -> list[Node]:
    """The kernels' pointer parameters. Use `unit.analysis`."""
    return [each for kernel in unit.kernels for each in kernel.parameters if is_pointer(each.type)]


def tables(unit: Unit) -> list[Node]:
    """The variables at program scope."""
    return [node for node in unit.declarations if node.kind == Kind.VARIABLE]


def space_of(declaration: Node) -> str:
    """The address space of what `held` gives."""
    type = declaration.type
    is_buffer = declaration.kind == Kind.PARAMETER and type.kind == TypeKind.POINTER
    return type.element.space if is_buffer else type.space
