"""Answers the shim's requests for a whole run, so that Python starts only once."""

import operator
import os
import selectors
import shutil
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from clfixer.driver.workers import Pool, configured_limits
from clfixer.intercept import wire
from clfixer.intercept.advice import unfixed
from clfixer.intercept.as_target import device_answers
from clfixer.intercept.builds import Builds, Job
from clfixer.intercept.config import Config
from clfixer.intercept.devices import DEVICE_QUERIES
from clfixer.intercept.idle import IdleNotice
from clfixer.intercept.offers import Offer
from clfixer.intercept.padding import padding_settings
from clfixer.intercept.recorder import Recorder
from clfixer.intercept.wire import Reply, Request

STALLED_CLIENT_SECONDS = 2
PROGRAM_POLL_SECONDS = 0.2


def serve(config: Config, listener_descriptor: int, lifeline: int, stderr: int | None) -> None:
    listener = socket.socket(fileno=listener_descriptor)
    folder = os.path.dirname(listener.getsockname())
    # The socket's folder holds no source, so no `#include` finds a file in it by accident.
    os.chdir(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _Server(config, listener, stderr).run(lifeline, config.program_pid)
    finally:
        shutil.rmtree(folder)


class _Server:
    def __init__(self, config: Config, listener: socket.socket, stderr: int | None) -> None:
        limits = configured_limits()
        self._idle = idle = IdleNotice(stderr, config.program_pid)
        self._handlers: dict[bytes, Callable[[Request], Reply | Job]] = {
            b"hello": partial(_hello, config),
            **dict.fromkeys((b"build", b"rtc"), Builds(config, limits.seconds).answer),
            b"exit": lambda request: idle.give(),
            b"not run": lambda request: (),
        }
        if config.record:
            self._handlers[b"launch"] = Recorder(config.record).answer
        self._pool = Pool[Callable[[], Offer | None], Offer | None](operator.call, limits)
        self._listener = listener
        self._connections: set[socket.socket] = set()
        self._events = selectors.PollSelector()
        os.register_at_fork(after_in_child=self._close_sockets)

    def run(self, lifeline: int, program_pid: int) -> None:
        events = self._events
        events.register(self._listener, selectors.EVENT_READ, self._accept)
        events.register(lifeline, selectors.EVENT_READ, partial(events.unregister, lifeline))
        while (held := lifeline in events.get_map()) or os.path.exists(f"/proc/{program_pid}"):
            for key, _ in events.select(None if held and not self._idle.is_pending else PROGRAM_POLL_SECONDS):
                key.data()
            self._idle.give_if_ended()
        self._idle.give()
        self._pool.close()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        connection.settimeout(STALLED_CLIENT_SECONDS)
        self._connections.add(connection)
        try:
            request = wire.receive(connection)
        except OSError:
            self._reply(connection, ())
            return
        try:
            kind = request["request"][0]
            if kind in (b"build", b"rtc", b"not run"):
                self._idle.cancel()
            answer = self._handlers[kind](request)
            if isinstance(answer, Job):
                done = self._pool.begin(answer.task)
                finish = partial(self._finish, answer, done, connection)
                self._events.register(done, selectors.EVENT_READ, finish)
                return
        except Exception as error:
            answer = unfixed("a program", repr(error)).fields()
        self._reply(connection, answer)

    def _finish(self, job: Job, done: int, connection: socket.socket) -> None:
        self._events.unregister(done)
        self._reply(connection, job.finish(self._pool.finish(done)))

    def _reply(self, connection: socket.socket, reply: Reply) -> None:
        self._connections.remove(connection)
        with connection, suppress(OSError):
            wire.send(connection, reply)

    def _close_sockets(self) -> None:
        """In a forked worker: if it kept them open, a waiting program would not notice the server's death."""
        for each in (self._listener, *self._connections):
            each.close()


def _hello(config: Config, request: Request) -> Reply:
    answers = device_answers(config.settings.targets) if config.as_target else ()
    recording = [("record", b"")] if config.record else []
    return [*DEVICE_QUERIES, *answers, *padding_settings(config), *recording]
