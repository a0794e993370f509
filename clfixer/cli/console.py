"""Writes to the standard streams: unbuffered, in colour where wanted, and without control characters."""

import os
import sys
from typing import TextIO

from clfixer.report.terminal import harmless, paint

CANNOT_DO_THE_JOB = 2
"""The exit status that goes with an error of clfixer's own."""


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or is_capable_terminal(stream)


def is_capable_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(stream: TextIO, content: str | bytes) -> None:
    """Unbuffered, so that a closed pipe or a full disk raises here, and not again when Python exits."""
    data = content.encode(stream.encoding, "backslashreplace") if isinstance(content, str) else content
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(stream.fileno(), rest) :]


def complain(message: str, severity: str = "error") -> None:
    label = paint(f"{severity}:", severity, wants_colour(sys.stderr))
    write(sys.stderr, f"clfixer: {label} {harmless(message)}\n")
