"""Turns the byte offsets that the parser gives into the lines and columns that users read."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from clfixer.core.findings import Location

LINE_BREAK = re.compile(rb"\r\n?|\n")

Splice = tuple[int, int, bytes]
"""A range of bytes, and what takes its place."""


def spliced(data: bytes, splices: Iterable[Splice]) -> bytes:
    """The ranges must be in order."""
    pieces, at = [], 0
    for start, end, text in splices:
        pieces += [data[at:start], text]
        at = end
    return b"".join([*pieces, data[at:]])


def display(text: bytes) -> str:
    return text.decode("utf-8", "replace")


class SourceFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self._locations: dict[tuple[int, int | None], Location] = {}

    @cached_property
    def line_starts(self) -> list[int]:
        first = len(BOM_UTF8) if self.data.startswith(BOM_UTF8) else 0
        # The extra byte makes a last line of what follows the last break, even if that is nothing.
        return [first, *accumulate(map(len, (self.data + b" ").splitlines(keepends=True)[:-1]))]

    @cached_property
    def newline(self) -> bytes:
        first = LINE_BREAK.search(self.data)
        return first[0] if first else b"\n"

    def line_of(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def offset_of(self, line: int, byte_column: int = 1) -> int:
        """The offset of a position as a compiler gives it, kept inside the file."""
        line = min(max(line, 1), len(self.line_starts))
        start = self.line_starts[line - 1]
        return min(start + max(byte_column, 1) - 1, start + len(self.text_of(line)))

    def locate(self, start: int, end: int | None = None) -> Location:
        """Memoised, since thousands of findings may have a note at one place."""
        if location := self._locations.get((start, end)):
            return location
        line = self.line_of(start)
        text, before = self.text_of(line), max(0, start - self.line_starts[line - 1])
        marked = text[before : before + (end or start) - start]
        column, length = len(display(text[:before])) + 1, max(1, len(display(marked)))
        location = self._locations[start, end] = Location(self.path, line, column, length, display(text))
        return location

    def text_of(self, line: int) -> bytes:
        starts = self.line_starts
        return self.data[starts[line - 1] : starts[line] if line < len(starts) else None].rstrip(b"\r\n")
