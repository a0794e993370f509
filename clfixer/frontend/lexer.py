"""The one C lexer: all who read source text must see the comments, tokens and directives that clang does.

`blank_comments` turns a file's data into *code*, on which the other functions work. Code has the same length
and offsets as the data, and each token in it has its plain spelling: `%:` reads `#`, and a name that a
backslash splits over two lines reads as one word.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

# Two kinds of white space keep the offsets in code true. Those that the data has become spaces.
_SPLICED = b"\f"  # In place of each byte of a backslash and its line break.
_PADDING = b"\v"  # After a token that is shorter in the code than in the data.
_FILLER = _SPLICED + _PADDING
_GLUE = rb"[\f\v]*+"

_SPLICE = re.compile(rb"\\[ \t\v]*+(?:\r\n?|\n\r?)")
_TRIGRAPH = re.compile(rb"\?\?[=/'()!<>-]")
_TRIGRAPH_SIGNS = bytes.maketrans(b"=/'()!<>-", b"#\\^[]|{}~")
_DIGRAPHS = {b"%:%:": b"##", b"%:": b"#", b"<%": b"{", b"%>": b"}", b"<:": b"[", b":>": b"]"}
_PUNCTUATORS = b"... <<= >>= <<< >>> ->* -> .* :: ++ -- << >> && || ## += -= *= /= %= &= |= ^= <= >= == !="
# Signs that a token is not plainly spelled. A pattern that opens with one known byte is much the fastest.
_DIGRAPH_AT_PERCENT = re.compile(rb"%(?:[:>]|(?<=<%))")
_DIGRAPH_AT_COLON = re.compile(rb":(?:>|(?<=<:))")
_SPLIT_TOKEN = re.compile(rb"\f(?<=[^ \t\r\n\f;,(){}]\f)\f*+\S")
_MAYBE_CPP_QUOTE = re.compile(rb"'(?<=[\w.+\-\f\x80-\xff]')|\"(?<=[R\f]\")")

# In these patterns `~` stands wherever a splice may fall inside a token.
_LETTER = rb"[\w$\x80-\xff]"
_NAME = rb"[A-Za-z_$\x80-\xff](?:~%s++)*+" % _LETTER
_NUMBER = rb"(?:\.~)?\d(?:~(?:[eEpP]~[+-]|'~\w|[\w.\x80-\xff]))*+"
_ENCODING = rb"(?:u~8~|[uUL]~)?"
_COMMENT = rb"/~(?:\*[^*]*+(?:\*(?!~/)[^*]*+)*+(?:\*~/)?|/[^\r\n]*+)"
# A quote that is never closed, as in prose under `#if 0`, runs to the end of its line.
_QUOTED = rb"\"(?:[^\"\\\r\n]++|\\~[^\r\n]?)*+(\")?|'(?:[^'\\\r\n]++|\\~[^\r\n]?)*+(')?"
_RAW_STRING = rb"\"(?:(?P<mark>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=mark)(?=\")|\Z)|[^\"]*+)(\")?"
# In C++ only the token before a quote tells whether it opens a raw string or separates digits.
_CPP_PLAIN_TEXT = rb"(?:[^\w$\x80-\xff/\"']++|%s|(?!%sR~\")%s|/(?!~[*/]))++" % (_NUMBER, _ENCODING, _NAME)

_DIRECTIVE = re.compile(rb"#(?!#)[ \t\f\v]*(\w*)([^\r\n]*)")
_OPENING = re.compile(rb"\s*\(")
_ROUND_BRACKET = re.compile(rb"[()]\v*")
_BRACKET = re.compile(rb"[][(){}]\v*")
# Past this many, one pass over the words of a text beats a search for each.
_FEW_WORDS = 40
WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
WORD_OR_NUMBER = re.compile(rb"[\w$\x80-\xff]+")
WORD_BYTES = frozenset(byte for byte in range(256) if WORD.fullmatch(b"a%c" % byte))
_BLANK_BETWEEN_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in range(256))
GAP = rb"(?:[ \t]|%s)*+" % _COMMENT.replace(b"~", b"")
"""A pattern for the blanks and comments between two tokens of a line, in a text from `joined_lines`."""


class Dialect(NamedTuple):
    is_cpp: bool
    """C++ has raw strings and digit separators."""
    has_trigraphs: bool


OPENCL = Dialect(is_cpp=False, has_trigraphs=True)
CPP = Dialect(is_cpp=True, has_trigraphs=False)


class Token(NamedTuple):
    text: bytes
    """As the code has it. The data's own spelling may be longer."""
    start: int
    end: int


