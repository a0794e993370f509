"""Describes images and samplers, with the names and numbers that OpenCL gives them."""

from enum import IntEnum
from math import prod
from typing import NamedTuple

ImageType = IntEnum(
    "ImageType", "IMAGE2D IMAGE3D IMAGE2D_ARRAY IMAGE1D IMAGE1D_ARRAY IMAGE1D_BUFFER", start=0x10F1
)
Order = IntEnum(
    "Order",
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL "
    "sRGB sRGBx sRGBA sBGRA ABGR",
    start=0x10B0,
)
DataType = IntEnum(
    "DataType",
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 "
    "SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT "
    "UNORM_INT24 UNORM_INT_101010_2",
    start=0x10D0,
)

STORED_AS = {
    DataType.SNORM_INT8: "i1",
    DataType.SNORM_INT16: "i2",
    DataType.UNORM_INT8: "u1",
    DataType.UNORM_INT16: "u2",
    DataType.UNORM_SHORT_565: "u2",
    DataType.UNORM_SHORT_555: "u2",
    DataType.UNORM_INT_101010: "u4",
    DataType.SIGNED_INT8: "i1",
    DataType.SIGNED_INT16: "i2",
    DataType.SIGNED_INT32: "i4",
    DataType.UNSIGNED_INT8: "u1",
    DataType.UNSIGNED_INT16: "u2",
    DataType.UNSIGNED_INT32: "u4",
    DataType.HALF_FLOAT: "f2",
    DataType.FLOAT: "f4",
    DataType.UNORM_INT24: "u4",
    DataType.UNORM_INT_101010_2: "u4",
}
"""NumPy's code for a channel, or for a whole pixel if that is packed. The digit is its size."""
PACKED = {
    DataType.UNORM_SHORT_565: (5, 6, 5),
    DataType.UNORM_SHORT_555: (5, 5, 5),
    DataType.UNORM_INT_101010: (10, 10, 10),
    DataType.UNORM_INT_101010_2: (10, 10, 10, 2),
}
"""The bits of each channel. The last is in the lowest bits."""

ADDRESSING_MODES = ("NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT")
FILTERS = ("NEAREST", "LINEAR")
"""Both are in the order of their numbers, for the host and in OpenCL C alike."""

_DIMENSIONS = {ImageType.IMAGE1D: 1, ImageType.IMAGE1D_BUFFER: 1, ImageType.IMAGE1D_ARRAY: 2}
_DIMENSIONS |= {ImageType.IMAGE2D: 2, ImageType.IMAGE2D_ARRAY: 3, ImageType.IMAGE3D: 3}


class ImageLayout(NamedTuple):
    """Its pixels lie one after another, with no gaps between rows or slices."""

    type: ImageType
    order: Order
    data_type: DataType
    region: tuple[int, ...]
    """Three numbers, as for `clEnqueueReadImage`: the layers of an array follow its own dimensions."""

    @classmethod
    def named(cls, type: str, order: str, data_type: str, region: tuple[int, ...]) -> "ImageLayout":
        try:
            layout = cls(ImageType[type], Order[order], DataType[data_type], region)
        except KeyError as name:
            raise ValueError(f"OpenCL has no image type, channel order or data type {name}") from None
        if len(region) != 3 or prod(region[layout.dimensions :]) != 1:
            raise ValueError(f"{list(region)} is not the size of an {type}")
        return layout

    @property
    def dimensions(self) -> int:
        return _DIMENSIONS[self.type]

    @property
    def is_array(self) -> bool:
        return self.type in (ImageType.IMAGE1D_ARRAY, ImageType.IMAGE2D_ARRAY)

    @property
    def is_normalised(self) -> bool:
        return "NORM" in self.data_type.name

    @property
    def channels(self) -> str:
        """A letter for each, in the order of memory."""
        if self.data_type in PACKED:
            return "RGBA"[: len(PACKED[self.data_type])]
        if self.order in (Order.INTENSITY, Order.LUMINANCE, Order.DEPTH, Order.DEPTH_STENCIL):
            return self.order.name[0]
        return self.order.name.removeprefix("s")

    @property
    def pixel_size(self) -> int:
        return int(STORED_AS[self.data_type][1]) * (1 if self.data_type in PACKED else len(self.channels))

    @property
    def size(self) -> int:
        return self.pixel_size * prod(self.region)

    @property
    def format_name(self) -> str:
        return f"CL_{self.order.name} with CL_{self.data_type.name}"


class Sampler(NamedTuple):
    normalized: bool = False
    addressing: str = "CLAMP_TO_EDGE"
    filter: str = "NEAREST"

    @classmethod
    def of_literal(cls, bits: int) -> "Sampler":
        """From the value of `CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_...` in OpenCL C."""
        mode = bits >> 1 & 7
        addressing = ADDRESSING_MODES[mode if mode < len(ADDRESSING_MODES) else 0]
        return cls(bool(bits & 1), addressing, FILTERS[bits >> 5 & 1])

    @property
    def literal(self) -> int:
        """Raises ValueError if a field is not one of OpenCL's names."""
        if self.addressing not in ADDRESSING_MODES or self.filter not in FILTERS:
            raise ValueError(f"OpenCL has no sampler with {self.addressing!r} and {self.filter!r}")
        return (
            self.normalized | ADDRESSING_MODES.index(self.addressing) << 1 | 16 << FILTERS.index(self.filter)
        )
