"""Defines the function `clfixer_zero` that some fixes call, without moving any line of the file.

clspv ignores `#line` in its messages, so it is written on one line that the file already has.
"""

import re
import zlib
from itertools import islice
from pathlib import Path

from clfixer.analysis.syntax.declarations import FIRST_VERSION_WITH_STATIC, redefines
from clfixer.edits.edit import Edit
from clfixer.frontend import CodeFile, Span, Unit, lexer

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_STEM = b"clfixer_zero"
_SOURCE = b" ".join((Path(__file__).with_name("helpers") / "zero.cl").read_bytes().split())
_CODE = lexer.blank_comments(_SOURCE)


def can_inject(unit: Unit) -> bool:
    """False if the program gives one of the helper's words a meaning of its own. Use `unit.analysis`."""
    return not redefines(unit, lexer.words_in(_CODE) - {_STEM})


class Injector:
    """Names the helper for one parsed program, and writes it if edits call it. Use `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._names: dict[CodeFile, bytes] = {}

    def name(self, file: CodeFile) -> bytes:
        """Each file has its own copy and name, since hosts join files and headers have many includers."""
        if file not in self._names:
            self._names[file] = _earlier_name(file) or self._new_name(file)
        return self._names[file]

    def definitions(self, file: CodeFile, edits: list[Edit]) -> list[Edit]:
        """The edit that defines the helper, if these edits call it and the file lacks it."""
        name = self._names.get(file)
        if name is None or name in file.data or not any(name in edit.text for edit in edits):
            return []
        text = _SOURCE.replace(_STEM, name)
        has_static = self._unit.program.options.version >= FIRST_VERSION_WITH_STATIC
        return [_placed(file, text if has_static else text.removeprefix(b"static "))]

    def _new_name(self, file: CodeFile) -> bytes:
        texts = [each.data for each in self._unit.files]
        texts += [*self._unit.macros.definitions, *self._names.values()]
        number = zlib.crc32(file.data)
        while any((name := b"%s_%06x" % (_STEM, number % (1 << 24))) in text for text in texts):
            number += 1
        return name


def _earlier_name(file: CodeFile) -> bytes | None:
    """Of a copy that an earlier fix has put into the file."""
    first = re.search(_STEM + rb"_[0-9a-f]+", file.code)
    if first is None or file.is_conditional(first.start()):
        return None
    # Compared token by token, since the file may have been formatted.
    wanted = lexer.token_texts(_CODE.partition(_STEM)[2])
    found = islice(lexer.each_token(file.code, first.end()), len(wanted))
    return first[0] if [token.text for token in found] == wanted else None


def _placed(file: CodeFile, text: bytes) -> Edit:
    """On the first blank line before any code, or else in front of the first code or comment."""
    fallback = None
    # In code, comments and splices have no line breaks, so a line starts outside both.
    for line in _LINE.finditer(file.code, file.line_starts[0]):
        at, code = line.start(), line[0].strip()
        if file.guard_end and at > file.directives[-1].start:
            break
        if not code.startswith(b"#") and not file.is_conditional(at) and at >= file.guard_end:
            if not file.data[at : line.end()].strip():
                return Edit(Span(file, at, at), text)
            fallback = fallback or Edit(Span(file, at, at), text + b" ")
        if code and not code.startswith(b"#"):
            break
    if fallback:
        return fallback
    # All code before the first use is under `#if`. Lines must move, and `#line` restores their numbers.
    at = file.offset_of(file.line_of(file.guard_end) + 1) if file.guard_end else file.line_starts[0]
    return Edit(Span(file, at, at), b"%s%s#line %d%s" % (text, file.newline, file.line_of(at), file.newline))
