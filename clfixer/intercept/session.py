"""Starts the server, and gives the environment variables that make a program use it."""

import os
import pickle
import re
import socket
import sys
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.workers import configured_limits
from clfixer.intercept import daemon, wire
from clfixer.intercept.config import Config
from clfixer.intercept.shim_library import in_memory, installed, shim_code

# These may hold unfixed kernels, and would serve fixed ones to runs without the hook, which pads nothing.
BINARY_CACHES_OFF = {"PYOPENCL_NO_CACHE": "1", "OPENCV_OPENCL_CACHE_ENABLE": "0"}


class Session(NamedTuple):
    shim: str
    address: str
    """The socket's name. It is an abstract one, which leaves no file behind."""
    seconds: int
    lifeline: int
    """The write end of a pipe. The server stays while any process holds it open."""
    program_pid: int

    def changes_to(self, environment: Mapping[str, str]) -> dict[str, str | None]:
        """The variables to set, and with None those to remove."""
        return {
            "CLFIXER_SHIM": self.shim,
            "CLFIXER_SOCKET": self.address,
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
            connection.connect(f"\0{self.address}")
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
    code, address = shim_code(), f"clfixer-{os.urandom(16).hex()}"
    with socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        # Requests wait in the backlog while the server starts up.
        listener.bind(f"\0{address}")
        listener.listen(socket.SOMAXCONN)
        shim = installed(code)
        shim_file = None if shim else in_memory(code)
        # Python has no stderr if the descriptor was closed at its start.
        stderr = os.dup(2) if config.program_pid and sys.__stderr__ else None
        watched, lifeline = os.pipe()
        handed = [each for each in (watched, stderr, shim_file) if each is not None]
        for descriptor in handed:
            stack.callback(os.close, descriptor)
        arguments = pickle.dumps((config, listener.fileno(), watched, stderr))
        # A fork of `run` has half of the server's modules already.
        server = (daemon.detach if config.program_pid else _spawn)(arguments, [listener.fileno(), *handed])
    if not server:
        os.close(lifeline)
        raise ClfixerError(f"the hook's server did not start under {sys.executable}")
    return Session(shim or f"/proc/{server}/fd/{shim_file}", address, seconds, lifeline, config.program_pid)


def _spawn(arguments: bytes, descriptors: Collection[int]) -> int:
    import subprocess  # `run` starts faster without it.

    job = pickle.dumps((sys.path, arguments, descriptors))
    command = [sys.executable, "-P", daemon.__file__]
    words = subprocess.run(command, input=job, pass_fds=descriptors, capture_output=True).stdout.split()
    return int(words[-1]) if words and words[-1].isdigit() else 0
