"""Decides which launches `--record` keeps, and writes them.

The shim asks twice about a launch: first whether it is wanted, then with the buffers' contents.
"""

import os
import struct
from array import array
from collections import Counter

from clfixer.core.errors import ClfixerError
from clfixer.intercept.advice import line
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.replay.launch import Launch, Local, Region, share_memories
from clfixer.replay.recording import MOST_LAUNCH_BYTES, Omission, write_recording

MOST_LAUNCHES = 8
"""How many are kept of each kernel of each program."""
MOST_BYTES = 1 << 30
"""How much buffer data is kept in one run."""

_REGION = struct.Struct("=4Q")
"""`struct region` in the shim."""


class Recorder:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._counts: Counter[tuple[str, str]] = Counter()
        self._room = MOST_BYTES
        self._has_failed = False

    def answer(self, request: Request) -> Reply:
        submission = Submission.read(request, searches_folder=True)
        kernel = os.fsdecode(request["kernel"][0].rstrip(b"\0"))
        if self._has_failed or self._counts[submission.name, kernel] >= MOST_LAUNCHES:
            return [("enough", b"")]
        regions = list(dict.fromkeys(each[1:] for each in request["argument"] if each[:1] == b"b"))
        size = sum(_REGION.unpack(region)[3] for region in regions)
        obstacle = self._obstacle(request, len(regions), size)
        if not obstacle and not request["ready"]:
            return [("wanted", b""), *(("read", region) for region in regions)]

        self._counts[submission.name, kernel] += MOST_LAUNCHES if request["not-ready"] else 1
        self._room -= 0 if obstacle else size
        entry = Omission(kernel, obstacle) if obstacle else _launch(kernel, request, regions)
        try:
            write_recording(self._folder, submission.program(), entry)
        except (OSError, ClfixerError) as error:
            self._has_failed = True
            return [("remark", line(f"recording stops: {error}").encode(errors="replace"))]
        return []

    def _obstacle(self, request: Request, regions: int, size: int) -> str | None:
        """Why the launch cannot be recorded, if it cannot."""
        if not all(request["argument"]):
            return "an argument was not set with clSetKernelArg"
        if size > MOST_LAUNCH_BYTES:
            return f"its buffers exceed {MOST_LAUNCH_BYTES >> 20} MiB"
        if size > self._room:
            return f"the run's buffers exceed {MOST_BYTES >> 30} GiB"
        if request["not-ready"]:
            return "the commands before it failed, or still waited after 10 s"
        if request["ready"] and len(request["contents"]) != regions:
            return "a buffer could not be read"
        return None


def _launch(kernel: str, request: Request, regions: list[bytes]) -> Launch:
    contents = dict(zip(regions, request["contents"], strict=True))

    def argument(tag: bytes, data: bytes) -> Region | Local | bytes:
        if tag == b"b":
            _, parent, offset, _ = _REGION.unpack(data)
            return Region(parent, offset, contents[data])
        return Local(*array("Q", data)) if tag == b"l" else data

    global_size, local_size, offset = (
        tuple(array("L", request[name][0])) for name in ("global-size", "local-size", "global-offset")
    )
    given = [argument(each[:1], each[1:]) for each in request["argument"]]
    return Launch(kernel, *share_memories(given), global_size, local_size or None, offset or None)