class Directive(NamedTuple):
    name: bytes
    rest: bytes
    """The code after the name, with its lines joined. For offsets, ask `tokens`."""
    start: int
    end: int

    @property
    def nesting(self) -> int:
        """1 if it opens a conditional, -1 if it closes one, and else 0."""
        return self.name.startswith(b"if") - (self.name == b"endif")

    @property
    def is_pragma_once(self) -> bool:
        return self.name == b"pragma" and self.rest.strip() == b"once"


def blank_comments(data: bytes, dialect: Dialect = OPENCL) -> bytes:
    """The data as code: comments, the insides of quotes and splices are white space.

    The only line breaks left are those that would end a directive.
    """
    marked = _marked(data, dialect)
    code = _comments_and_quotes(is_cpp=False).sub(_blanked, marked)
    if dialect.is_cpp and _MAYBE_CPP_QUOTE.search(code):
        code = _comments_and_quotes(is_cpp=True).sub(_blanked, marked)
    if (
        _PADDING in code
        or (_SPLICED in code and _SPLIT_TOKEN.search(code))
        or (b"%" in code and _DIGRAPH_AT_PERCENT.search(code))
        or (b":" in code and _DIGRAPH_AT_COLON.search(code))
    ):
        return _token_pattern(_GLUE, dialect.is_cpp).sub(_plainly_spelled, code)
    return code


def comments(data: bytes, dialect: Dialect = OPENCL) -> list[tuple[int, int]]:
    found = _comments_and_quotes(is_cpp=dialect.is_cpp).finditer(_marked(data, dialect))
    return [match.span() for match in found if match[0][:1] == b"/" and match.lastgroup != "plain"]


def joined_lines(data: bytes, dialect: Dialect = OPENCL) -> bytes:
    """The data with trigraphs replaced and splices removed. Comments and quotes stay; offsets do not."""
    return _marked(data, dialect).replace(_SPLICED, b"").replace(_PADDING, b"")


def _marked(data: bytes, dialect: Dialect) -> bytes:
    """The data with its trigraphs replaced and filler for its splices."""
    if data.startswith(BOM_UTF8):
        data = data.replace(BOM_UTF8, b"   ", 1)
    data = data.replace(_SPLICED, b" ").replace(_PADDING, b" ").replace(b"\0", b" ")
    if dialect.has_trigraphs and b"?" in data:
        data = _TRIGRAPH.sub(lambda match: match[0][2:].translate(_TRIGRAPH_SIGNS) + _PADDING * 2, data)
    return _SPLICE.sub(lambda match: _SPLICED * len(match[0]), data) if b"\\" in data else data


@cache
def _comments_and_quotes(*, is_cpp: bool) -> re.Pattern[bytes]:
    pattern = _COMMENT + b"|" + _QUOTED
    if is_cpp:
        pattern = rb"(?P<plain>%s)|%sR~%s|%s" % (_CPP_PLAIN_TEXT, _ENCODING, _RAW_STRING, pattern)
    return re.compile(pattern.replace(b"~", _GLUE))


def _blanked(match: re.Match[bytes]) -> bytes:
    text = match[0]
    if match.lastgroup == "plain":
        return text
    if text[:1] == b"/":
        return b" " * len(text)
    opening = text[: 1 if text[0] in b"\"'" else text.index(b'"') + 1]
    # Of the other groups, the last one to match is the closing quote, if there is one.
    closing = opening[-1:] if match.lastindex and match.lastgroup is None else b""
    return opening.ljust(len(text) - len(closing)) + closing


