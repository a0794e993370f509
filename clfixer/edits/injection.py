"""Defines the function `clfixer_zero` that some fixes call, without moving any line of the file.

clspv ignores `#line` in its messages, so it is written on one line that the file already has.
"""

import re
import zlib
from itertools import islice
from pathlib import Path

from clfixer.analysis.syntax.declarations import FIRST_VERSION_WITH_STATIC, redefines
from clfixer.core.lazy import lazy
from clfixer.core.source import LINE_BREAK
from clfixer.edits.edit import Edit
from clfixer.frontend import lexer
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

_STEM = b"clfixer_zero"
_SOURCE = Path(__file__).with_name("helpers") / "zero.cl"


class Injector:
    """Names the helper for one parsed program, and writes it if edits call it. Use `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._names: dict[CodeFile, bytes] = {}

    @lazy
    def _source(self) -> bytes:
        return b" ".join(_SOURCE.read_bytes().split())

    @lazy
    def can_inject(self) -> bool:
        """False if the program gives one of the helper's words a meaning of its own."""
        return not redefines(self._unit, lexer.words_in(lexer.blank_comments(self._source)) - {_STEM})

    def name(self, file: CodeFile) -> bytes:
        """Each file has its own copy and name, since hosts join files and headers have many includers."""
        if file not in self._names:
            self._names[file] = self._earlier_name(file) or self._new_name(file)
        return self._names[file]

    def definitions(self, file: CodeFile, edits: list[Edit]) -> list[Edit]:
        """The edit that defines the helper, if these edits call it and the file lacks it."""
        name = self._names.get(file)
        if name is None or name in file.data or not any(name in edit.text for edit in edits):
            return []
        text = self._source.replace(_STEM, name)
        has_static = self._unit.program.options.version >= FIRST_VERSION_WITH_STATIC
        return [_placed(file, text if has_static else text.removeprefix(b"static "))]

    def _earlier_name(self, file: CodeFile) -> bytes | None:
        """Of a copy that an earlier fix has put into the file."""
        first = re.search(_STEM + rb"_[0-9a-f]+", file.code)
        if first is None or file.is_conditional(first.start()):
            return None
        # Compared token by token, since the file may have been formatted.
        wanted = lexer.token_texts(lexer.blank_comments(self._source.partition(_STEM)[2]))
        found = islice(lexer.each_token(file.code, first.end()), len(wanted))
        return first[0] if [token.text for token in found] == wanted else None

    def _new_name(self, file: CodeFile) -> bytes:
        texts = [
            *(each.data for each in self._unit.files),
            *self._unit.macros.definitions,
            *self._names.values(),
        ]
        number = zlib.crc32(file.data)
        while any((name := b"%s_%06x" % (_STEM, number % (1 << 24))) in text for text in texts):
            number += 1
        return name


def _placed(file: CodeFile, text: bytes) -> Edit:
    """On the first blank line before any code, or else in front of the first code or comment."""
    fallback = None
    at = file.line_starts[0]
    # In code, comments and splices have no line breaks, so a line starts outside both.
    for line_end in (*LINE_BREAK.finditer(file.code), None):
        if file.guard_end and at > file.directives[-1].start:
            break
        end = line_end.start() if line_end else len(file.code)
        code = file.code[at:end].strip()
        is_directive = code.startswith(b"#")
        if not is_directive and not file.is_conditional(at) and at >= file.guard_end:
            if not file.data[at:end].strip():
                return Edit(Span(file, at, at), text)
            fallback = fallback or Edit(Span(file, at, at), text + b" ")
        if code and not is_directive:
            break
        at = line_end.end() if line_end else at
    if fallback:
        return fallback
    # All code before the first use is under `#if`. Lines must move, and `#line` restores their numbers.
    at = file.offset_of(file.line_of(file.guard_end) + 1) if file.guard_end else file.line_starts[0]
    return Edit(Span(file, at, at), b"%s%s#line %d%s" % (text, file.newline, file.line_of(at), file.newline))
