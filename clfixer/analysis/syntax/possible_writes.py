"""Finds the statements that may write a variable in some build, by their text alone."""

from collections.abc import Iterator

from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.frontend.statements import Statement

_NUMBERS = (TypeKind.INTEGER, TypeKind.FLOAT)
_WRITING = frozenset(b"= += -= *= /= %= &= |= ^= <<= >>= ++ -- . [".split())


def possible_writes(unit: Unit, variable: Node) -> Iterator[tuple[Statement, set[bytes]]]:
    """Each with the macros that stand beside the name or hold it, since they may do the writing."""
    index = unit.analysis(StatementIndex)
    for statement, at in index.mentions(variable.name.encode(), variable.owner):
        beside = unit.macros.definitions.keys() & statement.neighbours(at)
        macros = beside | index.macros_at(statement, at)
        if macros or not _only_reads(unit, variable, statement, at):
            yield statement, macros


def _only_reads(unit: Unit, variable: Node, statement: Statement, at: int) -> bool:
    kind = variable.type.kind
    before, after = statement.neighbours(at)
    if kind == TypeKind.POINTER and after in (b"[", b"->"):
        return True
    if before in (b"(", b",") and after in (b",", b")"):
        # A reference may take it, or a macro from a header that this build does not read.
        return statement.texts[0] == b"printf" and before == b","
    is_plain = unit.program.language == "opencl" and not unit.has_references and kind in _NUMBERS
    return is_plain and before not in (b"&", b"++", b"--") and after not in _WRITING
