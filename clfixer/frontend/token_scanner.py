"""Finds a prefilter's tokens in one stretch of unexpanded text: a function, or the body of a macro."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Set
from typing import NamedTuple

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.tree import Span

Match = tuple[int, bytes]
"""An offset, and the word or punctuator there."""

# Reading all of a function for each of its variables would take quadratic time.
_MANY_SEARCHES = 100
_NEIGHBOUR = re.compile(rb"\s*+([\w$\x80-\xff]+|.?)")
_NEXT_NUMBER = re.compile(rb"\s*+([\w.]*)")


class TextQuery(NamedTuple):
    """A `TokenSet` in terms of one program's text."""

    words: frozenset[bytes]
    signs: frozenset[bytes]
    following: Mapping[bytes, bool] | None
    """Whether the word or character that comes next may be, or expand to, a wanted one."""
    preceding: Mapping[bytes, bool] | None
    excluded: Set[bytes]


class TokenScanner:
    def __init__(self, span: Span, macros: Set[bytes], parameters: Set[bytes] = frozenset()) -> None:
        """`parameters` are those of the macro whose body this is. They may stand for any tokens."""
        self._span = span
        self._parameters = parameters
        self.macro_uses = span.find(macros | parameters if parameters else macros)
        self._found: dict[tuple[frozenset[bytes], frozenset[bytes]], list[Match]] = {}

    @lazy
    def arguments(self) -> list[tuple[int, int]]:
        """The brackets after macros, leaving out those inside others."""
        uses = lexer.outermost_uses(self._span.file.code, self.macro_uses)
        return [(start, end) for _, start, end in uses if start < end]

    def offsets(self, query: TextQuery) -> list[int]:
        """Of the tokens that may have the wanted neighbours once macros are expanded."""
        if query.following is not None and not query.words and self._lacks(query.signs, query.following):
            return []
        found = self._found.get(query[:2])
        if found is None:
            found = self._found[query[:2]] = self._words(query.words) + self._signs(query.signs)
        if query.following is not None:
            found = [each for each in found if self._may_precede(*each, query.following)]
        if query.preceding is not None:
            found = [each for each in found if self._may_follow(each[0], query.preceding)]
        if query.excluded:
            found = [each for each in found if not self._surely_precedes(*each, query.excluded)]
        return [at for at, _ in found]

    def _lacks(self, signs: Set[bytes], allowed: Mapping[bytes, bool]) -> bool:
        """Whether no sign has a wanted neighbour. A sign stands thousands of times, beside few words."""
        file, start, end = self._span
        patterns = (re.compile(b"%s(?=%s)" % (re.escape(sign), _NEIGHBOUR.pattern)) for sign in signs)
        after = {word for each in patterns for word in each.findall(file.code, start, end)}
        return not (self.macro_uses and (self._parameters or self.arguments)) and not any(
            map(allowed.__getitem__, after)
        )

    def _words(self, words: Set[bytes]) -> list[Match]:
        if len(self._found) <= _MANY_SEARCHES:
            return self._span.find(words)
        return [(at, word) for word in words for at in self._index.get(word, ())]

    def _signs(self, signs: Set[bytes]) -> list[Match]:
        found = []
        file, start, end = self._span
        for sign in signs:
            at = file.code.find(sign, start, end)
            while at >= 0:
                found.append((at, sign))
                at = file.code.find(sign, at + 1, end)
        return found

    def _may_precede(self, at: int, token: bytes, allowed: Mapping[bytes, bool]) -> bool:
        after = _NEIGHBOUR.match(self._span.file.code, at + len(token), self._span.end)
        assert after
        return allowed[after[1]] or after[1] in self._parameters or self._is_in_arguments(at)

    def _may_follow(self, at: int, allowed: Mapping[bytes, bool]) -> bool:
        file, _, end = self._span
        before = _NEIGHBOUR.match(self._backwards, end - at)
        assert before
        if allowed[word := before[1][::-1]] or word in self._parameters:
            return True
        # What comes before may be the end of a macro's arguments or of a directive.
        last = end - before.start(1) - 1
        return self._is_in_arguments(last) or bool(file.directives and file.directive_at(last))

    def _surely_precedes(self, at: int, token: bytes, numbers: Set[bytes]) -> bool:
        after = _NEXT_NUMBER.match(self._span.file.code, at + len(token), self._span.end)
        assert after
        return after[1] in numbers and not self._is_in_arguments(at)

    def _is_in_arguments(self, at: int) -> bool:
        """A macro can put its arguments beside anything."""
        index = bisect_left(self.arguments, (at + 1,)) if self.arguments else 0
        return index > 0 and at < self.arguments[index - 1][1]

    @lazy
    def _backwards(self) -> bytes:
        return self._span.code[::-1]

    @lazy
    def _index(self) -> dict[bytes, list[int]]:
        return lexer.word_offsets(self._span.file.code, *self._span[1:])
