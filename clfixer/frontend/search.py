"""Finding nodes without building the whole tree.

Generated kernels have tens of thousands of nodes, and each costs a few calls into libclang. So only the paths
down to a prefilter's matches are built. A macro's expansion that may hold a match is visited whole, and so is
a function whose text is no guide.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Set
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend import prefilter as new
from clfixer.frontend.prefilter import TokenSet
from clfixer.frontend.tree import Kind, Node, Span

if TYPE_CHECKING:
    from clfixer.frontend.macros import MacroTable
    from clfixer.frontend.token_sources import TokenSources

Finder = Callable[[bytes, int, int], list[int]]
"""Gives the offsets of matches in a range of comment-free text, in order."""

_MAY_HOLD_TYPES = frozenset(
    {Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD, Kind.TYPEDEF, Kind.CAST, Kind.SIZEOF, Kind.OTHER}
)
_START = attrgetter("start")
# Reading all of a function for each of its variables would take quadratic time.
_MANY_SEARCHES = 100
_NEIGHBOUR = re.compile(rb"\s*+([\w$\x80-\xff]+|.?)")


def finder(pattern: bytes) -> Finder:
    finditer = re.compile(pattern).finditer
    return lambda code, start, end: list(map(re.Match.start, finditer(code, start, end)))


class Prefilter(new.Prefilter):
    """TO BE DELETED: use `clfixer.frontend.prefilter`.

    With neither `words` nor `loosely`, any macro that has parameters may hide it.
    """

    def __init__(
        self, offsets: Finder, words: Set[bytes] = frozenset(), loosely: Finder | None = None
    ) -> None:
        self.offsets = offsets
        self.words = words
        """If given, every match is at one of these identifiers, or else where `loosely` has one."""
        self.loosely = loosely
        """For macros' bodies and arguments: it finds a part of each match, whatever stands around that."""
        self.is_words_alone = False

    @staticmethod
    def pattern(pattern: bytes, loosely: bytes | None = None) -> "Prefilter":
        """It must match whatever follows or precedes, unless that rules a match out: a macro may be there."""
        return Prefilter(finder(pattern), loosely=finder(loosely) if loosely else None)

    @staticmethod
    @lru_cache(maxsize=1024)
    def word(*words: str) -> "Prefilter":
        encoded = {word.encode() for word in words}
        prefilter = Prefilter(
            lambda code, start, end: [at for at, _ in lexer.find_words(code, encoded, start, end)], encoded
        )
        prefilter.is_words_alone = True
        return prefilter


