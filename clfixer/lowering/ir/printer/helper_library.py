"""Reads the OpenCL C functions in `helpers/`, so that a printed program gets those that it calls."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clfixer.frontend import lexer

_FOLDER = Path(__file__).with_name("helpers")


class Helper(NamedTuple):
    name: str
    signature: str
    definition: str
    """With the comment before it."""
    types: list[str]
    """Those of the result and the parameters, without qualifiers."""
    calls: list[str]
    """The helpers and built-ins that it calls."""


def _helpers_in(data: bytes) -> Iterator[Helper]:
    """Blank lines stand between the helpers in a file, and not within one."""
    for paragraph in data.split(b"\n\n"):
        code = lexer.blank_comments(paragraph)
        tokens = [each.decode() for each in lexer.token_texts(code)]
        if tokens:
            called = [word for word, after in pairwise(tokens) if after == "("]
            name = next(each for each in called if each.startswith("clfixer_"))
            signature = b" ".join(code.partition(b"{")[0].split())
            # Each type stands just before the name that it declares.
            head = tokens[: tokens.index("{")]
            names = [
                head.index(name),
                *(at - 1 for at in range(head.index(name), len(head)) if head[at] in ",)"),
            ]
            types = [f"{head[at - 2]} *" if head[at - 1] == "*" else head[at - 1] for at in names]
            yield Helper(name, signature.decode(), paragraph.decode(), types, called)


@cache
def helpers() -> dict[str, Helper]:
    return {each.name: each for file in _FOLDER.glob("*.cl") for each in _helpers_in(file.read_bytes())}


@cache
def reserved_names() -> frozenset[str]:
    """The helpers, and the built-ins that they call."""
    return frozenset(name for helper in helpers().values() for name in helper.calls)


def helpers_called(called: Iterable[str]) -> list[Helper]:
    """The helpers among these names, and those that they need."""
    library = helpers()
    names = [name for name in dict.fromkeys(called) if name in library]
    for name in names:
        names += [
            each for each in dict.fromkeys(library[name].calls) if each in library and each not in names
        ]
    return [library[name] for name in names]
