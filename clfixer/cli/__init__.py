"""The `clfixer` command, which ends in an exit status or a signal and never in a traceback for bad input."""

import os
import signal
import sys
from collections.abc import Sequence

from clfixer.cli.console import CANNOT_DO_THE_JOB, complain
from clfixer.core.errors import ClfixerError


def main(argv: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed by the caller, as in `clfixer check . >&-`.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except ClfixerError as error:
        complain(str(error))
    except KeyboardInterrupt:
        return _die_of(signal.SIGINT)
    except BrokenPipeError:
        return _die_of(signal.SIGPIPE)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return CANNOT_DO_THE_JOB


def _dispatch(words: list[str]) -> int:
    # With no options to parse, the program need not wait for typer, which would double its delay.
    if words[:2] == ["run", "--"] and words[2:]:
        from clfixer.cli.launch import launch

        launch(words[2:])
    from clfixer.cli.commands import dispatch

    return dispatch(words)


def _die_of(number: int) -> int:
    """A shell stops a loop on Ctrl-C only if its child died of the signal."""
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return 128 + number
