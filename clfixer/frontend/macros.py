"""Lists every macro that the program may have, and which of them mention which words."""

import os
import re
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from clfixer.frontend import lexer
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span

_PARAMETER = re.compile(rb"(%s)(?:\s*\.\.\.)?|\.\.\." % lexer.WORD.pattern)


def parameter_names(listed: bytes) -> list[bytes]:
    """Those in a macro's brackets. GNU's `rest...` gives the variable arguments a name."""
    return [name or b"__VA_ARGS__" for name in _PARAMETER.findall(listed)]


class Definition(NamedTuple):
    body: bytes
    """All that follows the name, parameters included."""
    span: Span | None
    """The directive; None for a `-D` option."""

    @property
    def parameters(self) -> Set[bytes]:
        """In their order."""
        listed = self.body.partition(b")")[0] if self.body.startswith(b"(") else b""
        return dict.fromkeys(parameter_names(listed)).keys()

    @property
    def replacement(self) -> bytes:
        return (self.body.partition(b")")[2] if self.body.startswith(b"(") else self.body).strip()


class MacroTable:
    """Every `#define` and `-D`, those that `#if` left out too."""

    def __init__(self, files: Sequence[CodeFile], options: Iterable[str]) -> None:
        self.definitions: dict[bytes, list[Definition]] = {}
        self.users: dict[bytes, set[bytes]] = {}
        """For each word, the macros that have it in their own definition."""
        for option in options:
            if option.startswith("-D"):
                text = os.fsencode(option[2:].replace("=", " ", 1))
                self._add(lexer.blank_comments(text, files[0].dialect), None)
        for file in files:
            for directive in file.directives:
                if directive.name == b"define":
                    self._add(directive.rest, Span(file, directive.start, directive.end))

    def _add(self, text: bytes, span: Span | None) -> None:
        if name := lexer.WORD.search(text):
            body = text[name.end() :]
            self.definitions.setdefault(name[0], []).append(Definition(body, span))
            for word in lexer.words_in(body):
                self.users.setdefault(word, set()).add(name[0])

    def leading_to(self, words: Set[bytes]) -> set[bytes]:
        """The words, and the macros whose expansions mention one of them."""
        found, users = set(words), self.users
        pending = list(users.keys() & found)
        while pending:
            new = users[pending.pop()] - found
            found |= new
            pending.extend(users.keys() & new)
        return found

    @property
    def option_text(self) -> bytes:
        """The values of the `-D` options."""
        groups = self.definitions.values()
        return b"\n".join(each.body for definitions in groups for each in definitions if each.span is None)
