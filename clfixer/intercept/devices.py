"""Derives a target from what a device reports, for runs that name no target."""

import struct
import sys
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from clfixer.intercept.wire import Request
from clfixer.targets import Target, load_target
from clfixer.targets.implied import with_implied

CLVK_VERSION = "CLVK on Vulkan"
NAME_VERSION = struct.Struct("I63sx")
"""The layout of `cl_name_version`."""
DEVICE_TYPES = {"gpu": 1 << 2, "cpu": 1 << 1, "accelerator": 1 << 3}


class Query(IntEnum):
    """The constants of `clGetDeviceInfo`, so that the server needs no OpenCL binding."""

    TYPE = 0x1000
    MAX_WORK_GROUP_SIZE = 0x1004
    MAX_WORK_ITEM_SIZES = 0x1005
    PREFERRED_VECTOR_WIDTH_DOUBLE = 0x100B
    ADDRESS_BITS = 0x100D
    MAX_READ_IMAGE_ARGS = 0x100E
    MAX_WRITE_IMAGE_ARGS = 0x100F
    MAX_PARAMETER_SIZE = 0x1017
    MAX_CONSTANT_BUFFER_SIZE = 0x1020
    MAX_CONSTANT_ARGS = 0x1021
    LOCAL_MEM_TYPE = 0x1022
    LOCAL_MEM_SIZE = 0x1023
    NAME = 0x102B
    VENDOR = 0x102C
    DRIVER_VERSION = 0x102D
    PROFILE = 0x102E
    VERSION = 0x102F
    EXTENSIONS = 0x1030
    DOUBLE_FP_CONFIG = 0x1032
    HALF_FP_CONFIG = 0x1033
    PREFERRED_VECTOR_WIDTH_HALF = 0x1034
    NATIVE_VECTOR_WIDTH_DOUBLE = 0x103B
    NATIVE_VECTOR_WIDTH_HALF = 0x103C
    EXTENSIONS_WITH_VERSION = 0x1060
    OPENCL_C_FEATURES = 0x106F

    @property
    def packed(self) -> bytes:
        return self.to_bytes(4, sys.byteorder)


LIMITS = {
    Query.MAX_WORK_GROUP_SIZE: ("N", "work_group_size"),
    Query.LOCAL_MEM_SIZE: ("Q", "local_memory_bytes"),
    Query.MAX_CONSTANT_BUFFER_SIZE: ("Q", "constant_buffer_bytes"),
    Query.MAX_CONSTANT_ARGS: ("I", "constant_arguments"),
    Query.MAX_PARAMETER_SIZE: ("N", "parameter_bytes"),
    Query.MAX_READ_IMAGE_ARGS: ("I", "read_image_arguments"),
    Query.MAX_WRITE_IMAGE_ARGS: ("I", "write_image_arguments"),
}
"""Each limit's format for `struct`, and its field in `Target`."""


class Device(NamedTuple):
    """Each field holds the answer to the `Query` of that name."""

    name: str
    vendor: str
    version: str
    driver_version: str
    profile: str
    extensions: str
    address_bits: int
    local_mem_size: int
    max_work_group_size: int
    max_constant_buffer_size: int
    max_constant_args: int
    max_parameter_size: int
    max_read_image_args: int = 0
    max_write_image_args: int = 0
    opencl_c_features: tuple[str, ...] = ()

    @property
    def is_clvk(self) -> bool:
        return CLVK_VERSION in self.version


DEVICE_QUERIES = [("device-query", Query[field.upper()].packed) for field in Device._fields]


def read_devices(request: Request) -> list[Device]:
    values, count = request["device-info"], len(Device._fields)
    return [_device(*values[start : start + count]) for start in range(0, len(values), count)]


@cache
def _device(*values: bytes) -> Device:
    return Device._make(map(_decoded, Device.__annotations__.values(), values))


def _decoded(kind: object, value: bytes) -> int | str | tuple[str, ...]:
    """A query that the device does not know has an empty value."""
    if kind is int:
        return int.from_bytes(value, sys.byteorder)
    if kind is str:
        return _text(value)
    whole = value[: len(value) - len(value) % NAME_VERSION.size]
    return tuple(_text(name) for _, name in NAME_VERSION.iter_unpack(whole))


def _text(value: bytes) -> str:
    return value.partition(b"\0")[0].strip().decode(errors="replace")


@cache
def target_for(device: Device, gaps: frozenset[str]) -> Target:
    """`gaps` are the capabilities that probing found missing."""
    extensions = tuple(sorted(device.extensions.split()))
    if device.is_clvk:
        has_int64 = "__opencl_c_int64" in device.opencl_c_features
    else:
        has_int64 = device.profile != "EMBEDDED_PROFILE" or "cles_khr_int64" in extensions
    facts: dict[str, Any] = {
        "int8": True,
        "int16": True,
        "variable_pointers": True,
        "image_writes": True,
        "int64": has_int64,
        "fp16": "cl_khr_fp16" in extensions,
        "fp64": "cl_khr_fp64" in extensions,
        **dict.fromkeys(gaps, False),
        "size_t_bits": device.address_bits,
    }
    base = _base(device, facts["int8"])
    same_memory = base.local_memory_bytes == device.local_mem_size
    limits = {field: getattr(device, query.name.lower()) for query, (_, field) in LIMITS.items()}
    # A device without images reports no image arguments, which a target cannot state.
    facts |= {field: limit for field, limit in limits.items() if limit}
    target = base._replace(
        name=device.name,
        local_memory_enforced=not device.is_clvk,
        local_memory_remedy=base.local_memory_remedy if same_memory else "",
        work_item_sizes=base.work_item_sizes if device.is_clvk else (device.max_work_group_size,) * 3,
        extensions=extensions,
        opencl_c_features=tuple(sorted(device.opencl_c_features)),
        parse_options=(),
    )
    return with_implied(target._replace(**facts))


def _base(device: Device, has_int8: bool) -> Target:
    """The built-in target that supplies what no query tells, such as the number of buffers."""
    if not device.name.startswith("V3D"):
        return load_target("clvk") if device.is_clvk else Target("")
    if not device.is_clvk:
        return load_target("rusticl-v3d")
    return load_target("clvk-v3d-pi5" if has_int8 else "clvk-v3d")
