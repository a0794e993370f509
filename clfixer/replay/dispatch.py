"""A launch in Vulkan's terms, laid out as clvk does it (`cvk_command_kernel` in its src/queue.cpp)."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from clfixer.replay.images import Sampler
from clfixer.replay.launch import (
    Argument,
    Buffer,
    CannotRun,
    Image,
    Launch,
    Local,
    default_group_size,
    in_three_dimensions,
    whole_words,
)
from clfixer.replay.reflection import ClspvOp, Record, Reflection

MOST_GROUPS = 65535
"""What every Vulkan device allows in one dimension of one dispatch."""


class Refused(Exception):
    """clvk would refuse the launch."""


class Descriptor(Enum):
    """Vulkan's types of descriptor. An argument that takes one has the `ClspvOp` of the same name."""

    STORAGE_BUFFER = auto()
    UNIFORM_BUFFER = auto()
    SAMPLED_IMAGE = auto()
    STORAGE_IMAGE = auto()
    UNIFORM_TEXEL_BUFFER = auto()
    STORAGE_TEXEL_BUFFER = auto()
    SAMPLER = auto()


_DESCRIPTORS: dict[int, Descriptor] = {ClspvOp[each.name]: each for each in Descriptor}
_Kind = TypeVar("_Kind", Image, Sampler)


class Binding(NamedTuple):
    descriptor_set: int
    number: int
    kind: Descriptor
    resource: Buffer | Image | Sampler


class Step(NamedTuple):
    specialisation: dict[int, int]
    push_constants: bytes
    groups: tuple[int, ...]
    items_in_group: int


class Dispatch(NamedTuple):
    code: bytes
    kernel: str
    memories: list[bytes]
    """Those of the launch, then those that the driver would make."""
    bindings: list[Binding]
    steps: list[Step]


def with_group_size(launch: Launch, reflection: Reflection) -> Launch:
    """Where the application left the choice to the driver, both devices must make the same one."""
    if launch.local_size:
        return launch
    for record in reflection.of_kernels.get(launch.kernel, ()):
        if record.op == ClspvOp.REQUIRED_GROUP_SIZE:
            return launch._replace(local_size=record.numbers[: len(launch.global_size)])
    return launch._replace(local_size=default_group_size(launch.global_size))


def plan(launch: Launch, reflection: Reflection) -> Dispatch:
    if launch.kernel not in reflection.of_kernels:
        raise Refused(f"the module has no kernel `{launch.kernel}`")
    records = reflection.of_kernels[launch.kernel]
    memories, bindings = list(launch.memories), []
    # Buffers that the driver fills itself, by set, binding and kind.
    blocks = defaultdict[tuple[int, int, Descriptor], bytearray](bytearray)
    storage, uniform = Descriptor.STORAGE_BUFFER, Descriptor.UNIFORM_BUFFER
    for op, numbers, text in records:
        match op:
            case ClspvOp.STORAGE_BUFFER | ClspvOp.UNIFORM_BUFFER:
                buffer = _argument(launch, numbers[0])
                if not isinstance(buffer, Buffer):
                    raise CannotRun(f"argument {numbers[0]} is a null pointer, which clvk does not take")
                bindings.append(Binding(numbers[1], numbers[2], _DESCRIPTORS[op], buffer))
            case ClspvOp.SAMPLER:
                sampler = _argument_of(Sampler, launch, numbers[0])
                # Vulkan reads 3-D images only at normalised coordinates. Such a kernel scales them itself.
                if any(
                    (each.op, *each.numbers[:1]) == (ClspvOp.SAMPLER_MASK, numbers[0]) for each in records
                ):
                    sampler = sampler._replace(normalized=True)
                bindings.append(Binding(numbers[1], numbers[2], Descriptor.SAMPLER, sampler))
            case ClspvOp.LITERAL_SAMPLER:
                sampler = Sampler.of_literal(numbers[2])
                bindings.append(Binding(numbers[0], numbers[1], Descriptor.SAMPLER, sampler))
            case _ if op in _DESCRIPTORS:
                image = _argument_of(Image, launch, numbers[0])
                bindings.append(Binding(numbers[1], numbers[2], _DESCRIPTORS[op], image))
            case ClspvOp.VALUE_IN_STORAGE_BUFFER | ClspvOp.VALUE_IN_UNIFORM_BUFFER:
                kind = uniform if op == ClspvOp.VALUE_IN_UNIFORM_BUFFER else storage
                block = blocks[numbers[1], numbers[2], kind]
                _put(block, numbers[3], _value(launch, numbers[0], numbers[4]))
            case ClspvOp.CONSTANTS:
                blocks[numbers[0], numbers[1], storage] = bytearray.fromhex(text)
            case ClspvOp.PRINTF_BUFFER:
                blocks[numbers[0], numbers[1], storage] = bytearray(numbers[2])
            case _ if op not in set(ClspvOp):
                raise CannotRun(f"it needs instruction {op} of clspv's reflection, which replay lacks")
    for place, data in blocks.items():
        bindings.append(Binding(*place, Buffer(len(memories), 0, len(data))))
        memories.append(bytes(data))
    return Dispatch(reflection.code, launch.kernel, memories, bindings, list(_steps(launch, records)))


