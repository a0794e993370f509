"""Finds the build options that break in the shell through which clvk runs clspv. It runs no shell.

`cvk_program::prepare_build_options` splits the text at spaces, and puts double quotes around each piece that
does not start with `-`.
"""

import re
import shlex
from bisect import bisect_right
from itertools import accumulate

ADVICE = "put a space after `-D`, and no quotes in the value: clvk itself quotes what follows a space"

_LEXEME = re.compile(
    r"""\\.|'[^']*'|(?P<quoted>"(?:\\.|[^"\\])*")|(?P<special>[()<>;&|`'"\n]|\$[\w({])""", re.DOTALL
)
_EXPANSION = re.compile(r"\\.|(?P<special>`|\$[\w({])", re.DOTALL)


def _quoted(text: str) -> tuple[list[str], list[str]]:
    """The pieces, and each as the shell gets it."""
    pieces = [piece for piece in text.split(" ") if piece]
    return pieces, [f"{piece} " if piece.startswith("-") else f'"{piece}" ' for piece in pieces]


def survives(text: str) -> bool:
    """Whether clspv gets the words that clfixer reads in a host's option string."""
    return not unquoted_words(text) and shlex.split("".join(_quoted(text)[1])) == shlex.split(text)


def unquoted_words(text: str) -> tuple[str, ...]:
    """The pieces of a host's option string in which the shell would see an operator or an expansion."""
    pieces, words = _quoted(text)
    ends = list(accumulate(map(len, words)))
    line = "".join(words)
    found = []
    for lexeme in _LEXEME.finditer(line):
        for each in _EXPANSION.finditer(line, *lexeme.span()) if lexeme["quoted"] else (lexeme,):
            if each["special"]:
                found.append(pieces[bisect_right(ends, each.start())])
    return tuple(dict.fromkeys(found))


def complaint(word: str) -> str:
    shown = word.replace("\n", "\\n")
    return f"clvk hands the build option `{shown}` to a shell, which takes part of it for its own syntax"
