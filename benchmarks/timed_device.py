"""Replay's Vulkan device with a clock, which run_time.py runs in a child process."""

import struct
import time
from contextlib import ExitStack
from typing import Any

import vulkan as vk

from clfixer.replay import vulkan_device
from clfixer.replay.dispatch import Dispatch


class Device(vulkan_device.Device):
    def best_times(self, dispatches: list[Dispatch | None], repeats: int) -> list[float | None]:
        """In seconds: by a GPU's clock, or in CPU time, which other work disturbs less.

        They take turns, so that a change in the machine's speed reaches all alike.
        """
        with ExitStack() as self._cleanup:
            self._timer = self._create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2)
            prepared = [each and self._prepare(each)[0] for each in dispatches]
            rounds = [[each and self._seconds(each) for each in prepared] for _ in range(repeats)]
            return [min(times) if times[0] else None for times in zip(*rounds, strict=True)]

    def _record(self, commands: Any, dispatch: Dispatch, buffers: list[Any]) -> None:
        vk.vkCmdResetQueryPool(commands, self._timer, 0, 2)
        vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, self._timer, 0)
        super()._record(commands, dispatch, buffers)
        vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._timer, 1)

    def _seconds(self, commands: Any) -> float:
        used = time.process_time()
        self._submit(commands)
        if self._properties.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU:
            return time.process_time() - used
        ticks = bytearray(16)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        into = vk.ffi.from_buffer(ticks)
        vk.vkGetQueryPoolResults(self._device, self._timer, 0, 2, len(ticks), into, 8, flags)
        start, end = struct.unpack("2Q", ticks)
        return float((end - start) * self._properties.limits.timestampPeriod / 1e9)
