"""The IR's types: plain values that passes can compare and build, unlike the front end's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from clfixer.frontend import TypeKind
from clfixer.frontend.type_shape import TypeShape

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
    is_beside_pointer: bool = False
    """Whether, in the source, it holds a pointer or lies in a record that does."""


@dataclass(frozen=True, slots=True)
class Type(TypeShape):
    """It has no qualifiers of its own. Those belong to a variable, or to the pointer that leads here."""

    kind: str
    name: str = ""
    size: int = 0
    signed: bool = False
    inner: "Type | None" = None
    count: int = 1
    definition: Record | None = None
    space: str = ""
    """The address space that a pointer points into."""
    qualifiers: str = ""
    """The qualifiers of what a pointer points to."""

    # Stored, since every pass asks these of every node.
    bits: int = field(init=False, compare=False)
    """`integer_bits`, but 0 for `bool`, on which passes do no arithmetic."""
    is_pointer: bool = field(init=False, compare=False)
    is_vector: bool = field(init=False, compare=False)
    is_aggregate: bool = field(init=False, compare=False)
    is_small_integer: bool = field(init=False, compare=False)
    is_wide_integer: bool = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", 0 if self.kind == TypeKind.BOOL else self.integer_bits)
        object.__setattr__(self, "is_pointer", self.kind == TypeKind.POINTER)
        object.__setattr__(self, "is_wide_integer", self.bits == 64)
        for name in ("is_vector", "is_aggregate", "is_small_integer"):
            object.__setattr__(self, name, getattr(super(Type, self), name))

    @property
    def element(self) -> "Type":
        assert self.inner
        return self.inner

    @property
    def record(self) -> Record:
        assert self.definition
        return self.definition

    @property
    def alignment(self) -> int:
        type = self.innermost
        return type.record.alignment if type.definition else type.size

    @property
    def is_pointer_sized(self) -> bool:
        return self.name in _POINTER_SIZED

    @property
    def is_integer(self) -> bool:
        """Whether it is a scalar integer other than `bool`."""
        return self.kind == TypeKind.INTEGER

    @property
    def is_union(self) -> bool:
        return self.definition is not None and self.definition.is_union

    @property
    def is_float(self) -> bool:
        return self.float_bits > 0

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

    @property
    def member_count(self) -> int:
        return len(self.definition.fields) if self.definition else self.count

    def member(self, position: int) -> tuple[int, "Type"]:
        """The offset and type of an element or field."""
        if self.definition:
            return self.definition.fields[position].offset, self.definition.fields[position].type
        return position * self.element.size, self.element


@cache
def integer(size: int, signed: bool) -> Type:
    name = {1: "char", 2: "short", 4: "int", 8: "long", 16: "long long"}[size]
    unsigned = f"unsigned {name}" if size == 16 else f"u{name}"
    return Type(TypeKind.INTEGER, name if signed else unsigned, size, signed)


@cache
def vector(scalar: Type, count: int) -> Type:
    """The scalar itself for one lane."""
    if count == 1:
        return scalar
    if scalar.bits:
        scalar = integer(scalar.size, scalar.signed)
    size = scalar.size * (4 if count == 3 else count)
    return Type(TypeKind.VECTOR, f"{scalar.name}{count}", size, scalar.signed, scalar, count)


def common_integer(*types: Type) -> Type:
    """The type that C's usual arithmetic conversions give these integers."""
    size = max(4, *(each.size for each in types))
    return integer(size, all(each.signed or each.size < size for each in types))


def pointer_sized(type: Type) -> Type:
    """`size_t` for `uint`, and `ptrdiff_t` for `int`."""
    return replace(type, name=_POINTER_SIZED[type.signed])


def array(element: Type, count: int) -> Type:
    return Type(TypeKind.ARRAY, size=element.size * count, inner=element, count=count)


def pointer(element: Type, space: str, qualifiers: str = "") -> Type:
    return Type(TypeKind.POINTER, size=4, inner=element, space=space, qualifiers=qualifiers)


def struct(name: str, members: list[tuple[str, Type]]) -> Type:
    """A struct of members that need no padding between them."""
    record, size = Record(name, alignment=members[0][1].alignment), 0
    for member, type in members:
        record.fields.append(Field(member, type, size))
        size += type.size
    return Type(TypeKind.RECORD, size=size, definition=record)


def word_struct(size: int) -> Type:
    """A struct of that many bytes, whose one member is an array of words."""
    return struct("clfixer_words", [("words", array(UINT, size // 4))])


VOID = Type(TypeKind.VOID, "void", 1)
BOOL = Type(TypeKind.BOOL, "bool", 1)
FLOAT = Type(TypeKind.FLOAT, "float", 4)
INT = integer(4, True)
UINT = integer(4, False)
PAIR = vector(UINT, 2)
SIZE = pointer_sized(UINT)
