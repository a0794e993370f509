"""Finds declarations of a name that other builds may add: an overload, a prototype, or one that hides it."""

from collections.abc import Iterator

from clfixer.analysis.syntax.alternatives import Alternatives
from clfixer.analysis.syntax.source_text import token_at
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.frontend import Kind, Node, Span, Unit, lexer

_BEFORE_NAMES, _AFTER_NAMES = (b"*", b"&", b","), (b"=", b";", b",", b"[")
_BEFORE_VALUES = frozenset({b"return", b"else", b"do", b"case", b"sizeof", b"goto"})


def skipped_rivals(unit: Unit, name: bytes, scope: tuple[Node, ...]) -> Iterator[Span]:
    """Where code that `#if` left out may declare the name, at program scope or in the function."""
    index = unit.analysis(StatementIndex)
    variables = [each for each in index.named(name, scope) if each.kind in (Kind.VARIABLE, Kind.PARAMETER)]
    for gap in unit.skipped if not name.startswith(b"__attribute") else ():
        for at, _ in gap.find({name}) if name in gap.words else ():
            after = token_at(gap.file, at + len(name)).text
            if gap.file.directive_at(at) or not (after == b"(" or (variables and after in _AFTER_NAMES)):
                continue
            [statement] = index.at(gap.file, at)
            if statement.is_at_top:
                is_visible = after == b"(" or not all(each.owner for each in variables)
            else:
                is_visible = after != b"(" and index.scope(statement) == scope and _declares(statement.texts)
            if is_visible and _ends_type(statement.neighbours(at)[0]):
                yield Span(gap.file, at, at)


def rival_macros(unit: Unit, name: bytes, scope: tuple[Node, ...]) -> Iterator[bytes]:
    """The macros that may declare the name under another of their definitions."""
    index, macros = unit.analysis(StatementIndex), unit.macros.definitions
    declared = index.named(name, scope) if macros else []
    is_shared = any(each.kind in (Kind.FUNCTION, Kind.VARIABLE) and not each.owner for each in declared)
    is_local = any(each.owner for each in declared)
    for statement, at in index.mentions[name] if is_shared or is_local else ():
        if statement.is_at_top and is_shared:
            yield from index.macros_at(statement, at)
        elif not statement.is_at_top and index.scope(statement) == scope:
            for macro in index.macros_at(statement, at):
                bodies = (part for each in macros[macro] for part in each.replacement.split(b";"))
                yield from [macro] * any(_declares(lexer.token_texts(each)) for each in bodies)
    if is_shared and (unit.has_references or unit.token_sources.may_have_word(b"overloadable")):
        for macro in unit.analysis(Alternatives).any_code:
            yield from [macro] * any(each.is_at_top for each, _ in index.mentions[macro])


def _ends_type(text: bytes) -> bool:
    return text in _BEFORE_NAMES or (bool(lexer.WORD.match(text)) and text not in _BEFORE_VALUES)


def _declares(texts: list[bytes]) -> bool:
    """Whether a statement opens as a declaration does."""
    first, second, *_ = (*texts, b"", b"")
    is_declarator = bool(lexer.WORD.match(second)) or second in (b"*", b"&", b"::", b"<")
    return bool(lexer.WORD.match(first)) and first not in _BEFORE_VALUES and is_declarator
