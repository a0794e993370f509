"""A change as a patch that `git apply` and `patch -p1` take."""

import os
import re
from difflib import diff_bytes, unified_diff
from io import BytesIO

from clfixer.report.terminal import harmless, paint
from clfixer.source import display

NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
LINE_STYLES = {"+": "added", "-": "removed", "@": "note"}


def patch(name: str, old: bytes, new: bytes) -> bytes:
    # To these tools only LF ends a line: a CR is part of it.
    lines = diff_bytes(
        unified_diff, BytesIO(old).readlines(), BytesIO(new).readlines(), _label("a", name), _label("b", name)
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def for_terminal(data: bytes, *, colour: bool) -> str:
    """A patch, or with no colour any source, to be read and not applied."""
    lines = (harmless(display(line).expandtabs()) for line in data.splitlines())
    return "".join(
        (paint(line, LINE_STYLES[line[0]], colour) if line[:1] in LINE_STYLES else line) + "\n"
        for line in lines
    )


def _label(side: str, name: str) -> bytes:
    label = os.fsencode(f"{side}/{name}")
    if NEEDS_ESCAPE.search(label):
        return b'"' + NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % match[0][0], label) + b'"'
    # Without the tab, `patch` takes what follows a space for a date.
    return label + b"\t" if b" " in label else label
