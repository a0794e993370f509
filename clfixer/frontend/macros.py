"""What the program's macros could expand to, judged from their text alone."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.search import Finder, Prefilter
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span

_PASTE = re.compile(rb"(?<!\w)(\w*+)(?:[\s\\]*##[\s\\]*(\w*))+")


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

    def __init__(self, files: Sequence[CodeFile], options: Iterable[str]) -> None:
        self.definitions: dict[bytes, list[Definition]] = {}
        self._files = files
        for option in options:
            if option.startswith("-D"):
                self._add(lexer.blank_comments(os.fsencode(option[2:].replace("=", " ", 1))), None)
        for file in files:
            for directive in file.directives:
                if directive.name == b"define":
                    self._add(directive.rest, Span(file, directive.start, directive.end))
        self._users: dict[bytes, set[bytes]] = {}
        for name, definitions in self.definitions.items():
            for definition in definitions:
                for word in lexer.words_in(definition.body):
                    self._users.setdefault(word, set()).add(name)
        self._hiding: dict[Prefilter, set[bytes]] = {}
        self._pasters: dict[bytes, list[bytes]] = {}

    def _add(self, text: bytes, span: Span | None) -> None:
        name = lexer.WORD.search(text)
        if name:
            body = text[name.end() :]
            self.definitions.setdefault(name[0], []).append(Definition(body, span))

    def leading_to(self, words: Set[bytes]) -> set[bytes]:
        """The words, and the macros whose expansions mention one of them."""
        found, users = set(words), self._users
        pending = list(users.keys() & found)
        while pending:
            new = users[pending.pop()] - found
            found |= new
            pending.extend(users.keys() & new)
        return found

    def hiding(self, prefilter: Prefilter) -> set[bytes]:
        """The macros whose expansion may hold the prefilter."""
        found = self._hiding.get(prefilter)
        if found is None:
            if prefilter.loosely:
                found = self.spelling({*prefilter.words, *self._holding(prefilter.loosely)})
            else:
                found = self.spelling(prefilter.words) if prefilter.words else self._matching(prefilter)
            self._hiding[prefilter] = found
        return found

    def _holding(self, find: Finder) -> set[bytes]:
        """The macros with a match in their own body."""
        names, starts, text = self._bodies
        return {names[bisect_right(starts, at) - 1] for at in find(text, 0, len(text))}

    @lazy
    def _bodies(self) -> tuple[list[bytes], list[int], bytes]:
        """All bodies as lines of one text, with the macro and the start of each."""
        lines = [(name, each.body + b"\n") for name, group in self.definitions.items() for each in group]
        starts = accumulate((len(line) for _, line in lines), initial=0)
        return [name for name, _ in lines], list(starts), b"".join(line for _, line in lines)

    def _matching(self, prefilter: Prefilter) -> set[bytes]:
        return self._opaque | self.leading_to(
            {
                name
                for name, definitions in self.definitions.items()
                if name not in self._opaque
                and any(prefilter.offsets(each.body, 0, len(each.body)) for each in definitions)
            }
        )

    @lazy
    def _opaque(self) -> set[bytes]:
        names = {name for name, each in self.definitions.items() if any(one.is_opaque for one in each)}
        return self.leading_to(names)

    def spelling(self, words: Set[bytes]) -> set[bytes]:
        """The words, and the macros that may bring one of them, by naming it or by pasting it together."""
        found = self.leading_to(words)
        if not found.issuperset(self._open_ended):
            found |= self.leading_to(self._open_ended)
        new = found
        while self._pastes and new:
            new = self.leading_to({name for word in new for name in self._pasting(word)} - found) - found
            found |= new
        return found

    @lazy
    def _open_ended(self) -> set[bytes]:
        """The macros that take in what follows them, unseen."""
        return {
            name
            for name, definitions in self.definitions.items()
            for body, _ in definitions
            if body.count(b"(") != body.count(b")")
        }

    def _pasting(self, word: bytes) -> list[bytes]:
        """The macros with a `##` that may make the word."""
        if word not in self._pasters:
            fitting = [
                name for name, first, last in self._pastes if word.startswith(first) and word.endswith(last)
            ]
            self._pasters[word] = fitting if fitting and self._has_pieces(word) else []
        return self._pasters[word]

    def _has_pieces(self, word: bytes) -> bool:
        """Whether it can be cut into words that the program has, and numbers, which `__LINE__` may give."""
        cuts = [0]
        for cut in cuts:  # It grows.
            for end in range(cut + 1, len(word) + bool(cut)):
                if end not in cuts and (word[cut:end] in self._words or word[cut:end].isdigit()):
                    cuts.append(end)
        return len(word) in cuts

    @lazy
    def _words(self) -> set[bytes]:
        return set(self._users).union(*(file.words_in(0, len(file.code)) for file in self._files))

    @lazy
    def _pastes(self) -> list[tuple[bytes, bytes, bytes]]:
        """Each `##` chain: its macro, and what the result must start and end with."""
        found = set()
        for name, definitions in self.definitions.items():
            for body, _ in definitions:
                if b"##" in body:
                    parameters = lexer.WORD.findall(body.partition(b")")[0]) if body[:1] == b"(" else []
                    variable = {*parameters, b"__VA_ARGS__"}
                    for ends in _PASTE.findall(body):
                        first, last = (b"" if end in variable else end for end in ends)
                        found.add((name, first, last))
        return list(found)

    def hides(self, prefilter: Prefilter) -> bool:
        """Whether the prefilter may be in a `-D` value or be put together by a macro, and so in no text."""
        if prefilter.offsets(self.option_text, 0, len(self.option_text)):
            return True
        if prefilter.loosely and prefilter.loosely is not prefilter.offsets and self._opaque:
            texts = [self.option_text, *(file.code for file in self._files)]
            if any(prefilter.loosely(text, 0, len(text)) for text in texts):
                return True
        return bool(self._pastes) and (
            any(map(self._pasting, prefilter.words)) or not (prefilter.words or prefilter.loosely)
        )

    @lazy
    def option_text(self) -> bytes:
        groups = self.definitions.values()
        return b"\n".join(each.body for definitions in groups for each in definitions if each.span is None)

    def uses(self, code: bytes, start: int, end: int) -> list[tuple[int, bytes]]:
        """Where a range of text names a macro."""
        return lexer.find_words(code, self.definitions, start, end)
