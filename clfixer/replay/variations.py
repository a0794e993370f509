"""Other ways in which a device may rightly run a launch. A result that moves with them proves nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from clfixer.replay.comparison import Difference
from clfixer.replay.images import STORED_AS
from clfixer.replay.launch import Buffer, Image, Launch, Memories
from clfixer.replay.signature import Content, Signature
from clfixer.replay.verdict import Outcome, Verdict, differences, is_reordered, tolerance_of

_ROOM = 4
"""One variation shows only a sample of what can vary. A device may differ this many times as much."""

_SUB_GROUPS = ("sub_group_", "get_sub_group_", "get_max_sub_group_", "get_num_sub_groups", "intel_sub_group_")
_SIZES = ("global_size", "local_size", "enqueued_local_size", "num_groups", "global_offset")
_IDS = ("global_id", "local_id", "group_id")
_NARROW_SIZES = (
    *(f"-D{name}=uint" for name in ("size_t", "uintptr_t")),
    *(f"-D{name}=int" for name in ("ptrdiff_t", "intptr_t")),
    *(f"-Dget_{name}(d)=((uint)get_{name}(d))" for name in (*_SIZES, *_IDS)),
)
_BACKWARDS = (
    "-Dget_global_id(d)=(2 * get_global_offset(d) + get_global_size(d) - 1 - get_global_id(d))",
    "-Dget_local_id(d)=(get_local_size(d) - 1 - get_local_id(d))",
    "-Dget_group_id(d)=(get_num_groups(d) - 1 - get_group_id(d))",
    *(
        f"-Dget_{scope}_linear_id()=({' * '.join(f'get_{scope}_size({d})' for d in range(3))}"
        f" - 1 - get_{scope}_linear_id())"
        for scope in ("global", "local")
    ),
)
# Vulkan bounds the error of these two in absolute terms, and that of the others relative to the result.
_INEXACT = {"sin": "(x)=(sin(x) + 0x1p-11f)", "cos": "(x)=(cos(x) + 0x1p-11f)"}
_INEXACT |= {"powr": "(x, y)=(powr(x, y) * 0x1.0004p0f)", "recip": "(x)=(0x1.000004p0f / (x))"}
_INEXACT |= {"divide": "(x, y)=((x) / (y) * 0x1.000004p0f)"}


class Variation(NamedTuple):
    launch: Launch
    cause: str = ""
    """What the result depends on, if it moves."""
    macros: tuple[str, ...] = ()
    garbage: int = 0
    optimises: bool = False
    is_slight: bool = False
    """Whether it only rounds otherwise, and so accounts for no error much larger than it shows."""

    def accounts_for(self, found: Difference, moved: Difference) -> bool:
        is_small = not self.is_slight or found.largest <= _ROOM * moved.largest
        return is_small and found.places <= _ROOM * moved.places


def variations(launch: Launch, signature: Signature) -> Iterator[Variation]:
    """Those that hold for any two devices."""
    yield Variation(launch, "memory that it never wrote", garbage=0x47)
    if tolerance := tolerance_of(signature, launch):
        jittered = _jittered(launch, signature, tolerance / 8)
        yield Variation(jittered, "how floats are rounded", tuple(_inexact(signature)), is_slight=True)
    yield Variation(launch, "the order of its work-items", _BACKWARDS)
    yield Variation(launch, "the optimiser, as when a variable is never set", optimises=True)


def in_groups_of_one(launch: Launch) -> Variation:
    single = launch._replace(local_size=(1,) * len(launch.global_size))
    return Variation(single, "the group size, which the driver chose")


def with_narrow_sizes(launch: Launch) -> Variation:
    return Variation(launch, "the width of `size_t`", _NARROW_SIZES)


def reconsider(
    signature: Signature,
    launch: Launch,
    expected: Memories,
    actual: Memories,
    opinions: Iterable[tuple[Variation, Memories]],
    doubt_of: Callable[[Difference], str | None] = lambda found: None,
) -> Verdict:
    """Blames the device only for what nothing else explains. `opinions` are read only if results differ."""
    found, doubts = differences(signature, launch, expected, actual), {}
    if not found:
        return Verdict(Outcome.MATCHES)
    for number, each in found.items():
        if is_reordered(signature, launch.arguments[number], expected, actual):
            doubts[number] = "atomics left the same values in another order"
        elif signature.rounds_floats and each.is_off_by_one:
            doubts[number] = "a few integers that it rounds from floats are off by one"
        elif signature.calls(*_SUB_GROUPS):
            doubts[number] = "its result may depend on the size of sub-groups"
        elif doubt := doubt_of(each):
            doubts[number] = doubt
    for variation, results in opinions:
        if not differences(signature, launch, results, actual):
            return Verdict(Outcome.MATCHES)
        for number, moved in differences(signature, launch, expected, results).items():
            if number in found and variation.accounts_for(found[number], moved):
                doubts.setdefault(number, f"its result depends on {variation.cause}")
    for number, each in found.items():
        if number not in doubts:
            return Verdict(Outcome.DIFFERS, f"`{signature.parameters[number].name}` {each.text}")
    return Verdict(Outcome.NOT_COMPARED, doubts[min(doubts)])


def _inexact(signature: Signature) -> Iterator[str]:
    for name in sorted(signature.builtins):
        prefix, _, exact = name.partition("_")
        if prefix in ("native", "half"):
            yield f"-U{name}"
            yield f"-D{name}" + _INEXACT.get(exact, f"(x)=({exact}(x) * 0x1.0004p0f)")


def _jittered(launch: Launch, signature: Signature, amount: float) -> Launch:
    """With floats that are a little off. Whole numbers stay, since every device computes those exactly."""
    memories, random = list(map(bytearray, launch.memories)), np.random.default_rng(0)
    for parameter, argument in zip(signature.parameters, launch.arguments, strict=True):
        if isinstance(argument, Image):
            values = np.frombuffer(memories[argument.memory], STORED_AS[argument.layout.data_type])
        elif isinstance(argument, Buffer) and parameter.content is not Content.INTEGERS:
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
