"""Fixes as rules describe them, and how several are applied at once."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from clfixer.core.source import LINE_BREAK, spliced
from clfixer.frontend import CodeFile, Span


class Basis(IntEnum):
    """What a fix rests on. Each takes in those before it. If that can differ between builds, it is unsafe."""

    SYNTAX = 1
    """The statements that it edits, and other declarations of what those declare."""
    USES = 2
    """Every use of what it changes, and what those name. A number type may be any other number type."""
    DECLARATIONS = 3
    """The exact types of what they name. A number may be any other number."""
    CONSTANTS = 4
    """The types and values of their constants, except in subscripts."""
    VALUES = 5
    """All that decides their variables' values and whether they run, in callers and callees too."""


class Edit(NamedTuple):
    span: Span
    text: bytes
    """The line breaks of the text that it replaces are kept after it."""

    @staticmethod
    def before(span: Span, text: bytes) -> "Edit":
        return Edit(Span(span.file, span.start, span.start), text)

    @staticmethod
    def after(span: Span, text: bytes) -> "Edit":
        return Edit(Span(span.file, span.end, span.end), text)


class Fix(NamedTuple):
    """Edits that are applied together or not at all."""

    description: str
    edits: tuple[Edit, ...]
    assumption: str | None = None
    """What must be true for the results to stay the same. With one, the fix is unsafe."""
    is_local: bool = False
    """Right whatever the rest of the program is: also in a shared header, or beside an error."""
    is_preparation: bool = False
    """It only makes the real fix possible in the next round, as by expanding a macro."""
    basis: Basis = Basis.VALUES
    within: Span | None = None
    """An expression that holds the edits, if the rest of its statement does not matter to them."""
    inputs: frozenset[bytes] = frozenset()
    """The macros whose values in this build it rests on. The driver fills them in."""

    @staticmethod
    def of_all(
        description: str,
        edits: Sequence[Edit | None],
        assumption: str | None = None,
        *,
        basis: Basis = Basis.VALUES,
    ) -> "Fix | None":
        """None if there is no edit, or if one could not be written. A macro may give one edit twice."""
        written = tuple(dict.fromkeys(filter(None, edits)))
        return Fix(description, written, assumption, basis=basis) if written and all(edits) else None


def compatible(fixes: Iterable[Fix]) -> list[Fix]:
    """The fixes that touch no earlier one's text. The rest come back in the next round."""
    taken: dict[CodeFile, list[tuple[int, int]]] = {}
    chosen = []
    for fix in fixes:
        if not any(_touches(taken.get(edit.span.file, []), edit.span) for edit in fix.edits):
            chosen.append(fix)
            for edit in fix.edits:
                insort(taken.setdefault(edit.span.file, []), edit.span[1:])
    return chosen


def _touches(ranges: list[tuple[int, int]], span: Span) -> bool:
    index = bisect_left(ranges, (span.end + 1,))
    return index > 0 and ranges[index - 1][1] >= span.start


def apply_edits(file: CodeFile, edits: Iterable[Edit]) -> bytes:
    """The file's bytes with the edits made. Every line keeps its number."""
    ordered = sorted(edits, key=lambda edit: edit.span[1:])
    return spliced(file.data, ((edit.span.start, edit.span.end, replacement_text(edit)) for edit in ordered))


def replacement_text(edit: Edit) -> bytes:
    breaks = LINE_BREAK.findall(edit.span.text)
    splice = b"\\" if breaks and edit.span.file.directive_at(edit.span.start) else b""
    return edit.text + b"".join(splice + each for each in breaks)
