"""A source file with its code and directives, lexed once for all who ask."""

import os
from bisect import bisect_left, bisect_right
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from clfixer.core.lazy import LazyTable, lazy
from clfixer.core.source import SourceFile
from clfixer.frontend import lexer
from clfixer.frontend.lexer import Dialect, Directive

_START = attrgetter("start")


class HeaderName(NamedTuple):
    """The operand of an `#include`. Its offsets take in the quotes or angle brackets."""

    name: str
    is_angled: bool
    start: int
    end: int


class _Lexed:
    """What follows from the text alone."""

    def __init__(self, code: bytes) -> None:
        self.code = code
        self.words = LazyTable[tuple[int, int], set[bytes]](lambda ends: lexer.words_in(code[slice(*ends)]))

    @lazy
    def directives(self) -> list[Directive]:
        return lexer.directives(self.code)


@lru_cache(maxsize=16)
def _lex(data: bytes, dialect: Dialect) -> _Lexed:
    """Programs share headers, and one source is often parsed under many options."""
    return _Lexed(lexer.blank_comments(data, dialect))


class CodeFile(SourceFile):
    def __init__(
        self, path: str, data: bytes, dialect: Dialect = lexer.OPENCL, *, system: bool = False
    ) -> None:
        super().__init__(path, data)
        self.dialect = dialect
        self.system = system
        """One of clang's own headers."""

    @staticmethod
    def of_code(code: bytes) -> "CodeFile":
        """For text that has been lexed already, in its own dialect."""
        file = CodeFile("", code)
        file._lexed = _Lexed(code)
        return file

    @lazy
    def _lexed(self) -> _Lexed:
        return _lex(self.data, self.dialect)

    @lazy
    def code(self) -> bytes:
        """The data with comments and quoted text blanked out; offsets are the same."""
        return self._lexed.code

    @lazy
    def directives(self) -> list[Directive]:
        return self._lexed.directives

    @lazy
    def includes(self) -> list[HeaderName]:
        """Those in any branch of an `#if`, but not those that a macro gives."""
        named = (self.header_of(each) for each in self.directives if each.name == b"include")
        return list(filter(None, named))

    def header_of(self, directive: Directive) -> HeaderName | None:
        operand = lexer.tokens(self.code, directive.start, directive.end)[2:3]
        opening = operand[0].text[:1] if operand else b""
        if opening not in (b'"', b"<"):
            return None
        # A header's name has neither escapes nor comments, so it is read from the data.
        start = operand[0].start
        last = self.data.find(b">" if opening == b"<" else b'"', start + 1, directive.end)
        name = os.fsdecode(lexer.joined_lines(self.data[start + 1 : last], self.dialect))
        return HeaderName(name, opening == b"<", start, last + 1) if last > start + 1 else None

    @lazy
    def conditionals(self) -> list[tuple[int, int]]:
        """Ranges from `#if` to `#endif` that are in no other, leaving out an include guard."""
        directives = self.directives[2:-1] if self.guard_end else self.directives
        ranges, depth, start = [], 0, 0
        for directive in directives:
            if directive.name.startswith(b"if"):
                start = start if depth else directive.start
                depth += 1
            elif directive.name == b"endif":
                depth -= 1
                if not depth:
                    ranges.append((start, directive.end))
        return ranges

    @lazy
    def guard_end(self) -> int:
        """Where the `#define` of an include guard ends; 0 without one."""
        if len(self.directives) < 3:
            return 0
        test, define, *inner, last = self.directives
        depth = 0
        for directive in inner:
            depth += directive.nesting
            if depth < 0 or (not depth and directive.name.startswith(b"el")):
                return 0
        is_guard = (
            (test.name, define.name, last.name) == (b"ifndef", b"define", b"endif")
            and test.rest.split() == define.rest.split()[:1]
            and not (self.code[: test.start] + self.code[last.end :]).strip()
        )
        return define.end if is_guard else 0

    def words_in(self, start: int, end: int) -> set[bytes]:
        return self._lexed.words[start, end]

    def is_conditional(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.conditionals)

    def directive_at(self, offset: int) -> Directive | None:
        index = bisect_right(self.directives, offset, key=_START) - 1
        return self.directives[index] if index >= 0 and offset < self.directives[index].end else None

    def directives_in(self, start: int, end: int) -> list[Directive]:
        first = bisect_left(self.directives, start, key=_START)
        return self.directives[first : bisect_left(self.directives, end, key=_START)]