@cache
def _token_pattern(glue: bytes, is_cpp: bool = False) -> re.Pattern[bytes]:
    """With `glue` it finds tokens in any spelling, and without it those of code."""
    signs = [*_PUNCTUATORS.split(), *(_DIGRAPHS if glue else ())]
    punctuators = [b"~".join(re.escape(b"%c" % byte) for byte in sign) for sign in signs]
    # In C++ `a<::b>` has no digraph.
    template_bracket = [rb"<(?=~:~:~[^:>])"] * is_cpp
    quoted = _ENCODING + rb"(?:(?:R~)?\" *+\"?|' *+'?)"
    choices = b"|".join([quoted, _NAME, _NUMBER, *template_bracket, *punctuators, rb"\S"])
    return re.compile(rb"(%s)\v*+" % choices.replace(b"~", glue))


def _plainly_spelled(token: re.Match[bytes]) -> bytes:
    text = token[0].translate(None, _FILLER)
    return _DIGRAPHS.get(text, text).ljust(len(token[0]), _PADDING)


def tokens(code: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    return list(each_token(code, start, end))


def each_token(code: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """`tokens` for a reader that stops early."""
    matches = _token_pattern(b"").finditer(code, start, len(code) if end is None else end)
    return (Token(match[1], *match.span()) for match in matches)


def token_texts(code: bytes) -> list[bytes]:
    return _token_pattern(b"").findall(code)


def directives(code: bytes) -> list[Directive]:
    found, done = [], 0
    for match in _DIRECTIVE.finditer(code):
        start, end = match.span()
        line = max(done, code.rfind(b"\n", done, start))
        if not code[line:start].rpartition(b"\r")[2].strip():
            found.append(Directive(match[1], match[2].translate(None, _FILLER), start, end))
        done = end
    return found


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


def word_offsets(code: bytes, start: int, end: int) -> dict[bytes, list[int]]:
    """For each identifier or number, where it stands, in order."""
    found: dict[bytes, list[int]] = {}
    for word in WORD_OR_NUMBER.finditer(code, start, end):
        found.setdefault(word[0], []).append(word.start())
    return found


def find_words(code: bytes, words: Collection[bytes], start: int, end: int) -> list[tuple[int, bytes]]:
    """The offsets of any of the identifiers, in order."""
    if len(words) > _FEW_WORDS:
        return [
            (word.start(), word[0]) for word in WORD_OR_NUMBER.finditer(code, start, end) if word[0] in words
        ]
    found = [(at, word) for word in words for at in mentions(code, word, start, end)]
    found.sort()
    return found


def closing_bracket(code: bytes, start: int, depth: int = 0, *, only_round: bool = False) -> int | None:
    """The offset just past the bracket that closes the first one from `start`, or the `depth` open there."""
    for match in (_ROUND_BRACKET if only_round else _BRACKET).finditer(code, start):
        depth += 1 if match[0][0] in b"([{" else -1
        if depth <= 0:
            return match.end()
    return None


def end_of_arguments(code: bytes, at: int) -> int:
    """The offset past the argument lists, such as `(a)(b)`, that follow a name which ends at `at`."""
    while opening := _OPENING.match(code, at):
        # The preprocessor pairs no other brackets.
        at = closing_bracket(code, opening.start(), only_round=True) or len(code)
    return at


def outermost_uses(code: bytes, names: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, int, int]]:
    """For each macro use outside all others: the start and end of its name, and its arguments' end."""
    done = 0
    for at, name in names:
        if at >= done:
            done = end_of_arguments(code, at + len(name))
            yield at, at + len(name), done


def string_literal(path: str) -> bytes:
    """A path as a C string, for `#line`."""
    plain = frozenset(range(32, 127)) - frozenset(b'"\\?')
    spelled = (b"%c" % byte if byte in plain else b"\\%03o" % byte for byte in os.fsencode(path))
    return b'"%s"' % b"".join(spelled)
