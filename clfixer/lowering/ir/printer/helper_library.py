"""Reads the OpenCL C functions in `helpers/`, so that a printed program gets those that it calls."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clfixer.analysis.syntax.closure import closure
from clfixer.frontend import lexer

_FOLDER = Path(__file__).with_name("helpers")


class Helper(NamedTuple):
    signature: str
    definition: str
    """With the comment before it."""
    types: list[str]
    """Those of the result and the parameters, without qualifiers."""
    calls: list[str]
    """The helpers and built-ins that it calls."""


@cache
def helpers() -> dict[str, Helper]:
    """Blank lines stand between the helpers in a file, and not within one."""
    paragraphs = [each for file in _FOLDER.glob("*.cl") for each in file.read_bytes().split(b"\n\n")]
    return dict(_helper(each) for each in paragraphs if lexer.blank_comments(each).strip())


def _helper(paragraph: bytes) -> tuple[str, Helper]:
    code = lexer.blank_comments(paragraph)
    tokens = [each.decode() for each in lexer.token_texts(code)]
    called = [word for word, after in pairwise(tokens) if after == "("]
    name = next(each for each in called if each.startswith("clfixer_"))
    signature = b" ".join(code.partition(b"{")[0].split())
    # Each type stands just before the name that it declares.
    first = tokens.index(name)
    names = [first, *(at - 1 for at in range(first, tokens.index("{")) if tokens[at] in ",)")]
    types = [f"{tokens[at - 2]} *" if tokens[at - 1] == "*" else tokens[at - 1] for at in names]
    return name, Helper(signature.decode(), paragraph.decode(), types, called)


def helpers_called(called: Iterable[str]) -> list[Helper]:
    """The helpers among these names, and those that they need."""
    names = closure(dict.fromkeys(called), lambda name: helpers()[name].calls if name in helpers() else ())
    return [helpers()[name] for name in names if name in helpers()]
