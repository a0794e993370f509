"""Finding nodes without building the whole tree.

Generated kernels have tens of thousands of nodes, and each costs a few calls into libclang. So only the paths
down to a prefilter's matches are built. A macro's expansion that may hold a match is visited whole, and so is
a function whose text is no guide.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Set
from itertools import pairwise
from operator import attrgetter

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.token_scanner import TokenScanner
from clfixer.frontend.token_sources import TokenSources
from clfixer.frontend.tree import Kind, Node, Span

_MAY_HOLD_TYPES = frozenset(
    {
        Kind.VARIABLE,
        Kind.PARAMETER,
        Kind.FIELD,
        Kind.TYPEDEF,
        Kind.CAST,
        Kind.COMPOUND_LITERAL,
        Kind.SIZEOF,
        Kind.OTHER,
    }
)
_START = attrgetter("start")


class Searcher:
    """For one function, or another declaration at program scope."""

    def __init__(self, root: Node, sources: TokenSources) -> None:
        self._root = root
        self._sources = sources
        self._offsets: dict[Prefilter, list[int]] = {}
        self._found: dict[tuple[Prefilter, int], list[Node]] = {}
        self._whole = LazyTable[Node, list[Node]](lambda node: list(node.walk())).__getitem__
        file, _, end = root.span
        self._span = Span(file, root.start, end)
        self._scanner = TokenScanner(self._span, sources.macro_names)
        if (root.from_macro or not file.code.endswith(b"}", 0, end)) and self._scanner.arguments:
            # It may end in a macro's argument.
            self._span = self._span._replace(end=max(end, self._scanner.arguments[-1][1]))
            self._scanner = TokenScanner(self._span, sources.macro_names)
        self._words = self._span.words
        self._macro_uses: dict[bytes, list[int]] = {}
        for at, name in self._scanner.macro_uses:
            self._macro_uses.setdefault(name, []).append(at)
        self._is_guided = sources.is_text_a_guide and _is_all_there(self._span)

    @lazy
    def body_words(self) -> Set[bytes] | None:
        """Those of its text, without its own name at its head. None if the text is no guide."""
        if not self._is_guided:
            return None
        name, span = self._root.name.encode(), self._span
        if span.file.code.count(name, *span[1:]) != 1 or self._root.name_span.text != name:
            return span.words
        # A macro may use its argument for the head and again in the body.
        at = self._root.name_span.start
        is_argument = any(start < at < end for start, end in self._scanner.arguments)
        return span.words if is_argument else span.words - {name}

    def may_hold(self, prefilter: Prefilter) -> bool:
        return not self._is_guided or bool(self._places(prefilter))

    def search(self, prefilter: Prefilter, before: int | None = None) -> list[Node]:
        if not self._is_guided:
            return self._whole(self._root)
        offsets = self._places(prefilter)
        count = len(offsets) if before is None else bisect_left(offsets, before)
        if not count:
            return []
        found = self._found.get((prefilter, count))
        if found is None:
            found = self._found[prefilter, count] = descend(self._root, offsets[:count], self._whole)
        return found

    def _places(self, prefilter: Prefilter) -> list[int]:
        """Where the text may give a match: at the tokens themselves, and at the macros that may hold them."""
        offsets = self._offsets.get(prefilter)
        if offsets is None:
            offsets = self._offsets[prefilter] = []
            for tokens in prefilter.alternatives:
                query, macros = self._sources.of[tokens]
                if query.signs or not query.words.isdisjoint(self._words):
                    offsets += self._scanner.offsets(query)
                for name in self._macro_uses.keys() & macros if macros else ():
                    offsets += self._macro_uses[name]
            offsets.sort()
        return offsets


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
