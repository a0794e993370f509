"""Leads from a name to the statements that mention it in any branch of an `#if`, and on to the tree."""

from clfixer.analysis.syntax.source_text import whole_text
from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import CodeFile, Kind, Node, Span, Unit
from clfixer.frontend.statements import Statement, Statements

_TYPES = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM)
_NAMED = frozenset({*_TYPES, Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION, Kind.ENUMERATOR, Kind.FIELD})


class StatementIndex:
    """Get it with `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.statements = LazyTable(Statements)
        self.declarations = LazyTable(self._declarations)
        """By name, for a function, or with None for program scope."""
        self._by_statement = LazyTable(self._declared_in)
        self.mentions = LazyTable(self._mentions)
        unit.scratch.append(vars(self))

    def at(self, file: CodeFile, start: int, end: int = 0) -> list[Statement]:
        return self.statements[file].between(start, max(start, end))

    @lazy
    def skipped_includes(self) -> list[Span]:
        """They were not read, and so may mention anything."""
        directives = (
            (gap.file, each) for gap in self.unit.skipped for each in gap.file.directives_in(*gap[1:])
        )
        return [
            Span(file, each.start, each.end)
            for file, each in directives
            if each.name == b"include" and not ((header := file.header_of(each)) and header.is_angled)
        ]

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

    def _declared_in(self, function: Node | None) -> dict[Statement, list[Node]]:
        found: dict[Statement, list[Node]] = {}
        for node in (node for group in self.declarations[function].values() for node in group):
            for statement in self.at(*node.name_span[:2]):
                found.setdefault(statement, []).append(node)
        return found

    def _mentions(self, name: bytes) -> list[tuple[Statement, int]]:
        """Where the name stands, or a macro that may give it."""
        words = self.unit.token_sources.spelling({name})
        return [
            (statement, at)
            for file in self.unit.files
            for at, _ in Span(file, 0, len(file.code)).find(words)
            if not file.directive_at(at)
            for statement in self.at(file, at)
        ]

    def scope(self, statement: Statement) -> tuple[Node, ...]:
        """The function that it is in. One macro's use may write several."""
        return tuple(self._functions.get(statement, ()))

    def declared(self, statement: Statement) -> list[Node]:
        tables = (self._by_statement[function] for function in (None, *self.scope(statement)))
        return [node for table in tables for node in table.get(statement, ())]

    def named(self, name: bytes, scope: tuple[Node, ...]) -> list[Node]:
        return [node for function in (None, *scope) for node in self.declarations[function].get(name, ())]

    @lazy
    def _functions(self) -> dict[Statement, list[Node]]:
        found: dict[Statement, list[Node]] = {}
        for function in (*self.unit.functions, *self.unit.host_functions):
            for statement in self.at(*whole_text(function)):
                found.setdefault(statement, []).append(function)
        return found
