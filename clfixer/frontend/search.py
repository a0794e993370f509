"""Finding nodes without building the whole tree.

Generated kernels have tens of thousands of nodes, and each costs a few calls into libclang. A rule gives a
cue, a pattern that the text of any node of interest must hold, and only the paths down to its matches are
built. Wherever text is no guide (macros, `#include`, spliced lines) everything is visited.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Set
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING

from clfixer.frontend import lexing
from clfixer.frontend.tree import Node

if TYPE_CHECKING:
    from clfixer.frontend.macros import MacroTable

_START = attrgetter("start")
# Reading all of a function for each of its variables would take quadratic time.
_MANY_SEARCHES = 100
_OPENING = re.compile(rb"[\s\\]*\(")
_UNRELIABLE = (b"??", b"%:")
_SPLICED_TOKEN = re.compile(rb"\\(?<=\S\\)[ \t]*(?:\r\n?|\n)\S")


class Cue:
    def __init__(
        self, offsets: Callable[[bytes, int, int], list[int]], words: Set[bytes] = frozenset()
    ) -> None:
        self.offsets = offsets
        """Where the cue matches in a range of comment-free text."""
        self.words = words
        """If given, every match is one of these identifiers, which rules out most macros."""

    @staticmethod
    def pattern(pattern: bytes) -> "Cue":
        """It must match whatever follows or precedes, unless that rules a match out: a macro may be there."""
        finditer = re.compile(pattern).finditer
        return Cue(lambda code, start, end: [match.start() for match in finditer(code, start, end)])

    @staticmethod
    @lru_cache(maxsize=1024)
    def word(*words: str) -> "Cue":
        encoded = {word.encode() for word in words}
        return Cue(
            lambda code, start, end: [at for at, _ in lexing.find_words(code, encoded, start, end)], encoded
        )


class Searcher:
    def __init__(self, macros: "MacroTable") -> None:
        self._macros = macros
        self._found: dict[tuple[Node, Cue], list[Node]] = {}
        self._searches: dict[Node, int] = {}
        self._stretches: dict[Node, dict[bytes, tuple[int, int]]] = {}
        self._macro_arguments: dict[Node, dict[bytes, list[int]]] = {}
        self._macro_uses: dict[Node, list[tuple[int, bytes]] | None] = {}

    def search(self, function: Node, cue: Cue, only: list[int] | None = None) -> list[Node]:
        if only is not None:
            return self._search(function, cue, only)
        found = self._found.get((function, cue))
        if found is None:
            found = self._found[function, cue] = self._search(function, cue, None)
        return found

    def _search(self, function: Node, cue: Cue, only: list[int] | None) -> list[Node]:
        uses = self._uses_in(function)
        if uses is None:
            return list(function.walk())
        file, start, end = function.span
        self._searches[function] = self._searches.get(function, 0) + 1
        if cue.words and self._searches[function] > _MANY_SEARCHES:
            start, end = self._stretch(function, cue.words)
        offsets = cue.offsets(file.code, start, end) if only is None else only
        if uses:
            hiding = self._macros.hiding(cue)
            offsets = offsets + [at for at, name in uses if name in hiding]
            if cue.words:
                # A macro can do anything with its argument, whatever stands beside it here.
                arguments = self._arguments_in(function, uses)
                offsets += (at for word in cue.words & arguments.keys() for at in arguments[word])
            offsets.sort()
        return self.descend(function, offsets) if offsets else []

    def _stretch(self, function: Node, words: Set[bytes]) -> tuple[int, int]:
        """From the first mention of the words to the last."""
        if function not in self._stretches:
            found = self._stretches[function] = {}
            file, start, end = function.span
            for word in lexing.WORD.finditer(file.code, start, end):
                found[word[0]] = found.get(word[0], word.span())[0], word.end()
        known = [self._stretches[function][word] for word in words if word in self._stretches[function]]
        return (min(first for first, _ in known), max(last for _, last in known)) if known else (0, 0)

    def _arguments_in(self, function: Node, uses: list[tuple[int, bytes]]) -> dict[bytes, list[int]]:
        """Where the function has each word among the arguments of a macro."""
        if function not in self._macro_arguments:
            found = self._macro_arguments[function] = {}
            code, done = function.span.file.code, 0
            for at, name in uses:
                while opening := _OPENING.match(code, max(at + len(name), done)):
                    done = lexing.closing_bracket(code, opening.start()) or function.span.end
                    for word in lexing.WORD.finditer(code, opening.end(), done):
                        found.setdefault(word[0], []).append(word.start())
        return self._macro_arguments[function]

    def _uses_in(self, function: Node) -> list[tuple[int, bytes]] | None:
        """Where the function names a macro; None if its text is no guide to its tree."""
        if function not in self._macro_uses:
            file, start, end = function.span
            code = file.code[start:end]
            is_guide = not (
                function.start != start
                or not code.endswith(b"}")
                or any(sign in code for sign in _UNRELIABLE)
                or (b"\\" in code and _SPLICED_TOKEN.search(code))
                or any(directive.name == b"include" for directive in file.directives_in(start, end))
            )
            self._macro_uses[function] = self._macros.uses(file.code, start, end) if is_guide else None
        return self._macro_uses[function]

    @staticmethod
    def descend(root: Node, offsets: list[int]) -> list[Node]:
        """The nodes whose text may hold one of the sorted offsets.

        A child's text runs from its start to its next sibling's, so ends are never asked for.
        """
        found = []
        pending = [(root, 0, len(offsets))]
        while pending:
            node, low, high = pending.pop()
            found.append(node)
            children = node.children
            if len(children) == 1:
                pending.append((children[0], low, high))
                continue
            index = len(children) - 1
            while index >= 0 and low < high:
                if index > 3 and children[index].start > offsets[high - 1]:
                    index = bisect_right(children, offsets[high - 1], 1, index, key=_START) - 1
                child = children[index]
                first = bisect_left(offsets, child.start, low, high) if index else low
                if first < high:
                    pending.append((child, first, high))
                    # Text inside a macro's use can end up in any node that the use reaches into.
                    if index and not child.from_macro:
                        high = first
                index -= 1
        return found
