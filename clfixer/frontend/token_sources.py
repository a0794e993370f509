"""Works out which text can give rise to a token: the token itself, a macro's body, a `-D` value or `##`."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import lexer
from clfixer.frontend.macros import Definition, MacroTable
from clfixer.frontend.prefilter import TokenSet, prefilters_are_on
from clfixer.frontend.text import CodeFile
from clfixer.frontend.token_scanner import TextQuery, TokenScanner
from clfixer.frontend.tree import Span

_PASTE = re.compile(rb"(?<!@)(@*+)(?:\s*##\s*(@*))+".replace(b"@", rb"[\w$\x80-\xff]"))
# A macro's body may become the arguments of another, which can put each piece beside anything.
_DELIMITERS = re.compile(rb"^[(\s]+|,|(?<![)\s])[)\s]+$")
_DIGITS = {b"%d" % digit for digit in range(10)}


class Sources(NamedTuple):
    """What to look for in a function's text."""

    query: TextQuery
    macros: Set[bytes]
    """Those whose expansion may hold a match."""


class _Neighbours(dict[bytes, bool]):
    """Whether a word or character of the text may put one of the allowed tokens beside its neighbour."""

    def __init__(self, allowed: Set[bytes], macro_edges: Mapping[bytes, Set[bytes] | None]) -> None:
        # Beyond a directive, the end of a macro's body or a delimiter in it (`@`), anything may come.
        super().__init__(dict.fromkeys((*allowed, b"#", b"", b"_Pragma", b"@"), True))
        self._allowed = allowed
        self._macro_edges = macro_edges

    def __missing__(self, text: bytes) -> bool:
        edges = self._macro_edges[text]
        answer = self[text] = edges is None or not edges.isdisjoint(self._allowed)
        return answer


