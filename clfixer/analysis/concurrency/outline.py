"""What a function's text alone says of its barriers. For generated kernels that is enough."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.builtins import work_items
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Node
from clfixer.frontend.unit import Unit

_UNRELIABLE = re.compile(rb"#(?![ \t]*pragma)")
_COUNTED_LOOP = re.compile(
    rb"\s*for\s*\(\s*\w+\s+(\w+)\s*=\s*\d+\s*;\s*\1\s*<\s*\d+\s*;\s*(?:\1\+\+|\+\+\1)\s*\)\s*\{"
)
_CHANGES = re.compile(rb"[\s)]*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)")
_BEFORE_CHANGE = (b"&", b"++", b"--")
_JUMPS = (b"return", b"goto", b"break", b"continue")
_PUNCTUATION = finder(rb"[{};]")
_STRUCTURE = Prefilter(_PUNCTUATION, set(_JUMPS), _PUNCTUATION)
_LOOK_BACK = 80


class Outline(NamedTuple):
    """Of a function whose text is what the compiler sees, and whose barriers every caller's group reaches."""

    stops: list[tuple[int, bytes]]
    """Where it names a barrier, or a function that leads to one."""
    loops: set[tuple[int, int]]
    """The counted loops around those."""


class Outlines:
    """Get it with `unit.analysis(Outlines)`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.holders: dict[bytes, list[Node]] = {}
        """By name, the functions that may lead to a barrier or another meeting."""
        macros = unit.macros
        self._meetings = {f: work_items.meeting_words(f.span.file.code, *f.span[1:]) for f in unit.functions}
        hidden = macros.hiding(work_items.MEETINGS) & macros.definitions.keys()
        has_meetings = (
            hidden
            or any(self._meetings.values())
            or any(work_items.meeting_words(f.code, 0, len(f.code)) for f in unit.files)
        )
        self._leads = self._find_holders(hidden) if has_meetings else set()
        self._outlines: dict[Node, Outline | None] = {}

    @lazy
    def _confusing(self) -> set[bytes]:
        macros = self._unit.macros
        return (macros.hiding(_STRUCTURE) | self._leads) & macros.definitions.keys()

    def _find_holders(self, hidden: set[bytes]) -> set[bytes]:
        """Returns the names of the functions and macros that may lead to a meeting."""
        unit = self._unit
        found = [f for f in unit.functions if self._meetings[f]] + unit.functions_naming(hidden)
        leading = unit.analysis(CallGraph).may_lead_to(found)
        for function in filter(leading.__contains__, unit.functions):
            self.holders.setdefault(function.name.encode(), []).append(function)
        return unit.macros.spelling({*hidden, *self.holders})

    def of(self, function: Node) -> Outline | None:
        """None if only the tree can tell."""
        if function not in self._outlines:
            self._outlines[function] = self._read(function)
        return self._outlines[function]

    def stops(self, function: Node) -> list[tuple[int, bytes]]:
        """Where a function's body names a meeting, or a function or macro that may lead to one."""
        file, start, end = function.span
        body = file.code.find(b"{", start, end)
        return sorted(
            self._meetings[function] + [each for each in function.span.find(self._leads) if each[0] > body]
        )

    def _read(self, function: Node) -> Outline | None:
        file, start, end = function.span
        code = file.code
        if not _is_reliable(function) or function.span.find(self._confusing):
            return None
        body = code.find(b"{", start, end)
        meetings = self._meetings[function]
        if not all((each := work_items.named(word.decode())) and each.is_barrier for _, word in meetings):
            return None
        stops = self.stops(function)
        loops: set[tuple[int, int]] = set()
        depth, at = 0, start
        for stop, _ in stops:
            depth += code.count(b"{", at, stop) - code.count(b"}", at, stop)
            at = stop
            if not code[max(start, stop - _LOOK_BACK) : stop].rstrip().endswith((b";", b"{", b"}")):
                return None
            if depth > 1 + sum(first < stop < last for first, last in loops):
                for brace in _open_braces(code, body + 1, stop):
                    loop = _counted_loop(code, brace)
                    if loop is None:
                        return None
                    loops.add(loop)
        last = max([at, *(last for _, last in loops)])
        if _UNRELIABLE.search(code, start, last) or any(code.find(jump, body, last) >= 0 for jump in _JUMPS):
            return None
        return Outline(stops, loops)


def _is_reliable(function: Node) -> bool:
    file, start, end = function.span
    return (
        function.start == start
        and file.code[end - 1 : end] == b"}"
        and file.code.find(b"\\", start, end) < 0
        and not any(directive.name == b"include" for directive in file.directives_in(start, end))
    )


def _open_braces(code: bytes, start: int, end: int) -> Iterator[int]:
    brace = code.rfind(b"{", start, end)
    while brace >= 0:
        if (lexer.closing_bracket(code, brace) or end + 1) > end:
            yield brace
        brace = code.rfind(b"{", start, brace)


def _counted_loop(code: bytes, brace: int) -> tuple[int, int] | None:
    """The range of the body, if the brace opens a loop between two numbers that leaves its counter alone."""
    keyword = code.rfind(b"for", 0, brace)
    header = _COUNTED_LOOP.fullmatch(code, max(map(code[: keyword + 1].rfind, b";{}")) + 1, brace + 1)
    end = lexer.closing_bracket(code, brace)
    if not header or not end:
        return None
    for at in lexer.mentions(code, header[1], brace, end):
        before = code[max(0, at - _LOOK_BACK) : at].rstrip(b"( \t\r\n")
        if before.endswith(_BEFORE_CHANGE) or _CHANGES.match(code, at + len(header[1])):
            return None
    return brace, end
