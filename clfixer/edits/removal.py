"""Removes text, or items of a list, without leaving stray blanks or commas."""

import re
from collections.abc import Iterator, Set

from clfixer.edits.edit import Edit
from clfixer.frontend.tree import Span

_BLANKS_TO_LINE_END = re.compile(rb"[ \t]*(?=[\r\n]|\Z)")


def removal(span: Span) -> Edit:
    """Removes the text, and any blanks that would then end its line."""
    file, start, end = span
    if rest := _BLANKS_TO_LINE_END.match(file.data, end):
        end = rest.end()
        while start and file.data[start - 1] in b" \t":
            start -= 1
    return Edit(Span(file, start, end), b"")


def item_removals(items: list[Span], gone: Set[int]) -> Iterator[Edit]:
    """Remove the items at these positions, with their commas. At least one must stay."""
    first_kept = next(index for index in range(len(items)) if index not in gone)
    if first_kept:
        kept = items[first_kept]
        yield Edit(items[0]._replace(end=kept.end - len(kept.text.lstrip(b" \t"))), b"")
    for index in sorted(gone):
        if index > first_kept:
            yield Edit(items[index]._replace(start=items[index].start - 1), b"")
