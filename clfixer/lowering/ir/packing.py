"""Converts between values and the little-endian words that hold them in memory."""

import math
import struct
from collections.abc import Callable, Iterator

from clfixer.frontend.tree import TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import BOOL, UINT, Type, integer, vector

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}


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
    is_integer = value.type.kind in (TypeKind.BOOL, TypeKind.INTEGER)
    return build.convert(
        value if is_integer else build.reinterpret(value, integer(value.type.size, False)), UINT
    )


def leaves(
    value: Code, hold: Callable[[Code], Code] | None = None, offset: int = 0
) -> Iterator[tuple[int, Code]]:
    """The scalars and vectors in a value, with their offsets. `hold` makes a record safe to repeat."""
    if not value.type.is_aggregate:
        yield offset, value
        return
    if isinstance(value, ir.Initializers):
        left_out = value.type.members()[len(value.children) :]
        parts = [*value.children, *(build.zero_of(type) for _, type in left_out)]
    else:
        parts, hold = build.members_of(hold(value) if hold else value), None
    for (start, _), part in zip(value.type.members(), parts, strict=True):
        yield from leaves(part, hold, offset + start)


def image(value: Code) -> bytes | None:
    """The bytes of an initialiser, if all of it is constant."""
    type = value.type
    if isinstance(value, ir.Initializers):
        data = bytearray(type.size)
        for (offset, _), child in zip(type.members(), value.children, strict=False):
            part = image(child)
            if part is None:
                return None
            data[offset : offset + len(part)] = part
        return bytes(data)
    if type.is_vector and isinstance(value, (ir.Conversion, ir.VectorLiteral)):
        parts = [image(child) for child in value.children] * (
            type.count if isinstance(value, ir.Conversion) else 1
        )
        return None if None in parts else b"".join(filter(None, parts))
    number = _number(value)
    if number is None or type.is_pointer:
        return None
    if type.is_float:
        try:
            return struct.pack(_FLOAT_FORMATS[type.size], number)
        except OverflowError:
            return struct.pack(_FLOAT_FORMATS[type.size], number * math.inf)
    return (int(bool(number) if type == BOOL else number) % (1 << 8 * type.size)).to_bytes(
        type.size, "little"
    )


def _number(code: Code) -> float | None:
    literal = code.operand if isinstance(code, ir.Implicit) else code
    return literal.value if isinstance(literal, (ir.Integer, ir.Float)) else None


def image_initializer(data: bytes, type: Type) -> Code:
    """The bytes as the initialiser of an array of unsigned integers, or of vectors of them."""
    element = type.element
    step = element.scalar.size
    numbers = [
        build.number(int.from_bytes(data[at : at + step], "little"), element.scalar)
        for at in range(0, type.size, step)
    ]
    rows = [
        build.join(element, numbers[at : at + element.count]) for at in range(0, len(numbers), element.count)
    ]
    return ir.Initializers(type, *rows)
