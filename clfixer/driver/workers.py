"""Forked workers, so that a crash or a hang in native code costs one item and not the run.

`multiprocessing` cannot tell which item killed a worker, and takes longer to import than this takes to fork.
"""

import gc
import math
import os
import pickle
import resource
import select
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, NoReturn, Self, TypeVar, cast

from clfixer.core.errors import ClfixerError

Item = TypeVar("Item")
Result = TypeVar("Result")

TICK_MILLISECONDS = 200
CLEAN_UP_MILLISECONDS = 1000
SLOW_SECONDS = 2


class Limits(NamedTuple):
    """What a worker may spend on one item."""

    seconds: int
    """0 for no limit."""
    memory_bytes: int | None = None


def configured_limits(*, compiles: bool = False) -> Limits:
    """With a compile test there is more time, and no limit on memory, which the compilers would inherit."""
    text = os.environ.get("CLFIXER_TIME_LIMIT") or ("1800" if compiles else "120")
    if not text.isdecimal() or not int(text):
        raise ClfixerError(f"CLFIXER_TIME_LIMIT: {text!r} is not a positive number of seconds")
    return Limits(min(int(text), 1 << 30), None if compiles else 4 << 30)


class Failure(NamedTuple):
    reason: str

    def about(self, path: str) -> str:
        return f"{path}: {self.reason.removeprefix(f'{path}: ')}"


def map_isolated(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int,
    limits: Limits,
    on_progress: Callable[[int], None] = lambda done: None,
    diagnose: Callable[[Item, bool], str | None] = lambda item, crashed: None,
) -> list[Result | Failure]:
    """`task` of each item, in order. `on_progress` is called several times a second.

    `diagnose` is asked about an item that has crashed or is slow. If it has a reason, the item fails with it.
    """
    results: dict[int, Result | Failure] = {}
    waiting = list(reversed(range(len(items))))
    workers: dict[int, Worker[Result]] = {}
    replies = select.poll()

    def retire(descriptor: int) -> None:
        replies.unregister(descriptor)
        workers.pop(descriptor).close()

    try:
        while len(results) < len(items):
            while waiting and len(workers) < jobs:
                worker = Worker(lambda index: task(items[index]), limits, list(workers.values()))
                workers[worker.replies.fileno()] = worker
                replies.register(worker.replies, select.POLLIN)
                worker.begin(waiting.pop())
            for descriptor, _ in replies.poll(TICK_MILLISECONDS):
                worker = workers[descriptor]
                results[worker.index] = worker.finish()
                if not worker.alive and (reason := diagnose(items[worker.index], worker.overflowed)):
                    results[worker.index] = Failure(reason)
                if waiting and worker.alive:
                    worker.begin(waiting.pop())
                else:
                    retire(descriptor)
            for descriptor, worker in list(workers.items()):
                if time.monotonic() > worker.slow_at:
                    worker.slow_at = math.inf
                    if reason := diagnose(items[worker.index], False):
                        results[worker.index] = Failure(reason)
                        retire(descriptor)
            on_progress(len(results))
    finally:
        for worker in workers.values():
            worker.interrupt()
        for worker in workers.values():
            worker.close()
    return [results[index] for index in range(len(items))]


class Worker(Generic[Result]):
    """A child that is sent indices, since it has the items from the fork, and sends back results."""

    def __init__(self, task: Callable[[int], Result], limits: Limits, siblings: Sequence[Self]) -> None:
        self.limits = limits
        self.index = -1
        self.alive = True
        self.interrupted = False
        self.overflowed = False
        self.slow_at = math.inf
        requests, self.requests = os.pipe()
        reply_source, reply_sink = os.pipe()
        self.replies = open(reply_source, "rb")  # noqa: SIM115
        self.pid = os.fork()
        if self.pid == 0:
            # While a child holds these, no worker would see its parent die.
            for worker in (self, *siblings):
                worker._close_pipes()
            _serve(task, limits, requests, reply_sink)
        os.close(requests)
        os.close(reply_sink)

    def begin(self, index: int) -> None:
        self.index = index
        self.slow_at = time.monotonic() + SLOW_SECONDS
        with suppress(BrokenPipeError):  # `finish` finds it dead.
            os.write(self.requests, index.to_bytes(4))

    def finish(self) -> Result | Failure:
        try:
            return cast("Result | Failure", pickle.load(self.replies))
        except (EOFError, pickle.UnpicklingError):
            status = self._reap()
        self.overflowed = -status in (signal.SIGSEGV, signal.SIGBUS)
        if status == -signal.SIGALRM:
            seconds = self.limits.seconds
            return Failure(f"gave up after {seconds} s (CLFIXER_TIME_LIMIT sets the seconds for one file)")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure(f"the analysis crashed ({cause})")

    def interrupt(self) -> None:
        self.interrupted = self.alive
        if self.alive:
            os.kill(self.pid, signal.SIGINT)

    def close(self) -> None:
        if self.interrupted:
            # Time to stop its compiler and remove its temporary files.
            hang_up = select.poll()
            hang_up.register(self.replies, select.POLLHUP)
            hang_up.poll(CLEAN_UP_MILLISECONDS)
        self._close_pipes()
        if self.alive:
            # A child that another thread forked may hold its pipe open.
            os.kill(self.pid, signal.SIGKILL)
            self._reap()

    def _close_pipes(self) -> None:
        os.close(self.requests)
        self.replies.close()

    def _reap(self) -> int:
        self.alive = False
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _serve(task: Callable[[int], object], limits: Limits, requests: int, replies: int) -> NoReturn:
    try:
        gc.freeze()  # Collecting would walk, and so copy, all that the parent has.
        signal.signal(signal.SIGINT, _leave_quietly)
        # The default action ends the process even inside native code.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # Nothing that a library prints may end up inside a patch or a JSON report.
        if limits.memory_bytes and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, resource.RLIM_INFINITY))
        with open(replies, "wb", closefd=False) as sink:
            while request := os.read(requests, 4):
                signal.alarm(limits.seconds)
                reply = _attempt(task, int.from_bytes(request))
                signal.alarm(0)
                sink.write(reply)
                sink.flush()
    finally:
        os._exit(1)


def _attempt(task: Callable[[int], object], index: int) -> bytes:
    try:
        return pickle.dumps(task(index))
    except ClfixerError as error:
        reason = str(error)
    except MemoryError:
        reason = "it takes too much memory"
    except Exception as error:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"a bug in clfixer: {error!r} at {frame.filename}:{frame.lineno}"
    return pickle.dumps(Failure(reason))


def _leave_quietly(number: int, frame: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Inside a callback from C, Python would print the exception.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    raise KeyboardInterrupt
