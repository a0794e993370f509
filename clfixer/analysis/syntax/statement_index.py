"""Leads from a name to the statements that mention it in any branch of an `#if`, and on to the tree."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from operator import attrgetter, itemgetter
from typing import NamedTuple

from clfixer.analysis.syntax.source_text import whole_text
from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import CodeFile, Kind, Node, Span, Unit, lexer
from clfixer.frontend.statements import Statement, statements_in

_TYPES = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM)
_NAMED = frozenset({*_TYPES, Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION, Kind.ENUMERATOR, Kind.FIELD})
_START, _END = attrgetter("start"), attrgetter("end")


class _Functions(NamedTuple):
    cuts: list[int]
    """The ends of the file and of its functions."""
    by_end: dict[int, list[Node]]


class StatementIndex:
    """Get it with `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._statements = LazyTable(partial(statements_in, macros=unit.macros.definitions))
        self._functions = LazyTable(self._functions_in)
        self.declarations = LazyTable(self._declarations)
        """By name, for a function, or with None for program scope."""
        self._by_place = LazyTable(self._placed)
        self._records = LazyTable(self._find_records)
        self._words = LazyTable[CodeFile, dict[bytes, list[int]]](
            lambda file: lexer.word_offsets(file.code, 0, len(file.code))
        )
        unit.scratch.append(vars(self))

    def at(self, file: CodeFile, start: int, end: int = 0) -> list[Statement]:
        """Those that overlap the range, or else the next one. The file is cut a function at a time."""
        cuts = self._functions[file].cuts
        found: list[Statement] = []
        for index in range(bisect_right(cuts, start), len(cuts)):
            if found and cuts[index - 1] >= end:
                break
            part = self._statements[Span(file, cuts[index - 1], cuts[index])]
            first = bisect_right(part, start, key=_END)
            found += part[first : max(bisect_left(part, end, key=_START), first + (not found))]
        return found

    @lazy
    def has_header_in_function(self) -> bool:
        """If so, some statements are not known to be in their function."""
        sites = [site for each in self.unit.inclusions for site in each.directives[:1]]
        return any(function.span.encloses(site) for function in self.unit.functions for site in sites)

    def _declarations(self, function: Node | None) -> dict[bytes, list[Node]]:
        roots = [function] if function else self.unit.declarations
        parts = (
            part
            for root in roots
            for part in (root.walk() if function or root.kind in (Kind.RECORD, Kind.ENUM) else [root])
        )
        found: dict[bytes, list[Node]] = {}
        for part in parts:
            if part.kind in _NAMED and part is not function:
                found.setdefault(part.name.encode(), []).append(part)
        return found

    def _placed(self, function: Node | None) -> dict[CodeFile, list[tuple[int, Node]]]:
        found: dict[CodeFile, list[tuple[int, Node]]] = {}
        nodes = (node for group in self.declarations[function].values() for node in group)
        for node in sorted(nodes, key=lambda node: node.name_span.start):
            found.setdefault(node.name_span.file, []).append((node.name_span.start, node))
        return found

    def places(self, name: bytes, function: Node | None = None) -> Iterator[tuple[CodeFile, int]]:
        """Where code has the name, or a macro that may give it: in the function, or else anywhere."""
        words = self.unit.token_sources.spelling({name})
        for file in [function.span.file] if function else self.unit.files:
            start, end = (function.start, self._end_of(function)) if function else (0, len(file.code))
            for offsets in filter(None, map(self._words[file].get, words)):
                within = offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]
                yield from ((file, at) for at in within if not file.directive_at(at))

    def mentions(self, name: bytes, function: Node | None = None) -> Iterator[tuple[Statement, int]]:
        return ((each, at) for file, at in self.places(name, function) for each in self.at(file, at))

    def _end_of(self, function: Node) -> int:
        cuts = self._functions[function.span.file].cuts
        return cuts[min(bisect_left(cuts, function.span.end), len(cuts) - 1)]

    def scope(self, statement: Statement) -> tuple[Node, ...]:
        """The function that it is in. One macro's use may write several."""
        cuts, by_end = self._functions[statement.file]
        after = by_end.get(cuts[bisect_right(cuts, statement.start)], ())
        return tuple(each for each in after if each.start < statement.end)

    def declared(self, statement: Statement) -> Iterator[Node]:
        for function in (None, *self.scope(statement)):
            placed = self._by_place[function].get(statement.file, [])
            first, last = (
                bisect_left(placed, at, key=itemgetter(0)) for at in (statement.start, statement.end)
            )
            yield from (node for _, node in placed[first:last])

    def records_around(self, statement: Statement) -> Iterator[Node]:
        text = Span(statement.file, statement.start, statement.end)
        for function in () if statement.is_at_top else (None, *self.scope(statement)):
            yield from (each for each in self._records[function] if each.span.encloses(text))

    def _find_records(self, function: Node | None) -> list[Node]:
        return [
            node
            for group in self.declarations[function].values()
            for node in group
            if node.kind == Kind.RECORD
        ]

    def macros_at(self, statement: Statement, offset: int) -> set[bytes]:
        """The one that stands at the offset, and those whose arguments hold it."""
        uses = (each for each in statement.tokens if each.text in self.unit.macros.definitions)
        code = statement.file.code
        return {each.text for each in uses if each.start <= offset < lexer.end_of_arguments(code, each.end)}

    def named(self, name: bytes, scope: tuple[Node, ...]) -> list[Node]:
        return [node for function in (None, *scope) for node in self.declarations[function].get(name, ())]

    def _functions_in(self, file: CodeFile) -> _Functions:
        by_end: dict[int, list[Node]] = {}
        for function in (*self.unit.functions, *self.unit.host_functions):
            if function.span.file is file:
                by_end.setdefault(_end_in_all_builds(whole_text(function)), []).append(function)
        return _Functions(sorted({0, *by_end, len(file.code)}), by_end)


def _end_in_all_builds(function: Span) -> int:
    """Each arm of an `#if` may close the function in its own way."""
    file, start, end = function
    depth = 0
    for index in range(bisect_left(file.directives, start, key=_START), len(file.directives)):
        directive = file.directives[index]
        if directive.start >= end and not depth:
            break
        depth = max(depth + directive.nesting, 0)
        end = max(end, directive.end)
    return end
