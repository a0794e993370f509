"""Whole-program passes that remove what a target lacks.

A rule sets `Report.lowering` to one of the cures here. They name their passes without importing them, so
that `check` loads none.
"""

from typing import NamedTuple

PADDED_BUFFERS = "buffers and local arguments of 8- or 16-bit data are padded to a multiple of 4 bytes"
PADDED_ARGUMENTS = "arguments that are passed by value may be padded to a multiple of 4 bytes"
LIMITED_BUFFERS = "a pointer that is kept in memory points into the first 1,000,000,000 bytes of its buffer"
SMALL_INDICES = "64-bit values that serve only as indices, offsets and their bounds stay below 2^31"
NEW_ARGUMENTS = (
    "the host passes the arguments that lowering adds, and a buffer for each image that is written"
)
"""Only the hook can make this true, so `--unsafe` does not assume it."""
REPACK_KERNEL, NULL_FLAG_PREFIX = "clfixer_repack", "clfixer_has_"
"""A program whose arguments have changed has one of these names in it, and so has its binary."""
NARROW_SIZES = "`size_t` has 32 bits on the device, as on the target"

TROUBLED_LOOP_DEPTH = 4
"""From this many nested loops on, clspv can make invalid control flow."""


class Plan(NamedTuple):
    """What a caller of `lower` can add. Each costs run time or rests on an assumption."""

    loop_nests: bool = False
    """Put a test before every loop, even if no nest is deep."""
    private_arrays: bool = False
    """Turn every private array with a variable index into words."""
    opaque_masks: bool = False
    """Hide the program's own masks, shifts and choices from the optimiser."""
    opaque_idioms: bool = False
    """Hide what even `-O0` turns into narrow integers and unknown intrinsics. `fix` always sets this."""
    small_indices: bool = False
    """Compare 64-bit indices in 32 bits, which assumes `SMALL_INDICES`."""
    padded_arguments: bool = False
    """Round up the size of arguments where that spares small integers, which assumes `PADDED_ARGUMENTS`."""
    loop_shapes: bool = False
    """Unroll and rotate loops, which clspv does not do at `-O0`. It saves run time and cures nothing."""
    plain_small_data: bool = False
    """Use a device's small integers only if no struct holds one. Else this may assume `PADDED_BUFFERS`."""
    new_arguments: bool = False
    """Write to images through buffers, and test flags for null buffers, which needs `NEW_ARGUMENTS`."""

    def with_every_pass(self) -> "Plan":
        return self._replace(loop_nests=True, private_arrays=True, opaque_masks=True, opaque_idioms=True)


class Lowering(NamedTuple):
    passes: tuple[str, ...]
    """The passes that cure the fault, by their names in `passes/`."""
    description: str
    assumption: str | None = None
    """What the cure is expected to rest on. `Module.assumptions` has what it did rest on."""


SMALL_INTEGERS = Lowering(
    ("small_integers", "booleans"), "keep 8- and 16-bit integers in 32 bits, with the same wrap-around"
)
PACKED_BUFFERS = Lowering(("memory",), "read and write the buffer as 32-bit words", PADDED_BUFFERS)
"""For 8- or 16-bit elements in memory that the host sizes."""
WORD_ADDRESSING = Lowering(("memory",), "address the memory as 32-bit words")
"""For byte offsets, `void *`, puns, atomics through a cast, padding and private arrays of structs."""
UNIONS = Lowering(("kernel_arguments", "unions"), "address the union as 32-bit words")
WIDE_INTEGERS = Lowering(("wide_integers",), "compute 64-bit integers exactly, in pairs of 32 bits")
POINTER_OFFSETS = Lowering(("memory",), "replace the pointer with an offset into its buffer")
"""For a pointer that is chosen, walked, stored, cast to an integer, or points into a struct across a call."""
STRUCT_COPIES = Lowering(("memory", "struct_calls", "struct_copies"), "copy the struct member by member")
OPAQUE_INDICES = Lowering(("memory",), "hide the indices from the optimiser")
"""For byte addresses that the optimiser invents, and accesses in two branches that it merges."""
OPAQUE_OPERANDS = Lowering(("narrowing_guards",), "hide the operands' ranges from the optimiser")
LOOP_NESTS = Lowering(("loop_nests",), "keep the loops of the nest apart")
OWN_BUILTINS = Lowering(("own_builtins", "lane_stores"), "compute it in a way that clspv gets right")
OPAQUE_LANES = Lowering(("idiom_guards",), "hide the lane from the optimiser")
LONG_LONG = Lowering(("long_long",), "compute `long long` exactly, in four words")
STRUCTURED_JUMPS = Lowering(("gotos",), "replace the jumps with a variable and tests of it")
SINGLE_EXITS = Lowering(("gotos", "loop_exits"), "leave the loop by one test")
PLAIN_ARGUMENTS = Lowering(("kernel_arguments",), "pass the argument as words of the same size")
NULL_FLAGS = Lowering(("memory",), "test an argument that says whether the buffer is null", NEW_ARGUMENTS)
IMAGE_BUFFERS = Lowering(("image_writes",), "store the pixels in a buffer", NEW_ARGUMENTS)
