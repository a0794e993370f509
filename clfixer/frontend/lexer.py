"""Source text below the level of the tree: comments, tokens and directives."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

_SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"
_REST_OF_LINE = rb"[^\r\n\\]*+(?:(?:" + _SPLICE + rb"|\\)[^\r\n\\]*+)*+"
_COMMENT_OR_QUOTE = re.compile(
    rb"/(?:\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|/" + _REST_OF_LINE + rb")"
    # C++ has raw strings, and quotes between digits.
    rb"|\"(?<=\WR\")([^\s()\\]{0,16})\(.*?\)\1\""
    rb"|\"(?:" + _SPLICE + rb"|\\.|[^\"\\\r\n])*\""
    rb"|'(?<!\d')(?:\\.|[^'\\\r\n])*'",
    re.DOTALL,
)
_TOKEN = re.compile(
    _SPLICE + rb"|(\.?\d(?:[eEpP][+-]|[\w.])*|L?\"[^\"]*\"|L?'[^']*'|[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"
    rb"|\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||##|[-+*/%&|^<>=!]=|\S)"
)
_DIRECTIVE = re.compile(rb"#[ \t]*(\w*)(" + _REST_OF_LINE + rb")")
_OPENING = re.compile(rb"[\s\\]*\(")
_BRACKET = re.compile(rb"[][(){}]")
# Past this many, one pass over the words of a text beats a search for each.
_FEW_WORDS = 40
WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
WORD_OR_NUMBER = re.compile(rb"[\w$\x80-\xff]+")
WORD_BYTES = frozenset(byte for byte in range(256) if WORD.fullmatch(b"a%c" % byte))
_BLANK_BETWEEN_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in range(256))


class Token(NamedTuple):
    text: bytes
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Directive(NamedTuple):
    name: bytes
    rest: bytes
    start: int
    end: int


def blank_comments(data: bytes) -> bytes:
    """The same length of text, with comments and the insides of quotes turned to spaces.

    A comment's line breaks go too: to the preprocessor it is one space.
    """

    def blank(match: re.Match[bytes]) -> bytes:
        text = match[0]
        return b" " * len(text) if text[:1] == b"/" else text[:1] + b" " * (len(text) - 2) + text[:1]

    return _COMMENT_OR_QUOTE.sub(blank, data)


def comments(data: bytes) -> list[tuple[int, int]]:
    return [match.span() for match in _COMMENT_OR_QUOTE.finditer(data) if match[0][:1] == b"/"]


def tokens(code: bytes, start: int, end: int) -> list[Token]:
    return [Token(match[1], match.start()) for match in _TOKEN.finditer(code, start, end) if match[1]]


def directives(code: bytes) -> list[Directive]:
    # Outside comments and quotes, valid source has `#` only in directives.
    return [Directive(match[1], match[2], *match.span()) for match in _DIRECTIVE.finditer(code)]


def mentions(code: bytes, word: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
    """The offsets of `word` as a whole identifier."""
    size = len(word)
    at = code.find(word, start, end) if word else -1  # A parameter may have no name.
    while at >= 0:
        after = at + size
        if (not at or code[at - 1] not in WORD_BYTES) and (
            after == len(code) or code[after] not in WORD_BYTES
        ):
            yield at
        at = code.find(word, after, end)


def words_in(code: bytes) -> set[bytes]:
    """The identifiers, and the runs of letters and digits in numbers."""
    return set(code.translate(_BLANK_BETWEEN_WORDS).split())


def find_words(code: bytes, words: Collection[bytes], start: int, end: int) -> list[tuple[int, bytes]]:
    """The offsets of any of the identifiers, in order."""
    if len(words) > _FEW_WORDS:
        return [
            (word.start(), word[0]) for word in WORD_OR_NUMBER.finditer(code, start, end) if word[0] in words
        ]
    found = [(at, word) for word in words for at in mentions(code, word, start, end)]
    found.sort()
    return found


def closing_bracket(code: bytes, start: int, depth: int = 0) -> int | None:
    """The offset just past the bracket that closes the first one from `start`, or the `depth` open there."""
    for match in _BRACKET.finditer(code, start):
        depth += 1 if match[0] in b"([{" else -1
        if depth <= 0:
            return match.end()
    return None


def end_of_arguments(code: bytes, at: int) -> int:
    """The offset past all the round brackets that follow one another from here."""
    while opening := _OPENING.match(code, at):
        at = closing_bracket(code, opening.start()) or len(code)
    return at


def outermost_uses(code: bytes, names: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, int, int]]:
    """Of macros' names in order, those in no other's arguments: start, end, and end of arguments."""
    done = 0
    for at, name in names:
        if at >= done:
            done = end_of_arguments(code, at + len(name))
            yield at, at + len(name), done


def string_literal(path: str) -> bytes:
    """A path as a C string, for `#line`."""
    plain = frozenset(range(32, 127)) - frozenset(b'"\\?')
    return b'"%s"' % b"".join(
        b"%c" % byte if byte in plain else b"\\%03o" % byte for byte in os.fsencode(path)
    )
