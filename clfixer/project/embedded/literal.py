"""A kernel in a host's string, with the offsets that map findings and fixes back to the host's file."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from clfixer.core.findings import Location, Replacement
from clfixer.core.options import BuildOptions
from clfixer.core.source import SourceFile, Splice

_WORD_OR_BYTE = re.compile(rb"[\w\x80-\xff]+|.", re.DOTALL)

TEMPLATE = "it is a template with fields to fill in"
JOINED = "it is joined with other text"


class Piece(NamedTuple):
    """What stands between one pair of quotes."""

    text: bytes
    offsets: Sequence[int]
    """In the host file: of each byte of the text, and of its end."""
    escape: Callable[[bytes], bytes]

    @staticmethod
    def of(host: SourceFile, start: int, end: int, escape: Callable[[bytes], bytes]) -> "Piece":
        return Piece(host.data[start:end], range(start, end + 1), escape)

    def substituted(self, special: re.Pattern[bytes], value: Callable[[bytes], bytes]) -> "Piece":
        """What `special` matches stands for its `value`, and the rest for itself."""
        parts, offsets, at = [], list[int](), 0
        for match in special.finditer(self.text):
            meaning = value(match[0])
            parts += [self.text[at : match.start()], meaning]
            offsets += [*self.offsets[at : match.start()], *[self.offsets[match.start()]] * len(meaning)]
            at = match.end()
        return Piece(b"".join([*parts, self.text[at:]]), [*offsets, *self.offsets[at:]], self.escape)


class Literal:
    """A string made of one or more adjacent pieces, which the host's language joins."""

    def __init__(
        self, host: SourceFile, pieces: Sequence[Piece], *, is_whole: bool = True, doubt: str | None = None
    ) -> None:
        self.host = host
        self.text = b"".join(piece.text for piece in pieces)
        self.start = host.locate(pieces[0].offsets[0])
        self.is_whole = is_whole
        self.doubt = doubt
        """Why the driver may get other text. Then it is checked only if it parses, and never fixed."""
        self.builds = [BuildOptions()]
        """The options of each build, as far as the host's source shows them."""
        self.library_dirs: tuple[str, ...] = ()
        """Where the library that builds it looks for headers of its own."""
        self._kernel = SourceFile(host.path, self.text)
        starts = accumulate((len(piece.text) for piece in pieces), initial=0)
        self._pieces = list(zip(starts, pieces, strict=False))

    def locate(self, location: Location) -> Location:
        if location.path != self.host.path:
            return location
        first = self._offset(location)
        last = self._offset(location._replace(column=location.column + location.length))
        return self.host.locate(*next(self._host_edits(first, last, b""))[:2])

    def changes_for(self, text: bytes) -> list[Splice]:
        """The smallest changes that turn the string's value into `text`."""
        old, new = self.text.splitlines(keepends=True), text.splitlines(keepends=True)
        # Edits keep every line in its place. Where lines did move, comparing words would take too long.
        if len(old) != len(new):
            return list(_compared(old, new, 0))
        changes: list[Splice] = []
        for at, before, after in zip(accumulate(map(len, old), initial=0), old, new, strict=False):
            if before != after:
                changes += _compared(_WORD_OR_BYTE.findall(before), _WORD_OR_BYTE.findall(after), at)
        return changes

    def change_for(self, replacement: Replacement) -> Splice:
        return self._offset(replacement.start), self._offset(replacement.end), replacement.text.encode()

    def on_host(self, changes: Iterable[Splice]) -> list[Splice]:
        return [edit for change in changes for edit in self._host_edits(*change)]

    def _offset(self, location: Location) -> int:
        before = self._kernel.text_of(location.line).decode("utf-8", "surrogateescape")[: location.column - 1]
        return self._kernel.offset_of(location.line) + len(before.encode("utf-8", "surrogateescape"))

    def _host_edits(self, start: int, end: int, text: bytes) -> Iterator[Splice]:
        """One for each piece that the range touches, so that what lies between pieces stays."""
        for first, piece in self._pieces:
            last = first + len(piece.text)
            if start < last or piece is self._pieces[-1][1]:
                inside = max(start, first) - first, min(end, last) - first
                yield piece.offsets[inside[0]], piece.offsets[inside[1]], piece.escape(text)
                text = b""
                if end <= last:
                    return


def _compared(old: list[bytes], new: list[bytes], at: int) -> Iterator[Splice]:
    offsets = list(accumulate(map(len, old), initial=at))
    for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield offsets[first], offsets[last], b"".join(new[new_first:new_last])
