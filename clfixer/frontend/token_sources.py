"""Works out which text can give rise to a token: the token itself, a macro's body, a `-D` value or `##`."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import lexer
from clfixer.frontend.macros import Definition, MacroTable
from clfixer.frontend.prefilter import TokenSet, prefilters_are_on
from clfixer.frontend.text import CodeFile
from clfixer.frontend.token_scanner import TextQuery, TokenScanner
from clfixer.frontend.tree import Span

_PASTE = re.compile(rb"(?<!\w)(\w*+)(?:\s*##\s*(\w*))+")


class Sources(NamedTuple):
    """What to look for in a function's text."""

    query: TextQuery
    macros: Set[bytes]
    """Those whose expansion may hold a match."""


class _Neighbours(dict[bytes, bool]):
    """Whether a word or character of the text may put one of the allowed tokens beside its neighbour."""

    def __init__(self, allowed: Set[bytes], macro_edges: Mapping[bytes, Set[bytes] | None]) -> None:
        # Beyond a directive, or the end of a macro's body, anything may come.
        super().__init__(dict.fromkeys((*allowed, b"#", b""), True))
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
        self._macro_edges = LazyTable(self._edges)

    @lazy
    def is_text_a_guide(self) -> bool:
        """False if a macro leaves a bracket open, and so takes in the text after its use."""
        bodies = (each.body for _, each in self._definitions)
        return prefilters_are_on() and all(body.count(b"(") == body.count(b")") for body in bodies)

    def may_have(self, tokens: TokenSet) -> bool:
        query, macros = self.of[tokens]
        return bool(macros or query.words) or any(self._is_in_files[sign] for sign in query.signs)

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
        words = frozenset(filter(tokens.is_match, self._vocabulary)) if tokens.is_match else tokens.words
        following, preceding = (
            None if allowed is None else _Neighbours(allowed, self._macro_edges)
            for allowed in (tokens.following, tokens.preceding)
        )
        query = TextQuery(words & self._vocabulary, tokens.signs, following, preceding, tokens.excluded)
        if not self._definitions:
            return Sources(query, frozenset())
        holders = set(self._macros.definitions.keys() & words)
        candidates = {name for word in query.words for name in self._macros.users.get(word, ())}
        candidates.update(*(self._macros_with_sign[sign] for sign in tokens.signs))
        holders.update(name for name in candidates if self._holds(name, query))
        if self._pastes:
            holders.update(*(self._pasting[word] for word in words))
            has_long_sign = any(sign[1:] for sign in tokens.signs)
            holders.update(
                name
                for name, first, last in self._pastes
                if tokens.is_match or (has_long_sign and not first + last)
            )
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
        text = CodeFile("", definition.replacement)
        return TokenScanner(
            Span(text, 0, len(text.data)), self._macros.definitions.keys(), definition.parameters
        )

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
                first, last = (b"" if end in each.parameters else end for end in ends)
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
