"""Answers the shim's requests for a whole run, so that Python starts only once."""

import operator
import os
import selectors
import signal
import socket
import struct
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial

from clfixer.driver.workers import Pool, configured_limits
from clfixer.intercept import wire
from clfixer.intercept.advice import unfixed
from clfixer.intercept.as_target import device_answers, local_memory_answer, with_local_memory
from clfixer.intercept.builds import Builds
from clfixer.intercept.config import Config
from clfixer.intercept.devices import CLVK_VERSION, DEVICE_QUERIES
from clfixer.intercept.drivers import driver_queries
from clfixer.intercept.exit_notice import NOTHING_BUILT, ExitNotice
from clfixer.intercept.jobs import Job, load_analyses
from clfixer.intercept.known_binaries import KnownBinaries
from clfixer.intercept.padding import padding_settings
from clfixer.intercept.signatures import image_settings
from clfixer.intercept.wire import Reply, Request

STALLED_CLIENT_SECONDS = 2
PROGRAM_POLL_SECONDS = 0.2
FEWEST_WORKERS, MOST_WORKERS = 2, 8
"""There is one for each core. With two, a program that hangs the analysis does not hold up all others."""

_CREDENTIALS = struct.Struct("iII")
"""The layout of `struct ucred`: process, user, group."""


def serve(config: Config, listener_descriptor: int, lifeline: int, stderr: int | None) -> None:
    # This folder holds no source, so no `#include` finds a file in it by accident.
    os.chdir("/proc/self/task")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _Server(config, socket.socket(fileno=listener_descriptor), stderr).run(lifeline, config.program_pid)


class _Server:
    def __init__(self, config: Config, listener: socket.socket, stderr: int | None) -> None:
        limits = configured_limits()
        self._idle = ExitNotice(stderr, config.program_pid, lambda: NOTHING_BUILT)
        self._notices = [self._idle]
        self._cleanup = ExitStack()
        builds = Builds(config, limits.seconds)
        self._binaries = KnownBinaries(config)
        self._handlers: dict[bytes, Callable[[Request], Reply | Job]] = {
            b"hello": partial(_hello, config),
            **dict.fromkeys((b"build", b"rtc"), builds.answer),
            b"link": builds.parts.answer,
            b"handed out": self._binaries.handed_out,
            b"loaded": self._loaded,
            b"exit": self._exit,
            b"not run": self._not_run,
        }
        if config.record or config.reference:
            self._watch_launches(config, stderr)
        self._pool = Pool[Callable[[], object], object](operator.call, limits)
        self._most_workers = min(max(len(os.sched_getaffinity(0)), FEWEST_WORKERS), MOST_WORKERS)
        self._waiting: deque[tuple[socket.socket, Request]] = deque()
        self._load_analyses = partial(load_analyses, config.settings.rules)
        self._listener = listener
        self._connections: set[socket.socket] = set()
        self._events = selectors.PollSelector()
        os.register_at_fork(after_in_child=self._close_sockets)

    def _watch_launches(self, config: Config, stderr: int | None) -> None:
        from clfixer.intercept.comparer import Comparer
        from clfixer.intercept.recorder import Recorder

        comparer = Comparer(config) if config.reference else None
        self._handlers[b"launch"] = Recorder(config.record, comparer).answer
        if comparer:
            own_stderr = None if stderr is None else os.dup(stderr)
            self._notices.append(ExitNotice(own_stderr, config.program_pid, comparer.summary))
            self._cleanup.callback(comparer.close)

    def run(self, lifeline: int, program_pid: int) -> None:
        with self._cleanup, closing(self._pool):
            self._run(lifeline, program_pid)

    def _run(self, lifeline: int, program_pid: int) -> None:
        events = self._events
        events.register(self._listener, selectors.EVENT_READ, self._accept)
        events.register(lifeline, selectors.EVENT_READ, partial(events.unregister, lifeline))
        while (held := lifeline in events.get_map()) or os.path.exists(f"/proc/{program_pid}"):
            is_pending = any(notice.is_pending for notice in self._notices)
            for key, _ in events.select(None if held and not is_pending else PROGRAM_POLL_SECONDS):
                key.data()
            for notice in self._notices:
                notice.give_if_ended()
        self._exit()
        # What the program sent without waiting for a reply may still be in the backlog.
        self._listener.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                self._accept()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        # Anyone can connect to an abstract socket.
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        if _CREDENTIALS.unpack(peer)[1] != os.geteuid():
            connection.close()
            return
        connection.settimeout(STALLED_CLIENT_SECONDS)
        self._connections.add(connection)
        try:
            request = wire.receive(connection)
        except OSError:
            self._reply(connection, ())
        else:
            self._handle(connection, request)

    def _handle(self, connection: socket.socket, request: Request) -> None:
        try:
            kind = request["request"][0]
            if kind in (b"build", b"rtc"):
                self._idle.cancel()
            answer = self._handlers[kind](request)
            if isinstance(answer, Job):
                self._begin(answer, connection, request)
                return
        except Exception as error:
            answer = unfixed("a program", repr(error)).fields()
        reply = list(answer)
        self._reply(connection, reply)
        if "probe" in dict(reply):  # Nothing is cached for this driver, and now it is busy for a while.
            with suppress(Exception):  # The job that follows will report it.
                self._load_analyses(with_lowering=True)

    def _exit(self, request: Request | None = None) -> Reply:
        for notice in self._notices:
            notice.give()
        return ()

    def _not_run(self, request: Request) -> Reply:
        for notice in self._notices:
            notice.cancel()
        return ()

    def _loaded(self, request: Request) -> Reply:
        reply = self._binaries.loaded(request)
        if "fixed-for" in dict(reply):
            self._idle.cancel()
        return reply

    def _begin(self, job: Job, connection: socket.socket, request: Request) -> None:
        if len(self._pool.busy) < self._most_workers:
            self._load_analyses()
            done = self._pool.begin(job.task)
            self._events.register(done, selectors.EVENT_READ, partial(self._finish, job, done, connection))
        else:
            # The request waits and not its job, since by then the cache may have the answer.
            self._waiting.append((connection, request))

    def _finish(self, job: Job, done: int, connection: socket.socket) -> None:
        self._events.unregister(done)
        try:
            reply = list(job.finish(self._pool.finish(done)))
        except Exception as error:
            reply = list(unfixed("a program", repr(error)).fields())
        self._reply(connection, reply)
        for waiting, _ in self._waiting:
            with suppress(OSError):
                wire.restart_time_limit(waiting)
        while self._waiting and len(self._pool.busy) < self._most_workers:
            self._handle(*self._waiting.popleft())

    def _reply(self, connection: socket.socket, reply: Reply) -> None:
        self._connections.remove(connection)
        with connection, suppress(OSError):
            wire.send(connection, reply)

    def _close_sockets(self) -> None:
        """In a forked worker: if it kept them open, a waiting program would not notice the server's death."""
        for notice in self._notices:
            notice.cancel()
        for each in (self._listener, *self._connections):
            each.close()


def _hello(config: Config, request: Request) -> Reply:
    targets = with_local_memory(config.settings, config.local_memory).targets
    answers = device_answers(targets) if config.as_target else local_memory_answer(config.local_memory)
    recording = [("record", b"")] if config.record or config.reference else []
    recording += [("compare", b"")] if config.reference else []
    memory = *padding_settings(config), *image_settings(config)
    waiting = "skip-finished-events", CLVK_VERSION.encode()
    return [*DEVICE_QUERIES, *driver_queries(), *answers, *memory, waiting, *recording]
