"""A kernel launch with all of its inputs, in a form that both devices and the recorder share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from clfixer.replay.images import ImageLayout, Sampler

Memories = tuple[bytes, ...]
_DEFAULT_GROUP = 64


class Buffer(NamedTuple):
    memory: int
    """An index into `Launch.memories`. Arguments that overlap share one."""
    offset: int
    size: int

    def contents(self, memories: Memories) -> bytes:
        return memories[self.memory][self.offset : self.offset + self.size]


class Image(NamedTuple):
    memory: int
    """It is the image's alone: OpenCL leaves it undefined to write an image while using its buffer."""
    layout: ImageLayout

    def contents(self, memories: Memories) -> bytes:
        return memories[self.memory]


class Local(NamedTuple):
    size: int


Argument = Buffer | Image | Sampler | Local | bytes
"""Bytes are passed by value. A null pointer is zero bytes of a pointer's size, as `clSetKernelArg` has it."""


class Launch(NamedTuple):
    kernel: str
    arguments: tuple[Argument, ...]
    memories: Memories
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    global_offset: tuple[int, ...] | None = None


class Region(NamedTuple):
    """A buffer or an image as the application has it."""

    parent: int
    """Equal for a buffer and its sub-buffers."""
    offset: int
    data: bytes
    layout: ImageLayout | None = None
    """Of an image."""


Given = Region | Sampler | Local | bytes


class Build(NamedTuple):
    """What an OpenCL driver needs to build a program."""

    folder: Path
    source: bytes
    options: str


class CannotRun(Exception):
    """Why a device gave no result."""


def share_memories(given: Sequence[Given]) -> tuple[tuple[Argument, ...], Memories]:
    """Arguments and memories in which regions overlap exactly as they did."""
    memories: list[bytearray] = []
    buffers: dict[Region, Buffer | Image] = {}
    parent, start = None, 0
    for region in sorted((each for each in given if isinstance(each, Region)), key=lambda each: each[:2]):
        if region.parent != parent or region.offset >= start + len(memories[-1]):
            parent, start = region.parent, region.offset
            memories.append(bytearray())
        buffer = Buffer(len(memories) - 1, region.offset - start, len(region.data))
        buffers[region] = Image(buffer.memory, region.layout) if region.layout else buffer
        memories[-1][buffer.offset : buffer.offset + buffer.size] = region.data
    arguments = (buffers[each] if isinstance(each, Region) else each for each in given)
    return tuple(arguments), tuple(map(bytes, memories))


def default_group_size(global_size: Iterable[int]) -> tuple[int, ...]:
    """One that divides the range, and that every device takes."""
    sizes, room = [], _DEFAULT_GROUP
    for extent in global_size:
        sizes.append(next(size for size in range(room, 0, -1) if extent % size == 0))
        room //= sizes[-1]
    return tuple(sizes)


def in_three_dimensions(values: Iterable[int] | None, filler: int) -> tuple[int, ...]:
    return (*(values or ()), filler, filler, filler)[:3]


def whole_words(size: int) -> int:
    return size + -size % 4