class Searcher:
    """For one function."""

    def __init__(self, function: Node, macros: "MacroTable", sources: "TokenSources") -> None:
        self._sources = sources
        self._function = function
        self._macros = macros
        self._offsets: dict[new.Prefilter, list[int]] = {}
        self._found: dict[tuple[new.Prefilter, int], list[Node]] = {}
        self._expansions: dict[Node, list[Node]] = {}
        file, _, end = function.span
        self._span = Span(file, function.start, end)
        self._names = self._span.find(macros.definitions.keys())
        self._uses: dict[bytes, list[int]] = {}
        """Where the function names each macro."""
        for at, name in self._names:
            self._uses.setdefault(name, []).append(at)
        if self._uses and (function.from_macro or not file.code.endswith(b"}", 0, end)) and self._arguments:
            # It may end in a macro's argument.
            self._span = self._span._replace(end=max(end, self._arguments[-1][1]))
        self._is_guided = sources.is_text_a_guide and _is_all_there(self._span)

    @lazy
    def body_words(self) -> Set[bytes] | None:
        """Those of its text, without its own name at its head. None if the text is no guide."""
        if not self._is_guided:
            return None
        name, span = self._function.name.encode(), self._span
        if span.file.code.count(name, *span[1:]) != 1 or self._function.name_span.text != name:
            return span.words
        # A macro may use its argument for the head and again in the body.
        at = self._function.name_span.start
        is_argument = any(start < at < end for start, end in self._arguments)
        return span.words if is_argument else span.words - {name}

    def may_hold(self, prefilter: new.Prefilter) -> bool:
        return not self._is_guided or bool(self._places(prefilter))

    def search(
        self, prefilter: new.Prefilter, only: list[int] | None = None, before: int | None = None
    ) -> list[Node]:
        if not self._is_guided:
            return self._whole(self._function)
        if only is not None and isinstance(prefilter, Prefilter):
            return descend(self._function, self._with_macros(only, prefilter), self._whole)
        offsets = self._places(prefilter)
        count = len(offsets) if before is None else bisect_left(offsets, before)
        if not count:
            return []
        found = self._found.get((prefilter, count))
        if found is None:
            found = self._found[prefilter, count] = descend(self._function, offsets[:count], self._whole)
        return found

    def _places(self, prefilter: new.Prefilter) -> list[int]:
        offsets = self._offsets.get(prefilter)
        if offsets is None:
            if isinstance(prefilter, Prefilter):
                offsets = self._with_macros(self._matches(prefilter), prefilter)
            else:
                offsets = sorted([at for each in prefilter.alternatives for at in self._places_of(each)])
            self._offsets[prefilter] = offsets
        return offsets

    def _places_of(self, tokens: TokenSet) -> list[int]:
        sources = self._sources.of[tokens]
        found = self._mentions(sources.words) if sources.words else []
        file, start, end = self._span
        for sign in sources.signs:
            at = file.code.find(sign, start, end)
            while at >= 0:
                found.append((at, sign))
                at = file.code.find(sign, at + 1, end)
        if tokens.following is not None and found:
            allowed = self._sources.neighbours[tokens.following]
            found = [each for each in found if self._may_precede(*each, allowed)]
        if tokens.excluded:
            found = [each for each in found if not self._precedes(*each, tokens.excluded)]
        if tokens.preceding is not None and found:
            allowed = self._sources.neighbours[tokens.preceding]
            found = [each for each in found if self._may_follow(each[0], allowed)]
        return [at for at, _ in found] + [
            at for name in self._uses.keys() & sources.macros for at in self._uses[name]
        ]

    def _mentions(self, words: Set[bytes]) -> list[tuple[int, bytes]]:
        if len(self._offsets) <= _MANY_SEARCHES:
            return self._span.find(words)
        return [(at, word) for word in words for at in self._index.get(word, ())]

    def _may_precede(self, at: int, token: bytes, allowed: Set[bytes]) -> bool:
        after = _NEIGHBOUR.match(self._span.file.code, at + len(token))
        return bool(after and after[1] in allowed) or self._is_in_arguments(at)

    def _precedes(self, at: int, token: bytes, numbers: Set[bytes]) -> bool:
        after = re.compile(rb"\s*+([\w.]*)").match(self._span.file.code, at + len(token))
        return bool(after and after[1] in numbers) and not self._is_in_arguments(at)

    def _may_follow(self, at: int, allowed: Set[bytes]) -> bool:
        file, _, end = self._span
        before = _NEIGHBOUR.match(self._backwards, end - at)
        if not before or before[1][::-1] in allowed:
            return True
        # What comes before may be the end of a macro's arguments or of a directive.
        last = end - before.start(1) - 1
        return self._is_in_arguments(last) or bool(file.directives and file.directive_at(last))

    def _is_in_arguments(self, at: int) -> bool:
        """A macro can put its arguments beside anything."""
        index = bisect_left(self._arguments, (at + 1,)) if self._uses else 0
        return index > 0 and at < self._arguments[index - 1][1]

    @lazy
    def _backwards(self) -> bytes:
        return self._span.code[::-1]

    @lazy
    def _index(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for word in lexer.WORD_OR_NUMBER.finditer(self._span.file.code, *self._span[1:]):
            found.setdefault(word[0], []).append(word.start())
        return found

    def _whole(self, node: Node) -> list[Node]:
        if node not in self._expansions:
            self._expansions[node] = list(node.walk())
        return self._expansions[node]

    def _matches(self, prefilter: Prefilter) -> list[int]:
        span = self._span
        if prefilter.words and len(self._offsets) > _MANY_SEARCHES and not prefilter.loosely:
            known = [self._stretches[word] for word in prefilter.words if word in self._stretches]
            start, end = min(known, default=(0, 0))[0], max((last for _, last in known), default=0)
            return prefilter.offsets(span.file.code, start, end)
        if prefilter.is_words_alone:
            return [at for at, _ in span.find(prefilter.words)]
        return prefilter.offsets(span.file.code, span.start, span.end)

    def _with_macros(self, offsets: list[int], prefilter: Prefilter) -> list[int]:
        if not self._uses:
            return offsets
        more = [at for name in self._uses.keys() & self._macros.hiding(prefilter) for at in self._uses[name]]
        # A macro can do anything with its argument, whatever stands beside it here.
        if prefilter.words and not prefilter.is_words_alone:
            more += [
                at
                for word in self._argument_words.keys() & prefilter.words
                for at in self._argument_words[word]
            ]
        if prefilter.loosely and prefilter.loosely is not prefilter.offsets:
            code = self._span.file.code
            more += [at for start, end in self._arguments for at in prefilter.loosely(code, start, end)]
        return sorted(offsets + more) if more else offsets

    @lazy
    def _stretches(self) -> dict[bytes, tuple[int, int]]:
        """From the first mention of each word to the last."""
        found: dict[bytes, tuple[int, int]] = {}
        file, start, end = self._span
        for word in lexer.WORD.finditer(file.code, start, end):
            found[word[0]] = found.get(word[0], word.span())[0], word.end()
        return found

    @lazy
    def _arguments(self) -> list[tuple[int, int]]:
        """The brackets after macros, leaving out those inside others."""
        uses = lexer.outermost_uses(self._span.file.code, self._names)
        return [(start, end) for _, start, end in uses if start < end]

    @lazy
    def _argument_words(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for start, end in self._arguments:
            for word in lexer.WORD.finditer(self._span.file.code, start, end):
                found.setdefault(word[0], []).append(word.start())
        return found


def _is_all_there(function: Span) -> bool:
    """Whether the span holds all of the function's text: it ends with it, and has no `#include`."""
    directives = function.file.directives_in(*function[1:])
    return function.code.endswith((b"}", b")")) and not any(
        each.name.startswith((b"include", b"import", b"embed")) for each in directives
    )


def descend(
    root: Node, offsets: list[int], whole: Callable[[Node], Iterable[Node]] = Node.walk
) -> list[Node]:
    """The nodes whose text may hold one of the sorted offsets.

    A child's text runs from its start to its next sibling's, so ends are never asked for.
    """
    found: list[Node] = []
    pending = [(root, 0, len(offsets))] if offsets else []
    while pending:
        node, low, high = pending.pop()
        while low < high:
            children = node.children
            index = len(children) - 1
            if index > 0 and (
                (children[index].start <= offsets[low] and _is_one_expansion(node))
                or (node.kind in _MAY_HOLD_TYPES and _is_out_of_order(children))
            ):
                found += whole(node)
                break
            found.append(node)
            if index < 0:
                break
            while index and low < high:
                child = children[index]
                if child.start <= offsets[high - 1]:
                    first = bisect_left(offsets, child.start, low, high)
                    pending.append((child, first, high))
                    # Text inside a macro's use can end up in any node that the use reaches into.
                    if not child.from_macro:
                        high = first
                elif index > 3:
                    index = bisect_right(children, offsets[high - 1], 1, index, key=_START)
                index -= 1
            node = children[0]
    return found


def _is_one_expansion(node: Node) -> bool:
    last = node.children[-1]
    return last.from_macro and last.start == node.start


def _is_out_of_order(children: list[Node]) -> bool:
    """libclang lists the sizes of an array from the last to the first."""
    return any(one.start > other.start for one, other in pairwise(children))
