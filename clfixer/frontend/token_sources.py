"""Works out which text can give rise to a token: the token itself, a macro's body, a `-D` value or `##`."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import lexer
from clfixer.frontend.macros import MacroTable
from clfixer.frontend.prefilter import TokenSet, prefilters_are_on
from clfixer.frontend.text import CodeFile

_PASTE = re.compile(rb"(?<!\w)(\w*+)(?:\s*##\s*(\w*))+")


class Sources(NamedTuple):
    """What to look for in a function's text."""

    words: Set[bytes]
    signs: Set[bytes]
    macros: Set[bytes]
    """Those whose expansion may hold one of the tokens."""
    is_anywhere: bool


class TokenSources:
    """For one program. Every answer errs towards more text."""

    def __init__(self, files: Sequence[CodeFile], macros: MacroTable) -> None:
        self._macros = macros
        self._files = files
        self._bodies = [(name, each.body) for name, group in macros.definitions.items() for each in group]
        self._texts = [*(file.code for file in files), macros.option_text]
        self.of = LazyTable(self._sources)
        self.neighbours = LazyTable(self._neighbours)
        self._pasting = LazyTable(self._macros_that_paste)

    @lazy
    def is_text_a_guide(self) -> bool:
        """False if a macro leaves a bracket open, and so takes in the text after its use."""
        return prefilters_are_on() and all(body.count(b"(") == body.count(b")") for _, body in self._bodies)

    def may_have_word(self, word: bytes) -> bool:
        """Whether any build of the program may hold the identifier."""
        return word in self._vocabulary or bool(self._pasting[word])

    def spelling(self, words: Set[bytes]) -> set[bytes]:
        """The words, and the macros that may bring one of them, by naming it or by pasting it together."""
        found = new = self._macros.leading_to(words)
        while self._pastes and new:
            pasting = {name for word in new for name in self._pasting[word]}
            new = self._macros.leading_to(pasting - found) - found
            found |= new
        return found

    def _sources(self, tokens: TokenSet) -> Sources:
        words: Set[bytes] = tokens.words
        holders: set[bytes] = set()
        if tokens.pattern:
            if tokens.pattern.search(self._word_list):
                words = set(filter(tokens.pattern.search, self._vocabulary))
            holders |= {name for name, _, _ in self._pastes}
        for sign in tokens.signs:
            holders |= {name for name, body in self._bodies if sign in body}
            holders |= {name for name, first, last in self._pastes if sign[1:] and not first and not last}
        macros = self.spelling(holders | words) & self._macros.definitions.keys() if self._bodies else set()
        is_anywhere = (
            bool(macros)
            or not self._vocabulary.isdisjoint(words)
            or any(sign in text for sign in tokens.signs for text in self._texts)
        )
        return Sources(words & self._vocabulary, tokens.signs, macros, is_anywhere)

    def _neighbours(self, allowed: frozenset[bytes]) -> Set[bytes]:
        """The text that may put one of these tokens beside another: they, a directive, or most macros."""
        others = {name for name, body in self._bodies if not self._is_plain(body, allowed)}
        return allowed | others | {b"#"}

    def _is_plain(self, body: bytes, allowed: frozenset[bytes]) -> bool:
        """Whether it expands to itself, and neither of its ends is allowed."""
        text, words = body.strip(), lexer.words_in(body)
        return (
            bool(text)
            and not body.startswith(b"(")
            and b"#" not in body
            and allowed.isdisjoint((text[:1], text[-1:], *words))
            and words.isdisjoint(self._macros.definitions)
        )

    @lazy
    def _vocabulary(self) -> set[bytes]:
        words = lexer.words_in(self._macros.option_text).union(self._macros.definitions)
        return words.union(*(file.words_in(0, len(file.code)) for file in self._files))

    @lazy
    def _word_list(self) -> bytes:
        return b"\n".join(self._vocabulary)

    @lazy
    def _pastes(self) -> set[tuple[bytes, bytes, bytes]]:
        """Each `##` chain: its macro, and what the result must start and end with."""
        found = set()
        for name, body in self._bodies:
            if b"##" in body:
                parameters = lexer.WORD.findall(body.partition(b")")[0]) if body[:1] == b"(" else []
                variable = {*parameters, b"__VA_ARGS__"}
                for ends in _PASTE.findall(body):
                    first, last = (b"" if end in variable else end for end in ends)
                    found.add((name, first, last))
        return found

    def _macros_that_paste(self, word: bytes) -> list[bytes]:
        fitting = [
            name for name, first, last in self._pastes if word.startswith(first) and word.endswith(last)
        ]
        return fitting if fitting and self._has_pieces(word) else []

    def _has_pieces(self, word: bytes) -> bool:
        """Whether it can be cut into words that the program has, and numbers, which `__LINE__` may give."""
        cuts = [0]
        for cut in cuts:  # It grows.
            for end in range(cut + 1, len(word) + bool(cut)):
                if end not in cuts and (word[cut:end] in self._vocabulary or word[cut:end].isdigit()):
                    cuts.append(end)
        return len(word) in cuts
