"""`clfixer run`: this process becomes the program, so its streams, signals and exit status are its own."""

import fcntl
import os
import signal
from pathlib import Path
from typing import NoReturn

from clfixer.core.errors import ClfixerError
from clfixer.intercept.config import Config
from clfixer.intercept.session import start

SPARE_DESCRIPTOR = 100
"""A file descriptor above those that shell scripts redirect."""


def exec_hooked(command: list[str], config: Config) -> NoReturn:
    if not command[0]:
        raise ClfixerError("name the program to run: clfixer run [OPTIONS] -- PROGRAM")
    session = start(config._replace(sees_every_buffer=True), program_pid=os.getpid())
    # This copy is inherited, so the server also stays for children that the program leaves running.
    fcntl.fcntl(session.lifeline, fcntl.F_DUPFD, SPARE_DESCRIPTOR)
    given = _given_environment()
    environment = {
        name: value for name, value in (given | session.changes_to(given)).items() if value is not None
    }
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise ClfixerError(f"cannot run {command[0]}: {error.strerror}") from None


def _given_environment() -> dict[str, str]:
    """Without the LC_CTYPE that Python sets for itself when it starts in the C locale."""
    given = dict(os.environ)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        given.pop("LC_CTYPE", None)
    return given
