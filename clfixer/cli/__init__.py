"""The `clfixer` command. Each subcommand is a module with an `execute`, imported only when it is run."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from clfixer.cli.console import complain
from clfixer.cli.parser import parse_arguments
from clfixer.core.errors import ClfixerError

CANNOT_DO_THE_JOB = 2


def main(argv: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed by the caller, as in `clfixer check . >&-`.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        status: int = import_module(f"clfixer.cli.{arguments.command}").execute(arguments)
    except ClfixerError as error:
        complain(str(error))
    except KeyboardInterrupt:
        return _die_of(signal.SIGINT)
    except BrokenPipeError:
        return _die_of(signal.SIGPIPE)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    else:
        return status
    return CANNOT_DO_THE_JOB


def _die_of(number: int) -> int:
    """A shell stops a loop on Ctrl-C only if its child died of the signal."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return 128 + number
