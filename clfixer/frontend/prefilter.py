"""Prefilters say which tokens a node of interest must have, so that a search can skip the rest of the tree.

A prefilter names tokens of the *expanded* program, and cannot speak of spaces, lines or macros. `search.py`
works out where in the text such tokens can come from. So spelling cannot make a prefilter miss.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from clfixer.frontend import lexer

# C++ spells these operators as words too.
_WORDS_FOR_SIGNS = {
    "&&": "and",
    "||": "or",
    "!": "not",
    "~": "compl",
    "&": "bitand",
    "|": "bitor",
    "^": "xor",
    "&=": "and_eq",
    "|=": "or_eq",
    "^=": "xor_eq",
    "!=": "not_eq",
}
_is_on = True


@contextmanager
def prefilters_off() -> Iterator[None]:
    """For tests: every search visits the whole tree. Findings must be the same as with prefilters on."""
    global _is_on
    before, _is_on = _is_on, False
    try:
        yield
    finally:
        _is_on = before


def prefilters_are_on() -> bool:
    return _is_on


class TokenSet(NamedTuple):
    """One alternative of a prefilter."""

    words: frozenset[bytes] = frozenset()
    signs: frozenset[bytes] = frozenset()
    is_match: Callable[[bytes], bool] | None = None
    following: frozenset[bytes] | None = None
    """If given, the next token must be one of these words, or start with one of these characters."""
    preceding: frozenset[bytes] | None = None
    """If given, the token before must be one of these words, or end with one of these characters."""
    excluded: frozenset[bytes] = frozenset()
    """Numbers that must not come next."""


class Prefilter:
    """Searches are remembered by prefilter, so make each one once. `a | b` matches where either does."""

    def __init__(self, *alternatives: TokenSet) -> None:
        self.alternatives = alternatives

    @staticmethod
    @lru_cache(maxsize=1024)
    def word(*words: str) -> "Prefilter":
        """Any of these identifiers or keywords. One that ends in `*` stands for all that start so."""
        return Prefilter(TokenSet(words=frozenset(map(str.encode, words))))

    @staticmethod
    @lru_cache(maxsize=64)
    def sign(*signs: str) -> "Prefilter":
        """Any token that holds one of these punctuators: `/` finds `/=` too, and `.` finds `0.5`."""
        words = (word for spelled, word in _WORDS_FOR_SIGNS.items() if any(each in spelled for each in signs))
        return Prefilter(TokenSet(frozenset(map(str.encode, words)), frozenset(map(str.encode, signs))))

    @staticmethod
    @lru_cache(maxsize=64)
    def matching(pattern: str) -> "Prefilter":
        """Any word or number in which the regular expression is found. `^` and `$` are its ends.

        A number is cut at its dot and at an exponent's sign. `word` is faster where macros use `##`.
        """
        search = re.compile(pattern.encode()).search
        # Programs share most of their words.
        return Prefilter(TokenSet(is_match=lru_cache(maxsize=1 << 14)(lambda word: bool(search(word)))))

    def followed_by(self, *tokens: str) -> "Prefilter":
        """Only where one of the words or punctuators comes next. Mind that code may have extra brackets."""
        return Prefilter(*(each._replace(following=_edges(tokens, 0)) for each in self.alternatives))

    def not_followed_by(self, *numbers: str) -> "Prefilter":
        return Prefilter(*(each._replace(excluded=_edges(numbers, 0)) for each in self.alternatives))

    def preceded_by(self, *tokens: str) -> "Prefilter":
        return Prefilter(*(each._replace(preceding=_edges(tokens, -1)) for each in self.alternatives))

    def __or__(self, other: "Prefilter") -> "Prefilter":
        return Prefilter(*self.alternatives, *other.alternatives)


def _edges(tokens: tuple[str, ...], side: int) -> frozenset[bytes]:
    """The words whole, and of each punctuator the character that touches its neighbour."""
    edges = {each if lexer.WORD_OR_NUMBER.match(each.encode()) else each[side] for each in tokens if each}
    edges |= {word for sign, word in _WORDS_FOR_SIGNS.items() if sign[side] in edges}
    return frozenset(map(str.encode, edges))
