"""Starts the server, and gives the environment variables that make a program use it."""

import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.workers import configured_limits
from clfixer.intercept import wire
from clfixer.intercept.config import Config
from clfixer.intercept.shim_library import UNQUOTABLE, shim_path

LONGEST_TEMPORARY_FOLDER = 70
"""A socket's path has at most 107 bytes."""

# A cached binary never reaches the hook, and a fixed one would outlive the run in the cache.
BINARY_CACHES_OFF = {"PYOPENCL_NO_CACHE": "1", "OPENCV_OPENCL_CACHE_ENABLE": "0"}


class Session(NamedTuple):
    shim: str
    socket_path: str
    seconds: int
    lifeline: int
    """The write end of a pipe. The server stays while any process holds it open."""
    program_pid: int

    def changes_to(self, environment: Mapping[str, str]) -> dict[str, str | None]:
        """The variables to set, and with None those to remove."""
        return {
            "CLFIXER_SHIM": self.shim,
            "CLFIXER_SOCKET": self.socket_path,
            "CLFIXER_SOCKET_SECONDS": str(self.seconds),
            "CLFIXER_PROGRAM": str(self.program_pid),
            "LD_PRELOAD": self._first_in(environment, "LD_PRELOAD", "[: ]"),
            # ocl-icd cuts this variable after its first entry, which is all that a child then inherits.
            "OPENCL_LAYERS": self._first_in(environment, "OPENCL_LAYERS", ":"),
            # AddressSanitizer ends a program whose first library is not its own.
            "ASAN_OPTIONS": f"verify_asan_link_order=0:{environment.get('ASAN_OPTIONS', '')}".rstrip(":"),
            **{name: environment.get(name, value) for name, value in BINARY_CACHES_OFF.items()},
            "CLFFT_CACHE_PATH": None,
        }

    def report_not_run(self) -> None:
        """Keeps the server from adding that nothing was built, when the program could not be started."""
        with socket.socket(socket.AF_UNIX) as connection, suppress(OSError):
            connection.connect(self.socket_path)
            wire.send(connection, [("request", b"not run")])
            wire.receive(connection)

    def _first_in(self, environment: Mapping[str, str], variable: str, separator: str) -> str:
        outer_shim = environment.get("CLFIXER_SHIM")
        others = re.split(separator, environment.get(variable, ""))
        return ":".join([self.shim, *(path for path in others if path and path != outer_shim)])


def start(config: Config) -> Session:
    """The server stays while the process `config.program_pid` lives, even if that closes the lifeline.

    If it ends before anything was built, the server says so on this process's stderr.
    """
    if sys.platform != "linux":
        raise ClfixerError("the hook works on Linux only")
    seconds, config = configured_limits().seconds, config.prepared()
    base = tempfile.gettempdir()
    usable = len(os.fsencode(base)) <= LONGEST_TEMPORARY_FOLDER and not UNQUOTABLE & set(base)
    folder = tempfile.mkdtemp(prefix="clfixer-", dir=base if usable else "/tmp")
    try:
        shim, path = shim_path(folder), os.path.join(folder, "socket")
        return Session(shim, path, seconds, _spawn_server(config, path), config.program_pid)
    except BaseException:
        shutil.rmtree(folder)
        raise


def _spawn_server(config: Config, path: str) -> int:
    watched, lifeline = os.pipe()
    with socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        # Python has no stderr if the descriptor was closed at its start.
        stderr = os.dup(2) if config.program_pid and sys.__stderr__ else None
        copies = [watched] if stderr is None else [watched, stderr]
        for descriptor in copies:
            stack.callback(os.close, descriptor)
        arguments = config, listener.fileno(), watched, stderr
        # Requests wait in the backlog while the server starts up.
        listener.bind(path)
        os.chmod(path, 0o600)
        listener.listen(socket.SOMAXCONN)
        # Its own session and streams: it must not get the program's signals or keep its pipes open.
        status = subprocess.run(
            [sys.executable, "-P", os.path.join(os.path.dirname(__file__), "daemon.py")],
            input=pickle.dumps((sys.path, pickle.dumps(arguments))),
            pass_fds=(listener.fileno(), *copies),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ).returncode
    if status:
        os.close(lifeline)
        raise ClfixerError(f"the hook's server did not start: {sys.executable} gave exit status {status}")
    return lifeline
