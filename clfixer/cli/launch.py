"""Makes this process the program of `clfixer run`, so its streams, signals and exit status are its own.

The program waits for all that is imported here, so that is kept to little.
"""

import fcntl
import os
import signal
from pathlib import Path
from typing import NoReturn

from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import default_settings
from clfixer.intercept.config import Config
from clfixer.intercept.session import start

SPARE_DESCRIPTOR = 100
"""A file descriptor above those that shell scripts redirect."""


def launch(program: list[str], config: Config | None = None) -> NoReturn:
    """Without `config`, every option has its default."""
    if not program[0]:
        raise ClfixerError("name the program to run: clfixer run [OPTIONS] -- PROGRAM")
    config = config or Config(default_settings())
    session = start(config._replace(program_pid=os.getpid()))
    # This copy is inherited, so the server also stays for children that the program leaves running.
    fcntl.fcntl(session.lifeline, fcntl.F_DUPFD, SPARE_DESCRIPTOR)
    given = _given_environment()
    changed = given | session.changes_to(given)
    environment = {name: value for name, value in changed.items() if value is not None}
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(program[0], program, environment)
    except OSError as error:
        session.report_not_run()
        raise ClfixerError(f"cannot run {program[0]}: {error.strerror}") from None


def _given_environment() -> dict[str, str]:
    """Without the LC_CTYPE that Python sets for itself when it starts in the C locale."""
    given = dict(os.environ)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        given.pop("LC_CTYPE", None)
    return given
