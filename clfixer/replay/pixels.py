"""Takes pixels apart into channels, and converts them for a device that lacks their format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clfixer.replay.images import PACKED, STORED_AS, DataType, ImageLayout, Order

_READ_AS = {"I": "RGBA", "L": "RGB", "D": "R", "x": ""}
"""The components that a channel gives when it is read. A write stores the first."""


def unpack(layout: ImageLayout, data: bytes) -> NDArray[Any]:
    """A row for each pixel, with the number that is stored for each of `layout.channels`."""
    stored = np.frombuffer(data, STORED_AS[layout.data_type])
    if layout.data_type not in PACKED:
        return stored.reshape(-1, len(layout.channels))
    shifts, masks = _fields(layout)
    return np.asarray(stored[:, None] >> shifts & masks)


def as_rgba(layout: ImageLayout, data: bytes) -> tuple[ImageLayout, bytes]:
    """An image that reads the same, in a format that every device has."""
    values, data_type = unpack(layout, data), layout.data_type
    if data_type in PACKED:
        values, data_type = (values / _fields(layout)[1]).astype(np.float32), DataType.FLOAT
    rgba = np.zeros((len(values), 4), values.dtype)
    rgba[:, 3] = np.iinfo(values.dtype).max if "NORM" in data_type.name else 1
    for number, channel in enumerate(layout.channels):
        for component in _READ_AS.get(channel, channel):
            rgba[:, "RGBA".index(component)] = values[:, number]
    return layout._replace(order=Order.RGBA, data_type=data_type), rgba.tobytes()


def from_rgba(layout: ImageLayout, data: bytes) -> bytes:
    """Undoes `as_rgba`."""
    stored, is_packed = STORED_AS[layout.data_type], layout.data_type in PACKED
    components = ["RGBA".index(_READ_AS.get(channel, channel)[:1]) for channel in layout.channels]
    values = np.frombuffer(data, "f4" if is_packed else stored).reshape(-1, 4)[:, components]
    if is_packed:
        shifts, masks = _fields(layout)
        steps = np.rint(np.nan_to_num(values).clip(0, 1) * masks).astype(np.int64)
        values = (steps << shifts).sum(axis=1).astype(stored)
    return values.tobytes()


def _fields(layout: ImageLayout) -> tuple[NDArray[Any], NDArray[Any]]:
    """The shift and the mask of each channel of a packed pixel."""
    bits = np.array(PACKED[layout.data_type])
    return bits.sum() - bits.cumsum(), (1 << bits) - 1
