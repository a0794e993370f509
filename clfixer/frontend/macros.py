"""What the program's macros could expand to, judged from their text alone."""

import re
from collections.abc import Iterable, Set
from typing import NamedTuple

from clfixer.frontend import lexing
from clfixer.frontend.search import Cue
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span
from clfixer.lazy import lazy

_PASTE = re.compile(rb"(\w*)(?:[\s\\]*##[\s\\]*(\w*))+")


class Definition(NamedTuple):
    body: bytes
    """All that follows the name, parameters included."""
    span: Span | None
    """The directive; None for a `-D` option."""

    @property
    def is_opaque(self) -> bool:
        """Whether its text says little about its expansion."""
        return self.body.startswith(b"(") or b"##" in self.body


class MacroTable:
    """Every `#define` and `-D`, those that `#if` left out too."""

    def __init__(self, files: Iterable[CodeFile], options: Iterable[str]) -> None:
        self.definitions: dict[bytes, list[Definition]] = {}
        for option in options:
            if option.startswith("-D"):
                self._add(option[2:].replace("=", " ", 1).encode("utf-8", "surrogateescape"), None)
        for file in files:
            for directive in file.directives:
                if directive.name == b"define":
                    self._add(directive.rest, Span(file, directive.start, directive.end))
        self._users: dict[bytes, set[bytes]] = {}
        for name, definitions in self.definitions.items():
            for definition in definitions:
                for word in lexing.WORD.findall(definition.body):
                    self._users.setdefault(word, set()).add(name)
        self._hiding: dict[Cue, set[bytes]] = {}

    def _add(self, text: bytes, span: Span | None) -> None:
        name = lexing.WORD.search(text)
        if name:
            body = text[name.end() :]
            self.definitions.setdefault(name[0], []).append(Definition(body, span))

    def leading_to(self, words: set[bytes]) -> set[bytes]:
        """The words, and the macros whose expansions mention one of them."""
        found, pending = set(words), list(words)
        while pending:
            new = self._users.get(pending.pop(), set()) - found
            found |= new
            pending.extend(new)
        return found

    def hiding(self, cue: Cue) -> set[bytes]:
        """The macros whose expansion may hold the cue."""
        if cue not in self._hiding:
            self._hiding[cue] = self._spelling(cue.words) if cue.words else self._matching(cue)
        return self._hiding[cue]

    def _matching(self, cue: Cue) -> set[bytes]:
        return self._opaque | self.leading_to(
            {
                name
                for name, definitions in self.definitions.items()
                if name not in self._opaque
                and any(cue.offsets(each.body, 0, len(each.body)) for each in definitions)
            }
        )

    @lazy
    def _opaque(self) -> set[bytes]:
        names = {name for name, each in self.definitions.items() if any(one.is_opaque for one in each)}
        return self.leading_to(names)

    def _spelling(self, words: Set[bytes]) -> set[bytes]:
        """The macros that may bring one of the words, by naming it or by pasting it together."""
        found = self.leading_to(set(words))
        while new := {
            name
            for name, first, last in self._pastes
            if name not in found and any(word.startswith(first) and word.endswith(last) for word in found)
        }:
            found |= self.leading_to(new)
        return found

    @lazy
    def _pastes(self) -> list[tuple[bytes, bytes, bytes]]:
        """Each `##` chain: its macro, and what the result must start and end with."""
        found = []
        for name, definitions in self.definitions.items():
            for body, _ in definitions:
                if body.count(b"(") != body.count(b")"):
                    found.append((name, b"", b""))  # It takes in what follows it, unseen.
                if b"##" in body:
                    parameters = lexing.WORD.findall(body.partition(b")")[0]) if body[:1] == b"(" else []
                    variable = {*parameters, b"__VA_ARGS__"}
                    for ends in _PASTE.findall(body):
                        first, last = (b"" if end in variable else end for end in ends)
                        found.append((name, first, last))
        return found

    def hides(self, cue: Cue) -> bool:
        """Whether the cue may be in a `-D` value or be pasted together, and so be in no file's text."""
        return any(
            b"##" in each.body or (each.span is None and cue.offsets(each.body, 0, len(each.body)))
            for definitions in self.definitions.values()
            for each in definitions
        )

    def uses(self, code: bytes, start: int, end: int) -> list[tuple[int, bytes]]:
        """Where a range of text names a macro."""
        return lexing.find_words(code, self.definitions, start, end)
