"""rocFFT's log of the kernels that it compiles: many programs in one file."""

import re
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.core.language import LOG_MARK
from clfixer.frontend.program import Program

_MARK = rb"(?m)^// ROCFFT_RTC_(BEGIN|END) .*\n?"


class Entry(NamedTuple):
    program: Program
    """Blank lines stand for all that comes before, so that findings have the log's line numbers."""
    start: int
    end: int
    padding: int


def entries(log: Program) -> list[Entry]:
    """Empty for a file that is no such log."""
    source = log.source
    marks = list(re.finditer(_MARK, source)) if LOG_MARK in source else []
    options = log.options._replace(language="hip")
    found = []
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if mark[1] == b"BEGIN":
            lines = source.count(b"\n", 0, mark.end())
            if following is None or following[1] != b"END":
                raise ClfixerError(
                    f"{log.path}: the kernel that begins on line {lines} has no ROCFFT_RTC_END"
                )
            text = b"\n" * lines + source[mark.end() : following.start()]
            found.append(
                Entry(log._replace(source=text, options=options), mark.end(), following.start(), lines)
            )
    return found


def joined(log: Program, parts: list[Entry], texts: list[bytes]) -> bytes:
    """The log with each entry's program replaced."""
    pieces, at = [], 0
    for entry, text in zip(parts, texts, strict=True):
        pieces += [log.source[at : entry.start], text[entry.padding :]]
        at = entry.end
    return b"".join([*pieces, log.source[at:]])
