"""Finds the statements that may write a variable in some build, by their text alone."""

from collections.abc import Iterator

from clfixer.analysis.syntax.alternatives import Alternatives
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.frontend import Node, TypeKind, Unit, lexer
from clfixer.frontend.statements import Statement

_NUMBERS = (TypeKind.INTEGER, TypeKind.FLOAT)
_LOGGING = frozenset(b"printf do while if void".split())
_WRITING = frozenset(b"= += -= *= /= %= &= |= ^= <<= >>= ++ -- . [".split())


def possible_writes(unit: Unit, variable: Node) -> Iterator[tuple[Statement, set[bytes]]]:
    """Each with the macros that stand beside the name or hold it, since they may do the writing."""
    index = unit.analysis(StatementIndex)
    for statement, at in index.mentions(variable.name.encode(), variable.owner):
        beside = unit.macros.definitions.keys() & statement.neighbours(at)
        macros = beside | index.macros_at(statement, at)
        if not (
            _only_logs(unit, statement, macros) if macros else _only_reads(unit, variable, statement, at)
        ):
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


def _only_logs(unit: Unit, statement: Statement, macros: set[bytes]) -> bool:
    """Whether it is a use of one macro, which at most prints its arguments under each of its definitions."""
    macro, *rest = statement.texts
    if macros != {macro} or macro in unit.analysis(Alternatives).any_function or rest.count(b"(") != 1:
        return False
    for each in unit.macros.definitions[macro]:
        texts = lexer.token_texts(each.replacement)
        words = set(filter(lexer.WORD.match, texts)) - each.parameters
        is_log = words <= _LOGGING and (b"printf" in words or each.parameters.isdisjoint(texts))
        if not is_log or not _WRITING.isdisjoint((*texts, *rest)):
            return False
    return True
