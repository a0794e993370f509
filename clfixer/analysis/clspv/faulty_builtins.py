"""The built-ins that clspv gets wrong, for the rule that reports them and the pass that replaces them.

`benchmarks/integer_builtins.py` is the search that found them.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from clfixer.frontend.type_shape import TypeShape


class Fault(NamedTuple):
    affects: Callable[[TypeShape], bool]
    """Of the first argument's type."""
    outcome: str
    lanes_to_choose: int = 0
    """For a shuffle, how many vectors the mask chooses from. Only a constant beyond them goes wrong."""


_BEYOND = (
    "clspv does not wrap a constant mask that is beyond the lanes: the result is wrong, or does not build"
)

FAULTY_BUILTINS = {
    "mad_sat": Fault(
        lambda type: type.scalar.signed and type.integer_bits >= 32,
        "clspv computes it wrongly for signed operands: `mad_sat(0, -1, 0)` gives the least integer",
    ),
    "shuffle": Fault(lambda type: True, _BEYOND, 1),
    "shuffle2": Fault(lambda type: True, _BEYOND, 2),
}

ARGUMENT_ALIGNMENT = 16
"""For a kernel's argument with a larger one, clspv may report another offset than the one that it reads."""


class _Sized(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def alignment(self) -> int: ...


def argument_bytes(values: Iterable[_Sized]) -> int:
    """What a kernel's by-value arguments take in the push constants."""
    end = 0
    for type in values:
        end += -end % max(type.alignment, 1) + type.size
    return end


def mishandles_lane_store(vector: TypeShape) -> bool:
    """Whether `v[i] = x` with a variable `i` goes wrong: 3 lanes crash clspv, and 8 or 16 miscompile."""
    return vector.is_vector and vector.count not in (2, 4)


def mishandles_split(vector: TypeShape, part: TypeShape) -> bool:
    """Whether clspv may take the wrong part of this size out of a lane of the vector.

    Its `UndoInstCombinePass` assumes that each even part starts a lane, which holds only for halves.
    """
    return vector.is_vector and vector.integer_bits >= 4 * part.integer_bits > 4
