"""A progress bar, for runs that turn out long on a terminal."""

import sys
import time
from typing import TYPE_CHECKING, Self

from clfixer.cli.console import is_capable_terminal

if TYPE_CHECKING:
    import rich.progress

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Progress:
    def __init__(self, verb: str, total: int) -> None:
        self.verb = verb
        self.total = total
        self.wanted = is_capable_terminal(sys.stderr)
        self.next_draw = time.monotonic() + DELAY_SECONDS
        self.bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar:
            self.bar.stop()

    def show(self, done: int) -> None:
        if self.wanted and time.monotonic() >= self.next_draw:
            self.bar = self.bar or self._start()
            self.bar.update(self.bar.task_ids[0], completed=done, refresh=True)
            self.next_draw = time.monotonic() + REDRAW_SECONDS

    def _start(self) -> "rich.progress.Progress":
        from rich import console, progress

        # No refreshing thread and no redirection: workers are forked while the bar is up.
        bar = progress.Progress(
            self.verb,
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self.verb, total=self.total)
        bar.start()
        return bar
