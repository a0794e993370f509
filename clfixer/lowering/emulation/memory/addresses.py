"""Packs a pointer into one word, for memory that is addressed by words, and unpacks it.

Null is 0. With several roots, the top bits give the root's number and the others the offset.
"""

from clfixer.lowering.emulation.memory.layout import OFFSET_BIAS, Layout
from clfixer.lowering.ir import build
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.nodes import Code, Integer
from clfixer.lowering.ir.types import UINT

_NULL_OFFSET = 1 << 31
NULL = build.number(_NULL_OFFSET, UINT)
"""A null pointer's offset. An address as an integer is its offset with this bit flipped, so null is 0."""


def packed(pointer: Code, layout: Layout) -> Code:
    """The pointer is evaluated many times."""
    if not layout.pointer.is_vector:
        return binary(pointer, "^", NULL)
    offset, which = build.lanes_of(pointer)
    word = binary(binary(which, "<<", layout.offset_bits), "+", binary(offset, "+", OFFSET_BIAS))
    return build.choose(binary(offset, "==", NULL), build.number(0, UINT), word)


def packed_constant(offset: Code, which: Code, layout: Layout) -> int | None:
    """What `packed` gives, for a table. None unless both are literals."""
    if not (isinstance(offset, Integer) and isinstance(which, Integer)):
        return None
    if not layout.pointer.is_vector or offset.value == _NULL_OFFSET:
        return offset.value ^ _NULL_OFFSET
    return (which.value << layout.offset_bits) + offset.value + OFFSET_BIAS


def unpacked(word: Code, layout: Layout) -> Code:
    """The word is evaluated many times."""
    if not layout.pointer.is_vector:
        return binary(word, "^", NULL)
    offset = binary(binary(word, "&", (1 << layout.offset_bits) - 1), "-", OFFSET_BIAS)
    offset = build.choose(binary(word, "==", 0), NULL, offset)
    return build.join(layout.pointer, [offset, binary(word, ">>", layout.offset_bits)])
