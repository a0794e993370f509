"""Whole-program passes that remove what a target lacks.

This module only names them, so that `check` pays nothing: a rule sets `Report.lowering` to one of these.
"""

from typing import NamedTuple

PADDED_BUFFERS = "buffers and local arguments of 8- or 16-bit data are padded to a multiple of 4 bytes"
SMALL_INDICES = "64-bit values that serve only as indices, offsets and their bounds stay below 2^31"
NARROW_SIZES = "`size_t` has 32 bits on the device, as on the target"


class Lowering(NamedTuple):
    description: str
    assumption: str | None = None
    """What the cure rests on. The passes have the last word: they know which accesses are left."""
    is_silent: bool = False
    """Whether the fault can pass the compile test."""


SMALL_INTEGERS = Lowering("keep 8- and 16-bit integers in 32 bits, with the same wrap-around")
PACKED_BUFFERS = Lowering("read and write the buffer as 32-bit words", PADDED_BUFFERS)
"""For 8- or 16-bit elements in memory that the host sizes."""
WORD_ADDRESSING = Lowering("address the memory as 32-bit words")
"""For byte offsets, `void *`, puns, atomics through a cast, padding and private arrays of structs."""
UNIONS = Lowering("address the union as 32-bit words", is_silent=True)
WIDE_INTEGERS = Lowering("compute 64-bit integers exactly, in pairs of 32 bits")
POINTER_OFFSETS = Lowering("replace the pointer with an offset into its buffer")
"""For a pointer that is chosen, walked, stored, cast to an integer, or points into a struct across a call."""
STRUCT_COPIES = Lowering("copy the struct member by member")
OPAQUE_INDICES = Lowering("hide the indices from the optimiser")
"""For byte addresses that the optimiser invents, and accesses in two branches that it merges."""
OPAQUE_OPERANDS = Lowering("hide the operands' ranges from the optimiser")
LOOP_NESTS = Lowering("keep the loops of the nest apart")
