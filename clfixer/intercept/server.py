"""Answers the shim for a whole run: at once from the cache, or else from a forked child."""

import os
import select
import shutil
import signal
import socket
import struct
from collections.abc import Callable
from contextlib import suppress

from clfixer.intercept import wire
from clfixer.intercept.advice import unfixed
from clfixer.intercept.builds import Builds
from clfixer.intercept.config import Config
from clfixer.intercept.devices import device_queries
from clfixer.intercept.disguise import device_answers
from clfixer.intercept.wire import Reply, Request

Handler = Callable[[Request], Reply | Callable[[], Reply]]
"""Gives the reply, or slow work that gives it."""

STALLED_CLIENT_SECONDS = 2
OWNER_CHECK_SECONDS = 0.2


def serve(config: Config, listener_descriptor: int, lifeline: int, outlive: int) -> None:
    listener = socket.socket(fileno=listener_descriptor)
    folder = os.path.dirname(listener.getsockname())
    # Here no `#include` finds a file by accident.
    os.chdir(folder)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    handlers: dict[bytes, Handler] = {b"hello": lambda _: _hello(config), b"build": Builds(config).answer}
    events = select.poll()
    events.register(listener, select.POLLIN)
    events.register(lifeline, select.POLLHUP)
    held = True
    try:
        while held or _is_running(outlive):
            for descriptor, _ in events.poll(None if held else OWNER_CHECK_SECONDS * 1000):
                if descriptor == lifeline:
                    events.unregister(lifeline)
                    held = False
                else:
                    with suppress(OSError, struct.error), listener.accept()[0] as connection:
                        _answer(connection, handlers, listener)
    finally:
        shutil.rmtree(folder)


def _hello(config: Config) -> Reply:
    return [*device_queries(), *(device_answers(config.targets) if config.as_target else ())]


def _answer(connection: socket.socket, handlers: dict[bytes, Handler], listener: socket.socket) -> None:
    connection.settimeout(STALLED_CLIENT_SECONDS)
    request = wire.receive(connection)
    try:
        reply = handlers[request["request"][0]](request)
    except Exception as error:
        reply = unfixed("a program", f"a bug in clfixer: {error!r}").fields()
    if not callable(reply):
        wire.send(connection, reply)
    elif os.fork() == 0:
        try:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            connection.settimeout(None)
            wire.send(connection, reply())
        finally:
            os._exit(0)


def _is_running(process: int) -> bool:
    return os.path.exists(f"/proc/{process}")
