"""The constants of `clGetDeviceInfo`, so that the server needs no OpenCL binding."""

import sys
from enum import IntEnum

DEVICE_TYPES = {"gpu": 1 << 2, "cpu": 1 << 1, "accelerator": 1 << 3}


class Query(IntEnum):
    TYPE = 0x1000
    MAX_WORK_GROUP_SIZE = 0x1004
    MAX_WORK_ITEM_SIZES = 0x1005
    PREFERRED_VECTOR_WIDTH_DOUBLE = 0x100B
    ADDRESS_BITS = 0x100D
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
