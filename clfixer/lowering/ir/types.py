"""Types as plain values, which passes can compare and build."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from clfixer.frontend.tree import TypeKind

_POINTER_SIZED = ("size_t", "ptrdiff_t")


@dataclass(eq=False)
class Field:
    name: str
    type: "Type"
    offset: int
    qualifiers: str = ""
    attributes: str = ""


@dataclass(eq=False)
class Record:
    name: str
    is_union: bool = False
    fields: list[Field] = field(default_factory=list)
    attributes: str = ""
    alignment: int = 1
    is_packed: bool = False
    """Whether a member may lie at less than its type's alignment."""


@dataclass(frozen=True, slots=True)
class Type:
    """Without qualifiers of its own: a variable has them, or the pointer that leads here."""

    kind: str
    name: str = ""
    size: int = 0
    signed: bool = False
    inner: "Type | None" = None
    count: int = 1
    definition: Record | None = None
    space: str = ""
    """Of what a pointer points to."""
    qualifiers: str = ""
    """Of what a pointer points to."""
    bits: int = field(init=False, compare=False)
    """The width of an integer or of an integer vector's lanes; 0 for other types."""
    is_pointer: bool = field(init=False, compare=False)

    def __post_init__(self) -> None:
        # Stored, since every pass asks these of every node.
        scalar = self.scalar
        object.__setattr__(self, "bits", scalar.size * 8 if scalar.kind == TypeKind.INTEGER else 0)
        object.__setattr__(self, "is_pointer", self.kind == TypeKind.POINTER)

    @property
    def element(self) -> "Type":
        assert self.inner
        return self.inner

    @property
    def record(self) -> Record:
        assert self.definition
        return self.definition

    @property
    def scalar(self) -> "Type":
        return self.inner if self.inner and self.kind == TypeKind.VECTOR else self

    @property
    def innermost(self) -> "Type":
        """What is left of an array without its dimensions."""
        return self.element.innermost if self.kind == TypeKind.ARRAY else self

    @property
    def alignment(self) -> int:
        type = self.innermost
        return type.record.alignment if type.definition else type.size

    @property
    def is_vector(self) -> bool:
        return self.kind == TypeKind.VECTOR

    @property
    def is_pointer_sized(self) -> bool:
        return self.name in _POINTER_SIZED

    @property
    def is_aggregate(self) -> bool:
        return self.kind in (TypeKind.ARRAY, TypeKind.RECORD)

    @property
    def is_float(self) -> bool:
        return self.scalar.kind == TypeKind.FLOAT

    @property
    def limits(self) -> tuple[int, int]:
        bits = self.bits
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.signed else (0, (1 << bits) - 1)

    def with_lanes(self, scalar: "Type") -> "Type":
        return vector(scalar, self.count)

    def with_element(self, element: "Type") -> "Type":
        """A pointer or array like this one."""
        return array(element, self.count) if self.kind == TypeKind.ARRAY else replace(self, inner=element)

    def parts(self) -> Iterator["Type"]:
        """This type and those that lie within it."""
        yield self
        if self.kind == TypeKind.ARRAY:
            yield from self.element.parts()
        elif self.definition:
            for member in self.definition.fields:
                yield from member.type.parts()

    def members(self) -> list[tuple[int, "Type"]]:
        """The offset and type of each element or field."""
        if self.kind == TypeKind.ARRAY:
            return [(index * self.element.size, self.element) for index in range(self.count)]
        return [(member.offset, member.type) for member in self.record.fields]


@cache
def integer(size: int, signed: bool) -> Type:
    name = {1: "char", 2: "short", 4: "int", 8: "long"}[size]
    return Type(TypeKind.INTEGER, name if signed else f"u{name}", size, signed)


@cache
def vector(scalar: Type, count: int) -> Type:
    """The scalar itself for one lane."""
    if count == 1:
        return scalar
    if scalar.bits:
        scalar = integer(scalar.size, scalar.signed)
    size = scalar.size * (4 if count == 3 else count)
    return Type(TypeKind.VECTOR, f"{scalar.name}{count}", size, scalar.signed, scalar, count)


def pointer_sized(type: Type) -> Type:
    """`size_t` for `uint`, and `ptrdiff_t` for `int`."""
    return replace(type, name=_POINTER_SIZED[type.signed])


def array(element: Type, count: int) -> Type:
    return Type(TypeKind.ARRAY, size=element.size * count, inner=element, count=count)


def pointer(element: Type, space: str, qualifiers: str = "") -> Type:
    return Type(TypeKind.POINTER, size=4, inner=element, space=space, qualifiers=qualifiers)


def struct(name: str, members: list[tuple[str, Type]]) -> Type:
    """Of members that need no padding."""
    record, size = Record(name, alignment=members[0][1].alignment), 0
    for member, type in members:
        record.fields.append(Field(member, type, size))
        size += type.size
    return Type(TypeKind.RECORD, size=size, definition=record)


VOID = Type(TypeKind.VOID, "void", 1)
BOOL = Type(TypeKind.BOOL, "bool", 1)
FLOAT = Type(TypeKind.FLOAT, "float", 4)
INT = integer(4, True)
UINT = integer(4, False)
PAIR = vector(UINT, 2)
SIZE = pointer_sized(UINT)