class TokenSources:
    """For one program. Every answer errs towards more text."""

    def __init__(self, files: Sequence[CodeFile], macros: MacroTable) -> None:
        self._macros = macros
        self._files = files
        self._definitions = [(name, each) for name, group in macros.definitions.items() for each in group]
        self.of = LazyTable(self._sources)
        self._pasting = LazyTable(self._macros_that_paste)
        self._macros_with_sign = LazyTable(self._find_sign)
        self._is_in_files = LazyTable[bytes, bool](lambda sign: any(sign in file.code for file in files))
        self._scanners = LazyTable(self._scanner)
        edges = LazyTable(self._edges)
        self._neighbours: Mapping[Set[bytes] | None, _Neighbours | None] = LazyTable(
            lambda allowed: None if allowed is None else _Neighbours(allowed, edges)
        )

    @lazy
    def is_text_a_guide(self) -> bool:
        """False if a macro leaves a bracket open, and so takes in the text after its use."""
        bodies = (each.body for _, each in self._definitions)
        return prefilters_are_on() and all(body.count(b"(") == body.count(b")") for body in bodies)

    @lazy
    def macro_names(self) -> Set[bytes]:
        """`_Pragma` vanishes with its brackets, as an empty macro does."""
        return self._macros.definitions.keys() | self._vocabulary & {b"_Pragma"}

    def may_have(self, tokens: TokenSet) -> bool:
        query, macros = self.of[tokens]
        return bool(macros or query.words) or any(self._is_in_files[sign] for sign in query.signs)

    def may_have_word(self, word: bytes) -> bool:
        """Whether any build of the program may hold the identifier."""
        return word in self._vocabulary or bool(self._pasting[word])

    def is_mentioned(self, macro: bytes) -> bool:
        """Whether a file or a macro's body has its name, or `##` may make that."""
        in_files = (macro in file.words_in(0, len(file.code)) for file in self._files)
        return macro in self._macros.users or any(in_files) or bool(self._pasting[macro])

    def pasted_by(self, macro: bytes, words: Iterable[bytes]) -> list[bytes]:
        """Those of the words that the macro's `##` may make."""
        return [word for word in words if macro in self._pasting[word]]

    def spelling(self, words: Set[bytes]) -> set[bytes]:
        """The words, and the macros that may bring one of them, by naming it or by pasting it together."""
        found = new = self._macros.leading_to(words)
        while self._pastes and new:
            pasting = {name for word in new for name in self._pasting[word]}
            new = self._macros.leading_to(pasting - found) - found
            found |= new
        return found

    def _sources(self, tokens: TokenSet) -> Sources:
        words = frozenset(filter(tokens.is_match, self._vocabulary)) if tokens.is_match else tokens.words
        for stem in _stems(tokens.words):
            words = words.union(self._starting_with(stem[:-1]))
        following, preceding = self._neighbours[tokens.following], self._neighbours[tokens.preceding]
        query = TextQuery(words & self._vocabulary, tokens.signs, following, preceding, tokens.excluded)
        if not self._definitions:
            return Sources(query, frozenset())
        holders, users = self._macros.definitions.keys() & query.words, self._macros.users
        candidates = set[bytes]().union(*map(users.__getitem__, users.keys() & query.words))
        candidates.update(*map(self._macros_with_sign.__getitem__, tokens.signs))
        holders.update([name for name in candidates if self._holds(name, query)])
        if self._pastes and tokens.is_match:
            holders.update(name for name, _, _ in self._pastes)
        elif self._pastes:
            holders.update(*map(self._pasting.__getitem__, words))
            if any(sign[1:] for sign in tokens.signs):
                holders.update(name for name, first, last in self._pastes if not first + last)
        return Sources(query, self.spelling(holders) if holders else holders)

    def _find_sign(self, sign: bytes) -> set[bytes]:
        return {name for name, each in self._definitions if sign in each.body}

    def _holds(self, macro: bytes, query: TextQuery) -> bool:
        """Whether a match may lie in the macro's own text, which has one of the tokens."""
        if query.following is None and query.preceding is None and not query.excluded:
            return True
        definitions = self._macros.definitions[macro]
        return any(b"#" in each.body or self._scanners[each].offsets(query) for each in definitions)

    def _scanner(self, definition: Definition) -> TokenScanner:
        text = CodeFile.of_code(_DELIMITERS.sub(rb"@\g<0>@", definition.replacement))
        return TokenScanner(Span(text, 0, len(text.data)), self.macro_names, definition.parameters)

    def _edges(self, word: bytes) -> set[bytes] | None:
        """The words and characters that a word's expansion can start or end with. None if any can."""
        edges: set[bytes] = set()
        for each in self._macros.definitions.get(word, ()):
            text, words = each.replacement, lexer.words_in(each.body)
            if not text or each.parameters or b"#" in text or not words.isdisjoint(self._macros.definitions):
                return None
            edges |= {text[:1], text[-1:], *words}
        return edges

    @lazy
    def _vocabulary(self) -> set[bytes]:
        words = self._macros.users.keys() | self._macros.definitions.keys()
        return words.union(*(file.words_in(0, len(file.code)) for file in self._files))

    @lazy
    def _pastes(self) -> set[tuple[bytes, bytes, bytes]]:
        """Each `##` chain: its macro, and what the result must start and end with."""
        found = set()
        for name, each in self._definitions:
            for ends in _PASTE.findall(each.body) if b"##" in each.body else ():
                first, last = (b"" if end in (*each.parameters, b"__VA_OPT__") else end for end in ends)
                found.add((name, first, last))
        return found

    @lazy
    def _sorted_vocabulary(self) -> list[bytes]:
        return sorted(self._vocabulary)

    def _starting_with(self, stem: bytes) -> list[bytes]:
        words = self._sorted_vocabulary
        return words[bisect_left(words, stem) : bisect_left(words, stem + b"\xff")]

    def _macros_that_paste(self, word: bytes) -> list[bytes]:
        if not self._pastes:
            return []
        if word.endswith(b"*"):
            stem = word[:-1]
            fitting = [name for name, first, _ in self._pastes if stem[: len(first)] == first[: len(stem)]]
            return fitting if any(map(self._starting_with, self._tails(stem))) else []
        if self._pieces.isdisjoint(self._tails(word)[1:]):
            return []
        return [name for name, first, last in self._pastes if word.startswith(first) and word.endswith(last)]

    def _tails(self, word: bytes) -> list[bytes]:
        """The word, and what is left of it after each start that can be pasted together."""
        tails = [word]
        for tail in tails:  # It grows.
            for piece in self._pieces.intersection(_starts(tail)):
                if (rest := tail[len(piece) :]) not in tails:
                    tails.append(rest)
        return tails

    @lazy
    def _pieces(self) -> set[bytes]:
        """`__LINE__` may give any number."""
        return self._vocabulary | _DIGITS


@lru_cache(maxsize=1 << 12)
def _starts(word: bytes) -> frozenset[bytes]:
    return frozenset(word[:end] for end in range(1, len(word)))


@lru_cache(maxsize=1024)
def _stems(words: frozenset[bytes]) -> list[bytes]:
    return [word for word in words if word.endswith(b"*")]
