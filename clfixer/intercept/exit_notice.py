"""A line that the server prints when the program ends, however it ends."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from clfixer.intercept.advice import line

NOTHING_BUILT = (
    "saw no program built, so nothing was checked or fixed. If kernels did run, they came from a cache of "
    "binaries, or were built out of reach: by a static or set-uid program, or with a cleared environment"
)
"""Without this, a program that the hook cannot reach would pass silently."""


class ExitNotice:
    """The shim cannot print it: the program may be killed, or may never have loaded the shim."""

    def __init__(self, stderr: int | None, program: int, text: Callable[[], str]) -> None:
        self._stderr = stderr
        self._program = program
        self._text = text

    @property
    def is_pending(self) -> bool:
        return self._stderr is not None

    def cancel(self) -> None:
        """Lets go of the program's stream, whose reader may be waiting for its end."""
        if self._stderr is not None:
            os.close(self._stderr)
            self._stderr = None

    def give(self) -> None:
        if self._stderr is not None:
            with suppress(OSError):
                os.write(self._stderr, line(self._text()).encode(errors="replace"))
        self.cancel()

    def give_if_ended(self) -> None:
        if self.is_pending and _has_ended(self._program):
            self.give()


def _has_ended(process: int) -> bool:
    """A zombie counts as ended: its parent may read stderr to its end before it reaps the process."""
    try:
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[:1] == [b"Z"]
    except OSError:
        return True
