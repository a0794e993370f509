"""Runs the reference on an OpenCL device, in a child process because a driver may crash."""

import os
import re
import struct
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pyopencl as cl

from clfixer.replay.images import DataType, ImageLayout, ImageType, Sampler
from clfixer.replay.launch import Buffer, Build, CannotRun, Image, Launch, Local
from clfixer.replay.pixels import as_rgba, from_rgba

_BINDING: Any = cl._cl
"""What pyopencl builds on. Its own functions get arrays of images wrong."""

_MARGIN = 4096
"""Real kernels read a little beyond their buffers. Here they find zeros, as on the Vulkan device."""

_FOLDERS = re.compile(r"(?<=[ =])/\S*/")
"""The paths in a build log are temporary ones."""

_SCRIBBLER = b"""
kernel void scribble(volatile local uint *tile, uint count, uint garbage,
                     global uint *arrived, uint threads) {
    volatile uint own[8192];
    // Waiting for each other keeps one of the driver's threads from taking all groups.
    atomic_inc(arrived);
    for (uint tries = 0; atomic_or(arrived, 0) < threads && tries < 1 << 28; tries++);
    for (uint i = 0; i < count; i++) tile[i] = own[i % 8192] = garbage;
}"""
_MOST_SCRIBBLED = 128 << 10


class Device:
    def __init__(self, platform: int) -> None:
        self._device = cl.get_platforms()[platform].get_devices()[0]
        self._context = cl.Context([self._device])
        self._queue = cl.CommandQueue(self._context)
        self.build = lru_cache(maxsize=16)(self._build_anew)
        self._formats = cache(self._list_formats)

    def capabilities(self) -> list[str]:
        names: list[str] = self._device.extensions.split()
        with suppress(cl.Error, AttributeError):  # Features came with OpenCL 3.0.
            names += (feature.name for feature in self._device.opencl_c_features)
        return names

    def run(self, build: Build, launch: Launch, garbage: int = 0, keeps_formats: bool = False) -> list[bytes]:
        """The memories afterwards. Unless it `keeps_formats`, RGBA stands in for those not on offer."""
        layouts = {each.memory: each.layout for each in launch.arguments if isinstance(each, Image)}
        margin = bytes([garbage]) * _MARGIN
        memories = [
            self._image(layouts[number], data, keeps_formats)
            if number in layouts
            else self._buffer(margin + data + margin)
            for number, data in enumerate(launch.memories)
        ]
        kernel = cl.Kernel(self.build(build), launch.kernel)
        # Setting an argument does not keep it alive.
        values = [self._value(each, memories) for each in launch.arguments]
        for ordinal, value in enumerate(values):
            kernel.set_arg(ordinal, value)
        if garbage:
            self._scribble(build.folder, garbage)
        cl.enqueue_nd_range_kernel(
            self._queue, kernel, launch.global_size, launch.local_size, launch.global_offset
        )
        if garbage:
            self._scribble(build.folder, 0)
        return [
            self._pixels(memory, layouts[number]) if number in layouts else self._contents(memory, margin)
            for number, memory in enumerate(memories)
        ]

    def _value(self, argument: object, memories: list[Any]) -> Any:
        match argument:
            case Buffer(memory, offset, size):
                return memories[memory].get_sub_region(_MARGIN + offset, size)
            case Image(memory, _):
                return memories[memory]
            case Local(size):
                return cl.LocalMemory(size)
            case Sampler(normalized, addressing, filter):
                modes = getattr(cl.addressing_mode, addressing), getattr(cl.filter_mode, filter)
                return cl.Sampler(self._context, normalized, *modes)
        return argument

    def _buffer(self, data: bytes) -> Any:
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=data)

    def _contents(self, buffer: Any, margin: bytes) -> bytes:
        data = bytearray(buffer.size)
        cl.enqueue_copy(self._queue, data, buffer)
        if not data.startswith(margin) or not data.endswith(margin):
            raise CannotRun("it writes outside a buffer")
        return bytes(data[_MARGIN:-_MARGIN])

    def _list_formats(self, type: Any) -> set[tuple[int, int]]:
        found = cl.get_supported_image_formats(self._context, cl.mem_flags.READ_WRITE, type)
        return {(each.channel_order, each.channel_data_type) for each in found}

    def _has_format(self, layout: ImageLayout) -> bool:
        return (layout.order, layout.data_type) in self._formats(int(layout.type))

    def _image(self, layout: ImageLayout, data: bytes, keeps_format: bool) -> Any:
        if not self._has_format(layout):
            if keeps_format or layout.order.name.startswith("s") or layout.data_type == DataType.UNORM_INT24:
                raise CannotRun(f"the device has no images of {layout.format_name}")
            layout, data = as_rgba(layout, data)
        description = _BINDING.ImageDescriptor()
        description.image_type = int(layout.type)
        description.shape = layout.region[: layout.dimensions - layout.is_array]
        description.array_size = layout.region[layout.dimensions - 1] if layout.is_array else 0
        description.pitches = (0, 0)
        description.num_mip_levels = description.num_samples = 0
        description.buffer = buffer = self._buffer(data) if layout.type == ImageType.IMAGE1D_BUFFER else None
        format = _BINDING.ImageFormat(int(layout.order), int(layout.data_type))
        image = _BINDING.Image(self._context, cl.mem_flags.READ_WRITE, format, desc=description)
        if buffer is None:
            _BINDING._enqueue_write_image(self._queue, image, (0, 0, 0), layout.region, data)
        return image

    def _pixels(self, image: Any, layout: ImageLayout) -> bytes:
        data = bytearray(layout.size // layout.pixel_size * image.get_image_info(cl.image_info.ELEMENT_SIZE))
        _BINDING._enqueue_read_image(self._queue, image, (0, 0, 0), layout.region, data)
        return bytes(data) if self._has_format(layout) else from_rgba(layout, bytes(data))

    def _scribble(self, folder: Path, garbage: int) -> None:
        """A CPU gives the next kernel the same local memory and the same stack, and does not clear them."""
        size = min(self._device.local_mem_size, _MOST_SCRIBBLED)
        kernel: Any = cl.Kernel(self.build(Build(folder.parent, _SCRIBBLER, "")), "scribble")
        threads, arrived = self._device.max_compute_units, self._buffer(bytes(4))
        count, word, others = (struct.pack("I", each) for each in (size // 4, garbage * 0x01010101, threads))
        kernel.set_args(cl.LocalMemory(size), count, word, arrived, others)
        cl.enqueue_nd_range_kernel(self._queue, kernel, (16 * threads,), (1,)).wait()

    def _build_anew(self, build: Build) -> Any:
        os.chdir(build.folder)
        # pyopencl.Program would add a cache, its own include folder and options from the environment.
        program: Any = _BINDING._Program(self._context, build.source)
        try:
            program._build(build.options.encode(), [self._device])
        except cl.Error as error:
            log = program.get_build_info(self._device, cl.program_build_info.LOG).splitlines()
            reason = next((line for line in log if "error" in line), error)
            raise CannotRun(f"it does not build: {_FOLDERS.sub('', str(reason))}") from None
        return program
