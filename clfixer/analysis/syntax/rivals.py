"""Finds declarations of a name that other builds may add: an overload, a prototype, or one that hides it."""

from collections.abc import Iterator, Set

from clfixer.analysis.syntax.alternatives import Alternatives
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.frontend import Kind, Node, Unit, lexer
from clfixer.frontend.conditions import Branch, Conditions
from clfixer.frontend.statements import BEFORE_VALUES, Statement, opens_declaration

_BEFORE_NAMES, _AFTER_NAMES = (b"*", b"&", b","), (b"=", b";", b",", b"[", b")", b"__attribute__")
_HIDEABLE = (Kind.VARIABLE, Kind.PARAMETER, Kind.TYPEDEF, Kind.ENUMERATOR, Kind.RECORD)


def conditional_rivals(unit: Unit, name: bytes, function: Node | None) -> Iterator[tuple[Statement, int]]:
    """Where code under an `#if` may declare the name: in the function, or with None at program scope."""
    index, conditions = unit.analysis(StatementIndex), unit.analysis(Conditions)
    is_hideable = any(each.kind in _HIDEABLE for each in index.named(name, (function,) if function else ()))
    allowed_after = _AFTER_NAMES * is_hideable + (() if function else (b"(", b"<"))
    if name.startswith(b"__attribute") or not allowed_after:
        return
    for file, at in index.places(name, function):
        if (branch := conditions.branch_at(file, at)) and file.code.startswith(name, at):
            [statement] = index.at(file, at)
            before, after = statement.neighbours(at)
            is_declaration = opens_declaration(statement.texts) if function else statement.is_at_top
            if function and branch in _branches_with_types(unit, function):
                yield statement, at
            elif is_declaration and after in allowed_after and _ends_type(before):
                yield from ((statement, at) for each in statement.declaring_tokens() if each.start == at)


def rival_macros(unit: Unit, name: bytes, function: Node | None) -> Iterator[tuple[Statement, Set[bytes]]]:
    """The statements there with macros that may declare the name in another build, and those macros."""
    index, alternatives = unit.analysis(StatementIndex), unit.analysis(Alternatives)
    declared = index.named(name, (function,) if function else ()) if unit.macros.definitions else []
    if not any(each.owner or each.kind in (Kind.FUNCTION, Kind.VARIABLE) for each in declared):
        return
    for statement, at in index.mentions(name, function):
        macros = index.macros_at(statement, at)
        if macros and (macros & alternatives.declaring if function else statement.is_at_top):
            yield statement, macros
    may_declare = function or unit.has_references or unit.token_sources.may_have_word(b"overloadable")
    for macro in alternatives.any_code if may_declare else ():
        uses = index.mentions(macro, function)
        yield from ((each, {macro}) for each, _ in uses if each.is_at_top == (function is None))


def _branches_with_types(unit: Unit, function: Node) -> Iterator[Branch | None]:
    """Those that define an enum or a struct. Its braces cut the names that it declares off from its head."""
    for keyword in (b"enum", b"struct", b"union"):
        for statement, at in unit.analysis(StatementIndex).mentions(keyword, function):
            if not statement.is_at_top and statement.tokens[-1].text == b"{":
                yield unit.analysis(Conditions).branch_at(statement.file, at)


def _ends_type(text: bytes) -> bool:
    return text in _BEFORE_NAMES or (bool(lexer.WORD.match(text)) and text not in BEFORE_VALUES)
