"""`clfixer run`: this process becomes the program, so its streams, signals and exit status are its own."""

import fcntl
import os
import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from clfixer.cli.commands import command
from clfixer.cli.options import NoCache, Selection, Unsafe, target_option
from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import Settings
from clfixer.intercept.config import Config
from clfixer.intercept.session import start

SPARE_DESCRIPTOR = 100
"""A file descriptor above those that shell scripts redirect."""


# From the program's name on, every word is the program's own.
@command(context_settings={"allow_interspersed_args": False}, options_metavar="[OPTIONS] --")
def run(
    program: Annotated[list[str], Argument(metavar="PROGRAM...", help="The program and its arguments.")],
    *,
    targets: Annotated[list[str] | None, target_option("the device that the program builds for")] = None,
    selection: Selection,
    unsafe: Unsafe = False,
    dump: Annotated[
        str | None, Option(metavar="DIR", help="Save each program, its options and its fixed form.")
    ] = None,
    record: Annotated[
        str | None, Option(metavar="DIR", help="Save kernel launches, for `verify --replay`.")
    ] = None,
    as_target: Annotated[
        bool, Option("--as-target", help="Report the target's limits and extensions to the program.")
    ] = False,
    no_cache: NoCache = False,
) -> None:
    """Run a program, fixing each kernel that it builds."""
    if not program[0]:
        raise ClfixerError("name the program to run: clfixer run [OPTIONS] -- PROGRAM")
    select, extend_select, ignore = selection
    settings = Settings.create(targets or (), select or None, extend_select, ignore, unsafe)
    session = start(Config(settings, bool(targets), as_target, not no_cache, dump, record, os.getpid()))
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
