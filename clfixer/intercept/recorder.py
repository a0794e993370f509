"""Decides which launches `--record` and `--compare` take, and writes those of `--record`.

The shim asks twice about a launch: first whether it is wanted, then with the contents of its memories.
"""

from collections import Counter
from functools import partial
from pathlib import Path

from clfixer.core.errors import ClfixerError
from clfixer.driver.workers import Failure
from clfixer.intercept.advice import line
from clfixer.intercept.captures import has_unknown_images, kernel_of, launch_of, memories_of
from clfixer.intercept.comparer import Comparer, Judgement
from clfixer.intercept.jobs import Job
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.replay.launch import Launch
from clfixer.replay.recording import MOST_LAUNCH_BYTES, Omission, write_recording

MOST_LAUNCHES = 8
"""How many are taken of each kernel of each program."""
MOST_BYTES = 1 << 30
"""How much data is written in one run."""
_NO_ROOM = f"the run's buffers exceed {MOST_BYTES >> 30} GiB"


class Recorder:
    def __init__(self, folder: str | None, comparer: Comparer | None) -> None:
        self._folder, self._comparer = folder, comparer
        self._counts: Counter[tuple[str, str]] = Counter()
        self._room = MOST_BYTES
        self._remarks = ""
        self._has_explained_binaries = False

    def answer(self, request: Request) -> Reply | Job:
        return self._take(request) if request["captured"] else self._consider(request)

    def _consider(self, request: Request) -> Reply:
        submission, kernel = _submission(request), kernel_of(request)
        if self._counts[submission.name, kernel] >= MOST_LAUNCHES or not (self._folder or self._comparer):
            return [("enough", b"")]
        self._counts[submission.name, kernel] += 1
        if self._comparer:
            self._comparer.begin()
        if obstacle := self._obstacle(request):
            return self._omit(submission, Omission(kernel, obstacle))
        return [("wanted", b""), *(("read", each) for each in memories_of(request))]

    def _take(self, request: Request) -> Reply | Job:
        """The server asks again if no worker is free, so this changes nothing where it gives a job."""
        submission, kernel = _submission(request), kernel_of(request)
        if request["not-ready"] == [b"late"]:
            self._counts[submission.name, kernel] = MOST_LAUNCHES  # Each further try could wait as long.
        if request["not-ready"]:
            return self._omit(submission, Omission(kernel, "the commands before it failed, or still waited"))
        if len(request["contents"]) != len(memories_of(request)):
            return self._omit(submission, Omission(kernel, "a buffer or an image could not be read"))
        launch = launch_of(request)
        if not self._comparer:
            self._write(submission, launch)
            return self._reply()
        return Job(
            self._comparer.task(request, submission, launch), partial(self._judged, submission, launch)
        )

    def _obstacle(self, request: Request) -> str | None:
        size = sum(each.size for each in memories_of(request).values())
        if not request["source"][0]:
            return "its program was not built from source, perhaps because of a cache of binaries"
        if not all(request["argument"]):
            return "an argument was not set with clSetKernelArg"
        if has_unknown_images(request):
            return "it takes an image in a format that clfixer does not know"
        if size > MOST_LAUNCH_BYTES:
            return f"its buffers exceed {MOST_LAUNCH_BYTES >> 20} MiB"
        if size > self._room and not self._comparer:
            return _NO_ROOM
        return None

    def _omit(self, submission: Submission, omission: Omission) -> Reply:
        if self._comparer:
            self._comparer.skip(omission.kernel, omission.reason)
        if submission.source:
            self._write(submission, omission)
        elif self._folder and not self._has_explained_binaries:
            self._has_explained_binaries = True
            self._remarks += line("launches of linked or precompiled programs are not recorded")
        return self._reply()

    def _judged(self, submission: Submission, launch: Launch, judgement: Judgement | Failure) -> Reply:
        assert self._comparer
        differs = isinstance(judgement, Judgement) and judgement.differs
        if isinstance(judgement, Failure):
            self._counts[submission.name, launch.kernel] = MOST_LAUNCHES
        size = sum(map(len, launch.memories))
        is_kept = size <= self._room or (differs and self._comparer.is_news(submission, launch.kernel))
        path = self._write(submission, launch if is_kept else Omission(launch.kernel, _NO_ROOM))
        self._remarks += self._comparer.count(submission, launch.kernel, judgement, path)
        return self._reply()

    def _write(self, submission: Submission, entry: Launch | Omission) -> Path | None:
        if not self._folder:
            return None
        self._room -= sum(map(len, entry.memories)) if isinstance(entry, Launch) else 0
        try:
            return write_recording(self._folder, submission.program(), entry)
        except (OSError, ClfixerError) as error:
            self._folder = None
            self._remarks += line(f"recording stops: {error}")
            return None

    def _reply(self) -> Reply:
        remarks, self._remarks = self._remarks, ""
        return [("remark", remarks.encode(errors="replace"))]


def _submission(request: Request) -> Submission:
    return Submission.read(request, searches_folder=True)
