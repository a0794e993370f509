"""The types of generated programs, with their layout in memory."""

import struct
from dataclasses import dataclass, replace

FLOAT_LIMIT = 256
_CODES = {"char": "b", "short": "h", "int": "i", "long": "q", "float": "f", "bool": "?"}


class Type:
    def declare(self, name):
        return f"{self} {name}"

    def members(self):
        """The offset and type of each element or field."""
        return []

    def leaves(self, offset=0):
        if not self.members():
            yield offset, self
        for at, member in self.members():
            yield from member.leaves(offset + at)

    @property
    def holds_pointer(self):
        return any(isinstance(leaf, Pointer) for _, leaf in self.leaves())

    @property
    def is_dense(self):
        """Whether every byte belongs to an integer, so that any bytes are a value."""
        integers = (leaf for _, leaf in self.leaves() if isinstance(leaf, Number) and leaf.is_integer)
        return sum(leaf.scalar.size * leaf.lanes for leaf in integers) == self.size


@dataclass(frozen=True)
class Number(Type):
    """A scalar or a vector."""

    base: str
    is_unsigned: bool = False
    lanes: int = 1

    def __str__(self):
        return f"{'u' * self.is_unsigned}{self.base}{self.lanes if self.lanes > 1 else ''}"

    @property
    def format(self):
        code = _CODES[self.base]
        return f"<{self.lanes}{code.upper() if self.is_unsigned else code}"

    @property
    def bits(self):
        return 8 * struct.calcsize(f"<{_CODES[self.base]}")

    @property
    def size(self):
        return self.bits // 8 * (4 if self.lanes == 3 else self.lanes)

    alignment = size

    @property
    def is_float(self):
        return self.base == "float"

    @property
    def is_integer(self):
        return self.base not in ("float", "bool")

    @property
    def scalar(self):
        return self.with_lanes(1)

    @property
    def unsigned(self):
        return replace(self.signed, is_unsigned=True)

    @property
    def signed(self):
        """The signed integers of this width, which is what a comparison of vectors gives."""
        return Number("int" if self.is_float else self.base, False, self.lanes)

    def with_lanes(self, lanes):
        return replace(self, lanes=lanes)

    def random_lane(self, chance):
        """Often at the edge of an integer width."""
        if not self.is_integer:
            return chance.randint(-400, 400) / 4 if self.is_float else chance.randrange(2)
        edge = (1 << chance.choice([0, 7, 8, 15, 16, 31, 32, self.bits - 1])) - chance.randrange(2)
        value = chance.choice([edge, chance.randint(-3, 12), chance.getrandbits(64), chance.getrandbits(64)])
        half = 0 if self.is_unsigned else 1 << self.bits - 1
        return (value + half) % (1 << self.bits) - half


@dataclass(frozen=True)
class Array(Type):
    element: Type
    count: int

    def declare(self, name):
        return self.element.declare(f"{name}[{self.count}]")

    def members(self):
        return [(at * self.element.size, self.element) for at in range(self.count)]

    @property
    def size(self):
        return self.element.size * self.count

    @property
    def alignment(self):
        return self.element.alignment


@dataclass(frozen=True)
class Pointer(Type):
    """It is never null, and reaches at least `count` elements."""

    element: Type
    space: str
    count: int = 1
    is_const: bool = False
    size = alignment = 8
    """An upper bound. The host never sees a pointer."""

    def declare(self, name):
        inner = f"(*{name})" if isinstance(self.element, Array) else f"*{name}"
        qualifiers = "const " * self.is_const + ("" if self.space == "private" else f"{self.space} ")
        return qualifiers + self.element.declare(inner)

    def __str__(self):
        return self.declare("")


class Record(Type):
    """A struct, or a union of dense members of one size. Its fields are `f0`, `f1` and so on."""

    def __init__(self, name, fields, is_union=False, is_packed=False):
        self.name, self.fields, self.is_union, self.is_packed = name, fields, is_union, is_packed
        self.alignment = 1 if is_packed else max(each.alignment for each in fields)
        self._members, end = [], 0
        for field in fields[: 1 if is_union else None]:
            end += 0 if is_packed else -end % field.alignment
            self._members.append((end, field))
            end += field.size
        self.size = end + -end % self.alignment

    def __str__(self):
        return self.name

    def members(self):
        """Of a union, only the first."""
        return self._members

    @property
    def definition(self):
        keyword = ("union" if self.is_union else "struct") + " __attribute__((packed))" * self.is_packed
        fields = " ".join(f"{each.declare(f'f{at}')};" for at, each in enumerate(self.fields))
        return f"typedef {keyword} {{ {fields} }} {self.name};"


def random_bytes(type, chance):
    data = bytearray(type.size)
    for at, leaf in type.leaves():
        struct.pack_into(leaf.format, data, at, *(leaf.random_lane(chance) for _ in range(leaf.lanes)))
    return bytes(data)


def values_in(type, data):
    """Without padding, and so that 0.0 equals -0.0."""
    return [struct.unpack_from(leaf.format, data, at) for at, leaf in type.leaves()]


INTEGERS = [Number(base, sign) for base in ("char", "short", "int", "long") for sign in (False, True)]
CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG = INTEGERS
FLOAT, BOOL = Number("float"), Number("bool")
LANES = (2, 3, 4, 8, 16)
