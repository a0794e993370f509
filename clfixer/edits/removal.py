"""Removes text, or items of a list, without leaving stray blanks or commas."""

import re
from collections.abc import Iterator, Set

from clfixer.edits.edit import Edit
from clfixer.frontend import Span

_BLANKS_TO_LINE_END = re.compile(rb"[ \t]*(?=[\r\n]|\Z)")


def removal(span: Span) -> Edit:
    """Removes the text, and any blanks that would then end its line."""
    rest = _BLANKS_TO_LINE_END.match(span.file.data, span.end)
    return Edit(_with_blanks_before(span._replace(end=rest.end())) if rest else span, b"")


def word_removal(word: Span) -> Edit:
    """Removes a specifier or attribute with the blanks on one side, unless they keep two tokens apart."""
    after = word.file.data[word.end : word.end + 1]
    if after in (b" ", b"\t"):
        return Edit(word._replace(end=word.end + 1), b"")
    return Edit(_with_blanks_before(word) if after in b"\r\n,;=)]" else word, b"")


def _with_blanks_before(span: Span) -> Span:
    return span._replace(start=len(span.file.data[: span.start].rstrip(b" \t")))


def item_removals(items: list[Span], gone: Set[int]) -> Iterator[Edit]:
    """Remove the items at these positions, with their commas. At least one must stay."""
    first_kept = next(index for index in range(len(items)) if index not in gone)
    if first_kept:
        kept = items[first_kept]
        yield Edit(items[0]._replace(end=kept.end - len(kept.text.lstrip(b" \t"))), b"")
    for index in sorted(gone):
        if index > first_kept:
            yield Edit(items[index]._replace(start=items[index].start - 1), b"")
