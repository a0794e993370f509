"""Other ways in which a device may rightly run a launch. A result that moves with them proves nothing."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from clfixer.replay.images import STORED_AS
from clfixer.replay.launch import Buffer, Image, Launch
from clfixer.replay.signature import Content, Signature
from clfixer.replay.verdict import tolerance_of

_GARBAGE = (0x47, 0xC7, 0xFF)
"""Bytes that make a positive float, a negative one and a NaN."""
_SEEDS = range(0x5EED0, 0x5EED6)
"""Not the likes of 0: noise from the seed that made a program's inputs would move close values alike."""
# Each takes an id and the size of its range. The factor is a prime above any size, so no id comes twice.
# With the reverse of each order, any two work-items are swapped in two of the three.
_REVERSED, _SHUFFLED = "({1} - 1 - {0})", "(({0} * 2654435761ul + {1} / 2) % {1})"
_ORDERS = (_REVERSED, _SHUFFLED, _SHUFFLED.format(_REVERSED, "{1}"))
_GROUP_FUNCTIONS = ("get_local_", "get_enqueued_local_size", "get_group_id", "get_num_groups", "work_group_")

_SIZES = ("global_size", "local_size", "enqueued_local_size", "num_groups", "global_offset")
_IDS = ("global_id", "local_id", "group_id")
_NARROW_SIZES = (
    *(f"-D{name}=uint" for name in ("size_t", "uintptr_t")),
    *(f"-D{name}=int" for name in ("ptrdiff_t", "intptr_t")),
    *(f"-Dget_{name}(d)=((uint)get_{name}(d))" for name in (*_SIZES, *_IDS)),
)
# Vulkan bounds the error of these two in absolute terms, and that of the others relative to the result.
_INEXACT = {"sin": "(x)=(sin(x) + 0x1p-11f)", "cos": "(x)=(cos(x) + 0x1p-11f)"}
_INEXACT |= {"powr": "(x, y)=(powr(x, y) * 0x1.0004p0f)", "recip": "(x)=(0x1.000004p0f / (x))"}
_INEXACT |= {"divide": "(x, y)=((x) / (y) * 0x1.000004p0f)"}


class Kind(Enum):
    ROUNDING = auto()
    """A sample of what rounding can do, which explains no error much larger than it shows."""
    SCHEDULE = auto()
    """A sample of the ways to compile and run the work-items."""
    UNSET = auto()
    """It shows which values come from memory that was never set."""
    CHOICE = auto()
    """The only other right answer, which explains just the values that equal it."""


class Variation(NamedTuple):
    launch: Launch
    cause: str = ""
    """What the result depends on, if it moves."""
    kind: Kind = Kind.CHOICE
    macros: tuple[str, ...] = ()
    garbage: int = 0
    optimises: bool = False


def variations(launch: Launch, signature: Signature) -> Iterator[Variation]:
    """Those that hold for any two devices. Rounding comes first, since the others are measured by it."""
    macros, tolerance = tuple(_inexact(signature)), tolerance_of(signature, launch).relative
    for seed in _SEEDS if tolerance else ():
        jittered = _jittered(launch, signature, tolerance / 8, seed)
        if jittered != launch or macros:
            yield Variation(jittered, "how floats are rounded", Kind.ROUNDING, macros)
    for garbage in _GARBAGE:
        yield Variation(launch, "memory that it never wrote", Kind.UNSET, garbage=garbage)
    # These two go by the true ids.
    for order in () if signature.calls("work_group_scan", "work_group_broadcast") else _ORDERS:
        yield Variation(launch, "the order of its work-items", Kind.SCHEDULE, _renumbered(order))
    yield Variation(launch, "the optimiser, as when a variable is never set", Kind.SCHEDULE, optimises=True)


def in_groups_of_one(launch: Launch, signature: Signature) -> Iterator[Variation]:
    if signature.calls(*_GROUP_FUNCTIONS):
        single = launch._replace(local_size=(1,) * len(launch.global_size))
        yield Variation(single, "the group size, which the driver chose", Kind.SCHEDULE)


def with_narrow_sizes(launch: Launch) -> Variation:
    return Variation(launch, "the width of `size_t`", macros=_NARROW_SIZES)


def _renumbered(order: str) -> tuple[str, ...]:
    def linear(scope: str, ids: list[str]) -> str:
        sizes = [f"get_{scope}_size({d})" for d in range(2)]
        return f"-Dget_{scope}_linear_id()=(({ids[2]} * {sizes[1]} + {ids[1]}) * {sizes[0]} + {ids[0]})"

    return (
        f"-Dget_local_id(d)={order.format('get_local_id(d)', 'get_local_size(d)')}",
        f"-Dget_group_id(d)={order.format('get_group_id(d)', 'get_num_groups(d)')}",
        "-Dget_global_id(d)=(get_global_offset(d) + get_group_id(d) * get_local_size(d) + get_local_id(d))",
        linear("local", [f"get_local_id({d})" for d in range(3)]),
        linear("global", [f"(get_global_id({d}) - get_global_offset({d}))" for d in range(3)]),
    )


def _inexact(signature: Signature) -> Iterator[str]:
    for name in sorted(signature.builtins):
        prefix, _, exact = name.partition("_")
        if prefix in ("native", "half"):
            yield f"-U{name}"
            yield f"-D{name}" + _INEXACT.get(exact, f"(x)=({exact}(x) * 0x1.0004p0f)")


def _jittered(launch: Launch, signature: Signature, amount: float, seed: int) -> Launch:
    """With floats that are a little off. Whole numbers stay, since every device computes those exactly."""
    memories, random = list(map(bytearray, launch.memories)), np.random.default_rng(seed)
    with_floats = [Content.FLOATS] if signature.loads_small_integers else [Content.FLOATS, Content.MIXED]
    for parameter, argument in zip(signature.parameters, launch.arguments, strict=True):
        if isinstance(argument, Image):
            values = np.frombuffer(memories[argument.memory], STORED_AS[argument.layout.data_type])
        elif isinstance(argument, Buffer) and parameter.content in with_floats:
            size = parameter.sizes[-1]
            values = np.frombuffer(
                memories[argument.memory], f"f{size}", argument.size // size, argument.offset
            )
        else:
            continue
        if values.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                # Integers and bytes that share a buffer with floats mostly read as very small or very large.
                chosen = (values != np.rint(values)) & (np.abs(values) > 2.0**-40)
            values[chosen] *= 1 + amount * random.uniform(-1, 1, np.count_nonzero(chosen))
    return launch._replace(memories=tuple(map(bytes, memories)))
