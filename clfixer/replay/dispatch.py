"""A launch in Vulkan's terms, laid out as clvk does it (`cvk_command_kernel` in its src/queue.cpp)."""

import struct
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
    layout = _Layout(launch)
    for record in (*reflection.of_kernels[launch.kernel], *reflection.of_module):
        layout.add(record)
    memories, bindings = list(launch.memories), layout.bindings
    for place, data in layout.blocks.items():
        bindings.append(Binding(*place, Buffer(len(memories), 0, len(data))))
        memories.append(bytes(data))
    return Dispatch(reflection.code, launch.kernel, memories, bindings, list(layout.steps()))


class _Layout:
    def __init__(self, launch: Launch) -> None:
        self.bindings: list[Binding] = []
        self.blocks: dict[tuple[int, int, bool], bytearray] = {}
        """Buffers that the driver fills itself, by set, binding and whether they are uniform."""
        self._launch = launch
        self._specialisation: dict[int, int] = {}
        self._group_size_ids: tuple[int, ...] = (0, 1, 2)
        self._pushed = bytearray()
        self._range_offsets: dict[int, int] = {}
        self._offset = in_three_dimensions(launch.global_offset, 0)

    def add(self, record: Record) -> None:
        op, numbers, text = record
        match op:
            case ClspvOp.STORAGE_BUFFER | ClspvOp.UNIFORM_BUFFER:
                buffer = self._argument(numbers[0])
                if not isinstance(buffer, Buffer):
                    raise CannotRun(f"argument {numbers[0]} is a null pointer, which clvk does not take")
                self.bindings.append(Binding(numbers[1], numbers[2], op == ClspvOp.UNIFORM_BUFFER, buffer))
            case ClspvOp.VALUE_IN_STORAGE_BUFFER | ClspvOp.VALUE_IN_UNIFORM_BUFFER:
                place = numbers[1], numbers[2], op == ClspvOp.VALUE_IN_UNIFORM_BUFFER
                block = self.blocks.setdefault(place, bytearray())
                _put(block, numbers[3], self._value(numbers[0], numbers[4]))
            case ClspvOp.VALUE_IN_PUSH_CONSTANTS:
                _put(self._pushed, numbers[1], self._value(numbers[0], numbers[2]))
            case ClspvOp.LOCAL_ARRAY:
                local = self._argument(numbers[0])
                if not isinstance(local, Local):
                    raise Refused(f"argument {numbers[0]} is not a size of local memory")
                self._specialisation[numbers[1]] = max(1, whole_words(local.size) // numbers[2])
            case ClspvOp.GROUP_SIZE_IDS:
                self._group_size_ids = numbers
            case ClspvOp.GLOBAL_OFFSET_IDS:
                self._specialisation.update(zip(numbers, self._offset, strict=True))
            case ClspvOp.DIMENSIONS_ID:
                self._specialisation[numbers[0]] = len(self._launch.global_size)
            case _ if ClspvOp.GLOBAL_OFFSET <= op <= ClspvOp.REGION_GROUP_OFFSET:
                self._range_offsets[op] = numbers[0]
            case ClspvOp.CONSTANTS:
                self.blocks[numbers[0], numbers[1], False] = bytearray.fromhex(text)
            case ClspvOp.PRINTF_BUFFER:
                self.blocks[numbers[0], numbers[1], False] = bytearray(numbers[2])
            case ClspvOp.SAMPLED_IMAGE | ClspvOp.STORAGE_IMAGE | ClspvOp.SAMPLER:
                raise CannotRun("it takes an image or a sampler")
            case ClspvOp.REQUIRED_GROUP_SIZE | ClspvOp.LITERAL_SAMPLER:
                pass
            case _:
                raise CannotRun(f"it needs instruction {op} of clspv's reflection, which replay lacks")

    def steps(self) -> Iterator[Step]:
        extents = in_three_dimensions(self._launch.global_size, 1)
        group = in_three_dimensions(self._launch.local_size, 1)
        for region in product(*map(_group_ranges, extents, group)):
            firsts, counts, sizes = zip(*region, strict=True)
            values: dict[int, Sequence[int]] = {
                ClspvOp.GLOBAL_OFFSET: self._offset,
                ClspvOp.ENQUEUED_GROUP_SIZE: group,
                ClspvOp.GLOBAL_SIZE: extents,
                ClspvOp.REGION_OFFSET: [self._offset[axis] + firsts[axis] * group[axis] for axis in range(3)],
                ClspvOp.GROUP_COUNT: [-(-extents[axis] // group[axis]) for axis in range(3)],
                ClspvOp.REGION_GROUP_OFFSET: firsts,
            }
            for op, place in self._range_offsets.items():
                _put(self._pushed, place, struct.pack("3I", *values[op]))
            specialisation = self._specialisation | dict(zip(self._group_size_ids, sizes, strict=True))
            yield Step(specialisation, bytes(self._pushed), counts, prod(sizes))

    def _argument(self, ordinal: int) -> Argument:
        if ordinal >= len(self._launch.arguments):
            raise Refused(f"argument {ordinal} is not set")
        return self._launch.arguments[ordinal]

    def _value(self, ordinal: int, size: int) -> bytes:
        value = self._argument(ordinal)
        # The host passes a vector of three as one of four.
        if not isinstance(value, bytes) or len(value) not in (size, size * 4 / 3):
            raise Refused(
                f"the module takes {size} bytes as argument {ordinal}, which is not what the host sets"
            )
        return value[:size]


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
