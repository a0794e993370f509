"""Cuts a source line to fit the screen, and finds which of its cells to underline."""

import unicodedata

from clfixer.core.findings import Location
from clfixer.report.terminal import harmless

MAX_CHARACTERS = 110
LEAD_IN = 40
TAB = " " * 4
CUT = "..."


def snippet(location: Location) -> tuple[str, int, int]:
    """The line without its indentation, cut if it is long, and the mark's offset and width in it."""
    line = location.source_line.rstrip()
    start = location.column - 1
    indentation = first = min(len(line) - len(line.lstrip()), start)
    if min(len(line), start + location.length) - first > MAX_CHARACTERS:
        first = max(first, min(start - LEAD_IN, len(line) - MAX_CHARACTERS))
    last = first + MAX_CHARACTERS
    end = min(start + location.length, last)
    before = (CUT if first > indentation else "") + _visible(line[first:start])
    marked = _visible(line[start:end])
    after = _visible(line[end:last]) + (CUT if last < len(line) else "")
    return before + marked + after, _cells(before), max(1, _cells(marked))


def _visible(text: str) -> str:
    return harmless(text.replace("\t", TAB))


def _cells(text: str) -> int:
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