def _steps(launch: Launch, records: list[Record]) -> Iterator[Step]:
    """One for each region: a range may have more groups than one dispatch takes, or a smaller last one."""
    extents, group = in_three_dimensions(launch.global_size, 1), in_three_dimensions(launch.local_size, 1)
    offset = in_three_dimensions(launch.global_offset, 0)
    size_ids = next((each.numbers for each in records if each.op == ClspvOp.GROUP_SIZE_IDS), (0, 1, 2))
    for region in product(*map(_group_ranges, extents, group)):
        firsts, counts, sizes = zip(*region, strict=True)
        ranges: dict[int, Sequence[int]] = {
            ClspvOp.GLOBAL_OFFSET: offset,
            ClspvOp.ENQUEUED_GROUP_SIZE: group,
            ClspvOp.GLOBAL_SIZE: extents,
            ClspvOp.REGION_OFFSET: [offset[axis] + firsts[axis] * group[axis] for axis in range(3)],
            ClspvOp.GROUP_COUNT: [-(-extents[axis] // group[axis]) for axis in range(3)],
            ClspvOp.REGION_GROUP_OFFSET: firsts,
        }
        specialisation, pushed = {}, bytearray()
        for op, numbers, _ in records:
            match op:
                case ClspvOp.VALUE_IN_PUSH_CONSTANTS:
                    _put(pushed, numbers[1], _value(launch, numbers[0], numbers[2]))
                case ClspvOp.CHANNEL_ORDER | ClspvOp.CHANNEL_DATA_TYPE:
                    layout = _argument_of(Image, launch, numbers[0]).layout
                    answer = layout.order if op == ClspvOp.CHANNEL_ORDER else layout.data_type
                    _put(pushed, numbers[1], struct.pack("I", answer))
                case ClspvOp.SAMPLER_MASK:
                    # clspv also gives one to each image whose format the kernel asks for. clvk skips those.
                    if isinstance(sampler := _argument(launch, numbers[0]), Sampler):
                        _put(pushed, numbers[1], struct.pack("I", sampler.literal))
                case ClspvOp.LOCAL_ARRAY:
                    local = _argument(launch, numbers[0])
                    if not isinstance(local, Local):
                        raise Refused(f"argument {numbers[0]} is not a size of local memory")
                    specialisation[numbers[1]] = max(1, whole_words(local.size) // numbers[2])
                case ClspvOp.GLOBAL_OFFSET_IDS:
                    specialisation.update(zip(numbers, offset, strict=True))
                case ClspvOp.DIMENSIONS_ID:
                    specialisation[numbers[0]] = len(launch.global_size)
                case _ if op in ranges:
                    _put(pushed, numbers[0], struct.pack("3I", *ranges[op]))
        specialisation.update(zip(size_ids, sizes, strict=True))
        yield Step(specialisation, bytes(pushed), counts, prod(sizes))


def _argument(launch: Launch, ordinal: int) -> Argument:
    if ordinal >= len(launch.arguments):
        raise Refused(f"argument {ordinal} is not set")
    return launch.arguments[ordinal]


def _argument_of(kind: type[_Kind], launch: Launch, ordinal: int) -> _Kind:
    argument = _argument(launch, ordinal)
    if not isinstance(argument, kind):
        raise Refused(f"argument {ordinal} is not the {kind.__name__.lower()} that the module takes")
    return argument


def _value(launch: Launch, ordinal: int, size: int) -> bytes:
    value = _argument(launch, ordinal)
    # The host passes a vector of three as one of four, and the hook pads a value to whole words.
    if not isinstance(value, bytes) or size not in (len(value), len(value) * 3 / 4, whole_words(len(value))):
        raise Refused(f"the module takes {size} bytes as argument {ordinal}, which is not what the host sets")
    return value[:size].ljust(size, b"\0")


def _group_ranges(extent: int, group: int) -> Iterator[tuple[int, int, int]]:
    """The first group, the number of groups and their size, for each part of one dimension."""
    whole, rest = divmod(extent, group)
    for first in range(0, whole, MOST_GROUPS):
        yield first, min(MOST_GROUPS, whole - first), group
    if rest:
        yield whole, 1, rest


def _put(block: bytearray, offset: int, data: bytes) -> None:
    block.extend(bytes(max(0, whole_words(offset + len(data)) - len(block))))
    block[offset : offset + len(data)] = data
