"""What clfixer says about a program, as plain data that outlives the parse."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Reach = Literal["input", "header", "copy", "build"]
"""Where a fix can be made: in place, in a header in place, only in a copy, or only as a program builds."""


class Location(NamedTuple):
    path: str
    line: int
    """Counts from 1."""
    column: int
    """Counts characters from 1."""
    length: int = 1
    """Characters to underline, within the line."""
    source_line: str = ""


class Note(NamedTuple):
    message: str
    location: Location | None = None


class Replacement(NamedTuple):
    start: Location
    end: Location
    text: str


class FixSummary(NamedTuple):
    description: str
    assumption: str | None = None
    """What must be true for an unsafe fix to keep the results. None for a safe fix."""
    replacements: tuple[Replacement, ...] = ()
    """The edits as text. They are worked out only for the SARIF format."""
    reach: Reach = "input"

    @property
    def safe(self) -> bool:
        return self.assumption is None


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    location: Location
    notes: tuple[Note, ...] = ()
    fix: FixSummary | None = None
    targets: tuple[str, ...] = ()
    """The targets on which the fault shows."""

    @property
    def path(self) -> str:
        return self.location.path

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    def relocated(self, move: Callable[[Location], Location]) -> "Finding":
        """With its own location and those of its notes moved."""
        notes = tuple(Note(message, location and move(location)) for message, location in self.notes)
        return self._replace(location=move(self.location), notes=notes)
