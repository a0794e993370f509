"""A progress bar, for runs that turn out long on a terminal."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial

from clfixer.cli.console import is_capable_terminal

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Progress(ExitStack):
    def __init__(self, verb: str, total: int) -> None:
        super().__init__()
        self.verb = verb
        self.total = total
        self.next_draw = time.monotonic() + DELAY_SECONDS if is_capable_terminal(sys.stderr) else math.inf

    def show(self, done: int) -> None:
        if time.monotonic() >= self.next_draw:
            self._draw(completed=done)
            self.next_draw = time.monotonic() + REDRAW_SECONDS

    @cached_property
    def _draw(self) -> Callable[..., None]:
        from rich import console, progress

        columns = self.verb, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
        # No refreshing thread and no redirection: workers are forked while the bar is up.
        bar = progress.Progress(
            *columns,
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task(self.verb, total=self.total)
        return partial(self.enter_context(bar).update, task, refresh=True)
