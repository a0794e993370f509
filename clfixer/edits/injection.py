"""Defines the helper functions that fixes call, without moving any line of the file.

clspv ignores `#line` in its messages, so a helper is written on one line that the file already has.
"""

import re
import zlib
from pathlib import Path

from clfixer.analysis.syntax.declarations import FIRST_VERSION_WITH_STATIC, redefines
from clfixer.core.lazy import lazy
from clfixer.core.source import LINE_BREAK
from clfixer.edits.edit import Edit
from clfixer.frontend import lexer
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

_FOLDER = Path(__file__).with_name("helpers")


class Helper:
    """The function `clfixer_NAME` in `helpers/NAME.cl`."""

    def __init__(self, name: str) -> None:
        self._path = _FOLDER / f"{name}.cl"
        self.stem = f"clfixer_{name}".encode()

    @lazy
    def source(self) -> bytes:
        return b" ".join(self._path.read_bytes().split())

    @lazy
    def words(self) -> set[bytes]:
        return lexer.words_in(lexer.blank_comments(self.source)) - {self.stem}


class Injector:
    """Names helpers for one parsed program, and writes those that edits call. Use `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._names: dict[tuple[CodeFile, Helper], bytes] = {}
        self._usable: dict[Helper, bool] = {}

    def can_inject(self, helper: Helper) -> bool:
        """False if the program gives one of the helper's words a meaning of its own."""
        if helper not in self._usable:
            self._usable[helper] = not redefines(self._unit, helper.words)
        return self._usable[helper]

    def name(self, helper: Helper, file: CodeFile) -> bytes:
        """Each file has its own copy and name, since hosts join files and headers have many includers."""
        if (file, helper) not in self._names:
            self._names[file, helper] = self._earlier_name(helper, file) or self._new_name(helper, file)
        return self._names[file, helper]

    def definitions(self, file: CodeFile, edits: list[Edit]) -> list[Edit]:
        """The edit, if any, that defines the helpers which these edits call."""
        needed = [
            self._definition(helper, name)
            for (owner, helper), name in self._names.items()
            if owner is file and name not in file.data and any(name in edit.text for edit in edits)
        ]
        return [_placed(file, b" ".join(needed))] if needed else []

    def _definition(self, helper: Helper, name: bytes) -> bytes:
        text = helper.source.replace(helper.stem, name)
        has_static = self._unit.program.options.version >= FIRST_VERSION_WITH_STATIC
        return text if has_static else text.removeprefix(b"static ")

    def _earlier_name(self, helper: Helper, file: CodeFile) -> bytes | None:
        """Of a copy that an earlier fix has put into the file."""
        first = re.search(helper.stem + rb"_[0-9a-f]+", file.code)
        if first is None or file.is_conditional(first.start()):
            return None
        # Compared token by token, since the file may have been formatted since.
        wanted = lexer.blank_comments(helper.source.partition(helper.stem)[2])
        end = lexer.closing_bracket(file.code, file.code.find(b"{", first.end()))
        found = file.code[first.end() : end]
        return first[0] if lexer.token_texts(found) == lexer.token_texts(wanted) else None

    def _new_name(self, helper: Helper, file: CodeFile) -> bytes:
        texts = [*(each.data for each in self._unit.files), *self._unit.macros.definitions]
        texts += self._names.values()
        number = zlib.crc32(file.data)
        while any((name := b"%s_%06x" % (helper.stem, number % (1 << 24))) in text for text in texts):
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
