"""Reads the launches that the shim's recording.c sends."""

import os
import struct
from array import array
from typing import NamedTuple

from clfixer.intercept.wire import Request
from clfixer.replay.images import ADDRESSING_MODES, FILTERS, DataType, ImageLayout, ImageType, Order, Sampler
from clfixer.replay.launch import Given, Launch, Local, Region, share_memories

_ADDRESS_NONE, _FILTER_NEAREST = 0x1130, 0x1140


class Memory(NamedTuple):
    """`struct memory` in the shim's captured.h."""

    handle: int
    parent: int
    offset: int
    size: int
    image_type: int
    order: int
    data_type: int
    width: int
    height: int
    depth: int

    @classmethod
    def unpack(cls, data: bytes) -> "Memory":
        return cls(*array("Q", data))

    @property
    def layout(self) -> ImageLayout | None:
        """Raises ValueError for an image that replay does not know."""
        if not self.image_type:
            return None
        layout = ImageLayout(
            ImageType(self.image_type), Order(self.order), DataType(self.data_type), self[-3:]
        )
        if layout.size != self.size:
            raise ValueError
        return layout


def kernel_of(request: Request) -> str:
    return os.fsdecode(request["kernel"][0].rstrip(b"\0"))


def memories_of(request: Request) -> dict[bytes, Memory]:
    """Each once, by its bytes, in the order in which the shim is asked to read them."""
    return {each[1:]: Memory.unpack(each[1:]) for each in request["argument"] if each[:1] == b"m"}


def shared_arguments(request: Request) -> frozenset[int]:
    """Those whose counts of launches moved between the start and the launch, or between that and the end."""
    counts = zip(*(array("I", each) for each in request["uses"]), strict=True)
    return frozenset(number for number, each in enumerate(counts) if each[::2] != each[1::2])


def has_unknown_images(request: Request) -> bool:
    try:
        for memory in memories_of(request).values():
            _ = memory.layout
    except ValueError:
        return True
    return False


def launch_of(request: Request, field: str = "contents") -> Launch:
    """With the memories from before it or, from the field `results`, after it."""
    contents = dict(zip(memories_of(request), request[field], strict=True))

    def argument(tag: bytes, data: bytes) -> Given:
        if tag == b"m":
            memory = Memory.unpack(data)
            return Region(memory.parent, memory.offset, contents[data], memory.layout)
        if tag == b"s":
            normalized, addressing, filter = struct.unpack("3I", data)
            names = ADDRESSING_MODES[addressing - _ADDRESS_NONE], FILTERS[filter - _FILTER_NEAREST]
            return Sampler(bool(normalized), *names)
        return Local(*array("Q", data)) if tag == b"l" else data

    global_size, local_size, offset = (
        tuple(array("L", request[name][0])) for name in ("global-size", "local-size", "global-offset")
    )
    given = [argument(each[:1], each[1:]) for each in request["argument"]]
    return Launch(kernel_of(request), *share_memories(given), global_size, local_size or None, offset or None)
