"""Runs the reference on an OpenCL device, in a child process because a driver may crash."""

import os
from functools import lru_cache
from typing import Any

import pyopencl as cl

from clfixer.replay.launch import Buffer, Build, CannotRun, Launch, Local

_MARGIN = 4096
"""Real kernels read a little beyond their buffers. Here they find zeros, as on the Vulkan device."""


class Device:
    def __init__(self, platform: int) -> None:
        self._device = cl.get_platforms()[platform].get_devices()[0]
        self._context = cl.Context([self._device])
        self._queue = cl.CommandQueue(self._context)
        self.build = lru_cache(maxsize=4)(self._build_anew)

    def run(self, build: Build, launch: Launch) -> list[bytes]:
        """The memories afterwards."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        padded = [bytearray(bytes(_MARGIN) + data + bytes(_MARGIN)) for data in launch.memories]
        memories = [cl.Buffer(self._context, flags, hostbuf=data) for data in padded]
        kernel = cl.Kernel(self.build(build), launch.kernel)
        values = []  # A kernel does not keep its sub-buffers alive.
        for ordinal, each in enumerate(launch.arguments):
            value: Any = cl.LocalMemory(each.size) if isinstance(each, Local) else each
            if isinstance(each, Buffer):
                value = memories[each.memory].get_sub_region(_MARGIN + each.offset, each.size)
            kernel.set_arg(ordinal, value)
            values.append(value)
        cl.enqueue_nd_range_kernel(
            self._queue, kernel, launch.global_size, launch.local_size, launch.global_offset
        )
        for data, memory in zip(padded, memories, strict=True):
            cl.enqueue_copy(self._queue, data, memory)
        if any(any(data[:_MARGIN]) or any(data[-_MARGIN:]) for data in padded):
            raise CannotRun("it writes outside a buffer")
        return [bytes(data[_MARGIN:-_MARGIN]) for data in padded]

    def _build_anew(self, build: Build) -> Any:
        os.chdir(build.folder)
        # pyopencl.Program would add a cache, its own include folder and options from the environment.
        program: Any = cl._cl._Program(self._context, build.source)
        try:
            program._build(build.options.encode(), [self._device])
        except cl.Error as error:
            log = program.get_build_info(self._device, cl.program_build_info.LOG).splitlines()
            reason = next((line for line in log if "error" in line), error)
            raise CannotRun(f"it does not build: {reason}") from None
        return program
