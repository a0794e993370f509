"""A kernel launch with all of its inputs, in a form that both devices and the recorder share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Buffer(NamedTuple):
    memory: int
    """An index into `Launch.memories`. Arguments that overlap share one."""
    offset: int
    size: int


class Local(NamedTuple):
    size: int


Argument = Buffer | Local | bytes
"""Bytes are passed by value. A null pointer is zero bytes of a pointer's size, as `clSetKernelArg` has it."""
Memories = tuple[bytes, ...]


class Launch(NamedTuple):
    kernel: str
    arguments: tuple[Argument, ...]
    memories: Memories
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    global_offset: tuple[int, ...] | None = None


class Region(NamedTuple):
    """A buffer argument as the application has it."""

    parent: int
    """Equal for a buffer and its sub-buffers."""
    offset: int
    data: bytes


class Build(NamedTuple):
    """What an OpenCL driver needs to build a program."""

    folder: Path
    source: bytes
    options: str


class CannotRun(Exception):
    """Why a device gave no result."""


def share_memories(given: Sequence[Region | Local | bytes]) -> tuple[tuple[Argument, ...], Memories]:
    """Arguments and memories in which regions overlap exactly as they did."""
    memories: list[bytearray] = []
    buffers: dict[Region, Buffer] = {}
    parent, start = None, 0
    for region in sorted(each for each in given if isinstance(each, Region)):
        if region.parent != parent or region.offset >= start + len(memories[-1]):
            parent, start = region.parent, region.offset
            memories.append(bytearray())
        buffers[region] = buffer = Buffer(len(memories) - 1, region.offset - start, len(region.data))
        memories[-1][buffer.offset : buffer.offset + buffer.size] = region.data
    arguments = (buffers[each] if isinstance(each, Region) else each for each in given)
    return tuple(arguments), tuple(map(bytes, memories))


def in_three_dimensions(values: Iterable[int] | None, filler: int) -> tuple[int, ...]:
    return (*(values or ()), filler, filler, filler)[:3]


def whole_words(size: int) -> int:
    return size + -size % 4
