"""Kernels in C++ raw strings, and kernel files that are one raw string, for the host to `#include`."""

import re
from codecs import BOM_UTF8

from clfixer.core.source import LINE_BREAK, SourceFile
from clfixer.frontend.lexer import blank_comments
from clfixer.project.embedded import has_kernel
from clfixer.project.embedded.literal import JOINED, TEMPLATE, Literal, Piece, read_piece

_TOKEN = re.compile(
    rb"""(?P<gap>\s+|//[^\r\n]*|/\*.*?(?:\*/|\Z))
    | (?:u8)?R"(?P<mark>[^\s()\\]{0,16})\((?P<raw>.*?)(?:\)(?P=mark)"(?:sv?\b)?|(?P<unclosed>\Z))
    | "(?:\\.|[^"\\\r\n])*" | \d[\w']* | \w+ | '(?:\\.|[^'\\\r\n])*' | << | \+= | .""",
    re.VERBOSE | re.DOTALL,
)
# printf's, {fmt}'s, and those of templates that are filled in by replacing. `x %d` may be a remainder.
_FIELD = re.compile(
    rb"\$\{?\w|@\w+@|%\w+%|%\(\w+\)|(?:[^\w\s)\]]\s*|#\s*define\s+\w+\s+)%[\d.l]*[a-z]|%s\b|\{\w+\}(?!\s*[;,}])"
    rb"|#\s*define\s+\w+\s+\{\w*\}"
)
_FORMATTERS = re.compile(rb"\w*(?:format|Format|printf|Substitute|replace|Replace)\w*")
_METAL = re.compile(rb"\[\[\s*(?:buffer|texture|thread)|metal_stdlib|namespace\s+metal")


def raw_strings(path: str, data: bytes) -> list[Literal]:
    host = SourceFile(path, data)
    tokens = [
        token
        for token in _TOKEN.finditer(data, len(BOM_UTF8) * data.startswith(BOM_UTF8))
        if not token["gap"]
    ]
    runs: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token["raw"] is not None and token["unclosed"] is None:
            if not runs or runs[-1][-1] != index - 1:
                runs.append([])
            runs[-1].append(index)
    literals = []
    for run in runs:
        is_whole_file = len(run) == len(tokens)
        pieces = [_piece(host, tokens[index]) for index in run]
        code = blank_comments(b"".join(piece.text for piece in pieces))
        if not (is_whole_file or has_kernel(code)) or _METAL.search(code):
            continue
        before = [b"", b"", *(token[0] for token in tokens[max(0, run[0] - 2) : run[0]])]
        after = b"".join(token[0] for token in tokens[run[-1] + 1 : run[-1] + 2])
        doubt = None
        if _FIELD.search(code) or _FORMATTERS.fullmatch(before[-2]) or _has_doubled_braces(code):
            doubt = TEMPLATE
        elif (_joins(before[-1]) and before[-2] != b"define") or _joins(after):
            doubt = JOINED
        elif not is_whole_file and (b"{" not in code or (runs[1:] and code.count(b"{") != code.count(b"}"))):
            doubt = "it is only a part of a kernel"
        # The host may join any two of its strings, far from where they are written.
        is_whole = not (is_whole_file or doubt or runs[1:])
        literals.append(Literal(host, pieces, is_whole=is_whole, doubt=doubt))
    return literals


def _piece(host: SourceFile, token: re.Match[bytes]) -> Piece:
    start, end = token.span("raw")
    return read_piece(
        host, start, end, LINE_BREAK, lambda _: b"\n", lambda text: text.replace(b"\n", host.newline)
    )


def _joins(neighbour: bytes) -> bool:
    """A word beside a string is a macro that stands for another."""
    is_word = neighbour[:1].isalpha()
    return neighbour in (b"+", b"+=", b"<<") or b'"' in neighbour or (is_word and neighbour != b"return")


def _has_doubled_braces(code: bytes) -> bool:
    return re.search(rb"\)\s*\{\{", code) is not None
