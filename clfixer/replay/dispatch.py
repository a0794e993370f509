"""A launch in Vulkan's terms, laid out as clvk does it (`cvk_command_kernel` in its src/queue.cpp)."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from clfixer.replay.launch import Argument, Buffer, CannotRun, Launch, Local, in_three_dimensions, whole_words
from clfixer.replay.reflection import ClspvOp, Record, Reflection

MOST_GROUPS = 65535
"""What every Vulkan device allows in one dimension of one dispatch."""
_DEFAULT_GROUP = 64


class Refused(Exception):
    """clvk would refuse the launch."""


class Binding(NamedTuple):
    descriptor_set: int
    number: int
    is_uniform: bool
    buffer: Buffer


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
    sizes, room = [], _DEFAULT_GROUP
    for extent in launch.global_size:
        sizes.append(next(size for size in range(room, 0, -1) if extent % size == 0))
        room //= sizes[-1]
    return launch._replace(local_size=tuple(sizes))


def plan(launch: Launch, reflection: Reflection) -> Dispatch:
    if launch.kernel not in reflection.of_kernels:
        raise Refused(f"the module has no kernel `{launch.kernel}`")
    records = reflection.of_kernels[launch.kernel]
    memories, bindings = list(launch.memories), []
    # Buffers that the driver fills itself, by set, binding and whether they are uniform.
    blocks = defaultdict[tuple[int, int, bool], bytearray](bytearray)
    for op, numbers, text in records:
        match op:
            case ClspvOp.STORAGE_BUFFER | ClspvOp.UNIFORM_BUFFER:
                buffer = _argument(launch, numbers[0])
                if not isinstance(buffer, Buffer):
                    raise CannotRun(f"argument {numbers[0]} is a null pointer, which clvk does not take")
                bindings.append(Binding(numbers[1], numbers[2], op == ClspvOp.UNIFORM_BUFFER, buffer))
            case ClspvOp.VALUE_IN_STORAGE_BUFFER | ClspvOp.VALUE_IN_UNIFORM_BUFFER:
                block = blocks[numbers[1], numbers[2], op == ClspvOp.VALUE_IN_UNIFORM_BUFFER]
                _put(block, numbers[3], _value(launch, numbers[0], numbers[4]))
            case ClspvOp.CONSTANTS:
                blocks[numbers[0], numbers[1], False] = bytearray.fromhex(text)
            case ClspvOp.PRINTF_BUFFER:
                blocks[numbers[0], numbers[1], False] = bytearray(numbers[2])
            case ClspvOp.SAMPLED_IMAGE | ClspvOp.STORAGE_IMAGE | ClspvOp.SAMPLER:
                raise CannotRun("it takes an image or a sampler")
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
