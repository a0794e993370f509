"""Converts between values and the little-endian words that hold them in memory."""

import math
import re
import struct
from collections.abc import Callable, Iterator

from clfixer.core.arithmetic import wrap
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import BOOL, UINT, Type, integer, vector

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_SPLIT_ZEROS = 8


def word_count(size: int) -> int:
    return -(-size // 4)


def data_size(type: Type) -> int:
    """The size without a 3-vector's padding."""
    return type.scalar.size * type.count if type.is_vector else type.size


def words_type(type: Type) -> Type:
    if type.is_pointer or type.size > 64 or not type.size:
        raise Unsupported(f"a {type.name or 'pointer'} in memory that is addressed by words")
    return vector(UINT, type.count if type.scalar.size == 4 else word_count(type.size))


def from_words(type: Type, words: list[Code]) -> Code:
    """The scalar or vector that the words hold. Bits past its end are ignored."""
    if type == BOOL:
        return build.convert(build.binary(words[0], "&", 1), BOOL)
    if type.size < 4:
        return build.reinterpret(build.convert(words[0], integer(type.size, type.signed)), type)
    whole = words_type(type)
    padding = [build.number(0, UINT)] * (whole.count - sum(each.type.count for each in words))
    return build.reinterpret(build.join(whole, words + padding), type)


def as_words(value: Code) -> Code:
    """A scalar or vector as one `uint` or a vector of them. The bits after its end may be anything."""
    if value.type.size >= 4:
        return build.reinterpret(value, words_type(value.type))
    if not value.type.integer_bits or value.type.is_vector:
        value = build.reinterpret(value, integer(value.type.size, False))
    return build.convert(value, UINT)


def leaves(
    value: Code, hold: Callable[[Code], Code] | None = None, offset: int = 0
) -> Iterator[tuple[int, Code]]:
    """The scalars and vectors in a value, with their offsets. `hold` makes a record safe to repeat."""
    if not value.type.is_aggregate:
        yield offset, value
        return
    if isinstance(value, ir.Initializers):
        parts = build.in_full(value)
    else:
        parts, hold = build.members_of(hold(value) if hold else value), None
    for position, part in enumerate(parts):
        yield from leaves(part, hold, offset + value.type.member(position)[0])


def image(value: Code, address_of: Callable[[Code], int | None] = lambda pointer: None) -> bytes | None:
    """The bytes of an initialiser, if all of it is constant."""
    type = value.type
    if type.is_pointer:
        address = address_of(value)
        return None if address is None else address.to_bytes(type.size, "little")
    if isinstance(value, ir.Initializers):
        data = bytearray(type.size)
        for position, child in value.listed():
            offset, part = type.member(position)[0], image(child, address_of)
            if part is None:
                return None
            data[offset : offset + len(part)] = part
        return bytes(data)
    if type.is_vector and isinstance(value, (ir.Conversion, ir.VectorLiteral)):
        repeats = type.count if isinstance(value, ir.Conversion) else 1
        parts = [image(child) for child in value.children] * repeats
        return None if None in parts else b"".join(filter(None, parts))
    literal = value.operand if isinstance(value, ir.Implicit) else value
    if not isinstance(literal, (ir.Integer, ir.Float)):
        return None
    number = literal.value
    if type.is_float:
        try:
            return struct.pack(_FLOAT_FORMATS[type.size], number)
        except OverflowError:
            return struct.pack(_FLOAT_FORMATS[type.size], number * math.inf)
    whole = int(bool(number) if type == BOOL else number)
    return wrap(whole, 8 * type.size, False).to_bytes(type.size, "little")


def ends_in_zeros(data: bytes, array: Type) -> bool:
    """Whether clang makes a struct of a constant array with these bytes, which clspv misreads."""
    return array.count >= _SPLIT_ZEROS and not any(data[-_SPLIT_ZEROS * array.element.size :])


def image_initializer(data: bytes, type: Type) -> Code:
    """The bytes as the initialiser of an array of unsigned integers, or of vectors of them."""
    element, lane = type.element, type.element.scalar

    def row(start: int) -> Code:
        chunks = (data[at : at + lane.size] for at in range(start, start + element.size, lane.size))
        return build.join(element, (build.number(int.from_bytes(each, "little"), lane) for each in chunks))

    rows = {0, *(byte.start() // element.size for byte in re.finditer(rb"[^\0]", data))}
    return build.initializers(type, {at: row(at * element.size) for at in rows})
