"""Fixes programs in forked workers, because libclang can crash or hang and other builds must go on."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from clfixer.driver.workers import Limits, Worker
from clfixer.intercept.wire import Reply


class Job(NamedTuple):
    task: Callable[[], object]
    """Is pickled and runs in a worker."""
    finish: Callable[[Any], Reply]
    """Runs in the server, on the task's result or a `Failure`."""


class _Runner:
    def __init__(self, limits: Limits, siblings: "list[_Runner]") -> None:
        source, self._tasks = os.pipe()
        with open(source, "rb") as tasks:
            self.worker: Worker[object] = Worker(
                lambda _: pickle.load(tasks)(), limits, [sibling.worker for sibling in siblings]
            )

    def begin(self, task: Callable[[], object]) -> None:
        self.worker.begin(0)
        with suppress(BrokenPipeError), open(self._tasks, "wb", closefd=False) as sink:
            pickle.dump(task, sink)

    def close(self) -> None:
        os.close(self._tasks)
        self.worker.close()


class Pool:
    """A worker for each build in progress. One is kept idle, as a fork doubles a small kernel's time."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._idle: _Runner | None = None
        self._busy: dict[int, tuple[_Runner, Job]] = {}

    def begin(self, job: Job) -> int:
        """A descriptor that becomes readable when it is time to call `finish` with it."""
        runner = self._idle or _Runner(self._limits, [runner for runner, _ in self._busy.values()])
        self._idle = None
        runner.begin(job.task)
        descriptor = runner.worker.replies.fileno()
        self._busy[descriptor] = runner, job
        return descriptor

    def finish(self, descriptor: int) -> Reply:
        runner, job = self._busy.pop(descriptor)
        result = runner.worker.finish()
        if runner.worker.alive and not self._idle:
            self._idle = runner
        else:
            runner.close()
        return job.finish(result)

    def abandon(self) -> None:
        """Stops work that nobody waits for any more. The idle worker ends with the server."""
        for runner, _ in self._busy.values():
            runner.worker.interrupt()
            runner.close()
