"""Runs a compiler in a child process with a time limit, since compilers crash and hang."""

import math
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.core.source import display

TIME_LIMIT_VARIABLE = "CLFIXER_COMPILE_TIMEOUT"
DEFAULT_TIME_LIMIT = 60.0


class Outcome(NamedTuple):
    status: int
    output: str
    """Standard output and error together."""
    breakdown: str | None = None
    """How it crashed or hung, worded to follow the compiler's name."""


def configured_time_limit() -> float:
    text = os.environ.get(TIME_LIMIT_VARIABLE) or str(DEFAULT_TIME_LIMIT)
    with suppress(ValueError):
        if 0 < float(text) <= 86400:
            return float(text)
    raise ClfixerError(f"{TIME_LIMIT_VARIABLE} must be a number of seconds, up to a day's, not {text!r}")


def run(
    command: Sequence[str],
    folder: Path | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    environment: Mapping[str, str] | None = None,
) -> Outcome:
    # The limit on CPU time ends a spinning compiler even if clfixer itself is killed.
    limited = f'ulimit -c 0; ulimit -t {math.ceil(time_limit) * 4} 2>/dev/null; exec "$@"'
    with subprocess.Popen(
        ["/bin/sh", "-c", limited, "sh", *command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        try:
            output = display(child.communicate(timeout=time_limit)[0])
        except subprocess.TimeoutExpired as expired:
            breakdown = f"did not finish in {time_limit:g} s; {TIME_LIMIT_VARIABLE} sets the limit"
            return Outcome(-signal.SIGKILL, display(expired.output or b""), breakdown)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    if child.returncode < 0:
        return Outcome(child.returncode, output, f"crashed ({signal.strsignal(-child.returncode)})")
    return Outcome(child.returncode, output)
