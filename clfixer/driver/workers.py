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
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from typing import Any, Generic, NamedTuple, NoReturn, Self, TypeVar, cast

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
    replies = select.poll()
    # The workers have the items from the fork, so an index is all that they are sent.
    with closing(Pool[int, Result](lambda index: task(items[index]), limits)) as pool:

        def begin_next() -> None:
            while waiting and len(pool.busy) < jobs:
                replies.register(pool.begin(waiting.pop()), select.POLLIN)

        while len(results) < len(items):
            begin_next()
            for descriptor, _ in replies.poll(TICK_MILLISECONDS):
                replies.unregister(descriptor)
                worker = pool.busy[descriptor]
                results[worker.item] = pool.finish(descriptor)
                if worker.has_died and (reason := diagnose(items[worker.item], worker.overflowed)):
                    results[worker.item] = Failure(reason)
                begin_next()
            for descriptor, worker in list(pool.busy.items()):
                if time.monotonic() > worker.slow_at:
                    worker.slow_at = math.inf
                    if reason := diagnose(items[worker.item], False):
                        results[worker.item] = Failure(reason)
                        replies.unregister(descriptor)
                        pool.busy.pop(descriptor).close()
            on_progress(len(results))
    return [results[index] for index in range(len(items))]


class Pool(Generic[Item, Result]):
    """A worker for each item in progress. One is kept idle, as a fork doubles a small kernel's time."""

    def __init__(self, task: Callable[[Item], Result], limits: Limits) -> None:
        self.busy: dict[int, Worker[Item, Result]] = {}
        self._idle: Worker[Item, Result] | None = None
        self._task, self._limits = task, limits

    def begin(self, item: Item) -> int:
        """A descriptor that becomes readable when it is time to call `finish` with it."""
        worker, self._idle = self._idle or Worker(self._task, self._limits, self.busy.values()), None
        self.busy[worker.replies.fileno()] = worker
        worker.begin(item)
        return worker.replies.fileno()

    def finish(self, descriptor: int) -> Result | Failure:
        result, worker = self.busy[descriptor].finish(), self.busy.pop(descriptor)
        if worker.has_died or self._idle:
            worker.close()
        else:
            self._idle = worker
        return result

    def close(self) -> None:
        for worker in self.busy.values():
            worker.interrupt()
        for each in filter(None, (*self.busy.values(), self._idle)):
            each.close()


class Worker(Generic[Item, Result]):
    """A child that is sent pickled items, and sends back results."""

    def __init__(self, task: Callable[[Item], Result], limits: Limits, siblings: Iterable[Self]) -> None:
        self.limits = limits
        self.has_died = self.interrupted = self.overflowed = False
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

    def begin(self, item: Item) -> None:
        self.item, self.slow_at = item, time.monotonic() + SLOW_SECONDS
        # If it is dead, `finish` finds that out.
        with suppress(BrokenPipeError), open(self.requests, "wb", closefd=False) as sink:
            pickle.dump(item, sink)

    def finish(self) -> Result | Failure:
        try:
            return cast("Result | Failure", pickle.load(self.replies))
        except (EOFError, pickle.UnpicklingError):
            self.has_died = True
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self.overflowed = -status in (signal.SIGSEGV, signal.SIGBUS)
        if status == -signal.SIGALRM:
            seconds = self.limits.seconds
            return Failure(f"gave up after {seconds} s (CLFIXER_TIME_LIMIT sets the seconds for one file)")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure(f"the analysis crashed ({cause})")

    def interrupt(self) -> None:
        self.interrupted = not self.has_died
        if self.interrupted:
            os.kill(self.pid, signal.SIGINT)

    def close(self) -> None:
        if self.interrupted:
            # Time to stop its compiler and remove its temporary files.
            hang_up = select.poll()
            hang_up.register(self.replies, select.POLLHUP)
            hang_up.poll(CLEAN_UP_MILLISECONDS)
        self._close_pipes()
        if not self.has_died:
            # A child that another thread forked may hold its pipe open.
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)

    def _close_pipes(self) -> None:
        os.close(self.requests)
        self.replies.close()


def _serve(task: Callable[[Any], object], limits: Limits, requests: int, replies: int) -> NoReturn:
    try:
        gc.freeze()  # Collecting would walk, and so copy, all that the parent has.
        signal.signal(signal.SIGINT, _leave_quietly)
        # The default action ends the process even inside native code.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # Nothing that a library prints may end up inside a patch or a JSON report.
        if limits.memory_bytes and resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, resource.RLIM_INFINITY))
        with open(requests, "rb") as source, open(replies, "wb", closefd=False) as sink:
            while source.peek():
                signal.alarm(limits.seconds)
                reply = _attempt(task, pickle.load(source))
                signal.alarm(0)
                sink.write(reply)
                sink.flush()
    finally:
        os._exit(1)


def _attempt(task: Callable[[Item], object], item: Item) -> bytes:
    try:
        return pickle.dumps(task(item))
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
