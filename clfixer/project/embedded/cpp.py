"""Kernels in C++ raw strings, and kernel files that are one raw string, for the host to `#include`."""

import re

from clfixer.core.source import LINE_BREAK, SourceFile
from clfixer.frontend import lexer
from clfixer.project.embedded import has_kernel
from clfixer.project.embedded.literal import JOINED, TEMPLATE, Literal, Piece

_RAW_STRING = re.compile(rb'(?:u8)?R" *"')
_STRING_SUFFIXES = (b"s", b"sv")
# printf's, {fmt}'s, and those of templates that are filled in by replacing. `x %d` may be a remainder.
_FIELD = re.compile(
    rb"\$\{?\w|@\w+@|%\w+%|%\(\w+\)|(?:[^\w\s)\]]\s*|#\s*define\s+\w+\s+)%[\d.l]*[a-z]|%s\b|\{\w+\}(?!\s*[;,}])"
    rb"|#\s*define\s+\w+\s+\{\w*\}"
)
_DOUBLED_BRACES = re.compile(rb"\)\s*\{\{")
_FORMATTERS = re.compile(rb"\w*(?:format|Format|printf|Substitute|replace|Replace)\w*")
_METAL = re.compile(rb"\[\[\s*(?:buffer|texture|thread)|metal_stdlib|namespace\s+metal")


def raw_strings(path: str, data: bytes) -> list[Literal]:
    host = SourceFile(path, data)
    tokens = _without_suffixes(lexer.tokens(lexer.blank_comments(data, lexer.CPP)))
    runs: list[list[int]] = []  # Raw strings that stand side by side are one string.
    for index, token in enumerate(tokens):
        if _RAW_STRING.fullmatch(token.text) and b"(" in data[token.start : token.end]:
            if not runs or runs[-1][-1] != index - 1:
                runs.append([])
            runs[-1].append(index)
    literals = []
    for run in runs:
        is_whole_file = len(run) == len(tokens)
        pieces = [_piece(host, tokens[index]) for index in run]
        code = lexer.blank_comments(b"".join(piece.text for piece in pieces))
        if not (is_whole_file or has_kernel(code)) or _METAL.search(code):
            continue
        before = [b"", b"", *(token.text for token in tokens[max(0, run[0] - 2) : run[0]])]
        after = b"".join(token.text for token in tokens[run[-1] + 1 : run[-1] + 2])
        doubt = None
        if _FIELD.search(code) or _FORMATTERS.fullmatch(before[-2]) or _DOUBLED_BRACES.search(code):
            doubt = TEMPLATE
        elif (_joins(before[-1]) and before[-2] != b"define") or _joins(after):
            doubt = JOINED
        elif not is_whole_file and (b"{" not in code or (runs[1:] and code.count(b"{") != code.count(b"}"))):
            doubt = "it is only a part of a kernel"
        # The host may join any two of its strings, far from where they are written.
        is_whole = not (is_whole_file or doubt or runs[1:])
        literals.append(Literal(host, pieces, is_whole=is_whole, doubt=doubt))
    return literals


def _without_suffixes(tokens: list[lexer.Token]) -> list[lexer.Token]:
    ends = {token.end for token in tokens if token.text.endswith(b'"')}
    return [token for token in tokens if token.start not in ends or token.text not in _STRING_SUFFIXES]


def _piece(host: SourceFile, token: lexer.Token) -> Piece:
    # `"mark(` opens it, and `)mark"` is just as long.
    quote, start = host.data.index(b'"', token.start), host.data.index(b"(", token.start) + 1
    end = token.end - (start - quote)
    piece = Piece.of(host, start, end, lambda text: text.replace(b"\n", host.newline))
    return piece.substituted(LINE_BREAK, lambda _: b"\n")


def _joins(neighbour: bytes) -> bool:
    """Whether this token joins the string beside it to more text. A word there is a macro for a string."""
    is_word = neighbour[:1].isalpha()
    return neighbour in (b"+", b"+=", b"<<") or b'"' in neighbour or (is_word and neighbour != b"return")
