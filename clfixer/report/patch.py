"""Writes a fix as a patch that `git apply` and `patch -p1` take."""

import os
import re
from difflib import Match, SequenceMatcher
from io import BytesIO
from itertools import groupby

from clfixer.core.source import display
from clfixer.report.terminal import harmless, paint

NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
NO_NEWLINE = b"\n\\ No newline at end of file\n"
LINE_STYLES = {"+": "added", "-": "removed", "@": "note"}


class _InPlace(SequenceMatcher[bytes]):
    """Compares line by line. Edits move no lines, and searching for moved ones takes quadratic time."""

    a: list[bytes]
    b: list[bytes]

    def get_matching_blocks(self) -> list[Match]:
        blocks, at = [], 0
        for is_same, lines in groupby(map(bytes.__eq__, self.a, self.b)):
            size = len(list(lines))
            blocks += [Match(at, at, size)] * is_same
            at += size
        return [*blocks, Match(at, at, 0)]


def patch(name: str, old: bytes, new: bytes) -> bytes:
    # To these tools only LF ends a line: a CR is part of it.
    before, after = BytesIO(old).readlines(), BytesIO(new).readlines()
    matcher = (_InPlace if len(before) == len(after) else SequenceMatcher)(None, before, after)
    lines = [b"--- %s\n" % _label("a", name), b"+++ %s\n" % _label("b", name)] * (old != new)
    for hunk in matcher.get_grouped_opcodes():
        ranges = _range(hunk[0][1], hunk[-1][2]), _range(hunk[0][3], hunk[-1][4])
        lines.append(b"@@ -%s +%s @@\n" % ranges)
        for how, old_start, old_end, new_start, new_end in hunk:
            lines += ((b" " if how == "equal" else b"-") + line for line in before[old_start:old_end])
            lines += (b"+" + line for line in after[new_start:new_end] if how != "equal")
    return b"".join(line if line.endswith(b"\n") else line + NO_NEWLINE for line in lines)


def for_terminal(data: bytes, *, colour: bool) -> str:
    """A patch, or with no colour any source, to be read and not applied."""
    lines = (harmless(display(line).expandtabs()) for line in data.splitlines())
    shown = (paint(line, LINE_STYLES[line[0]], colour) if line[:1] in LINE_STYLES else line for line in lines)
    return "".join(line + "\n" for line in shown)


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _label(side: str, name: str) -> bytes:
    label = os.fsencode(f"{side}/{name}")
    if NEEDS_ESCAPE.search(label):
        return b'"' + NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % match[0][0], label) + b'"'
    # Without the tab, `patch` takes what follows a space for a date.
    return label + b"\t" if b" " in label else label
