"""Finds a variable that is never read, which draws a warning and may hide a mistake."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.syntax.declarations import is_in_for_head, written_declaration
from clfixer.analysis.syntax.effects import is_statement
from clfixer.analysis.syntax.source_text import token_at, up_to_semicolon
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import removal
from clfixer.frontend import Kind, Node, Span, Unit
from clfixer.rules.diagnostics import warned_declarations
from clfixer.rules.rule import Report, Rule
from clfixer.rules.unused._removing import (
    declares_more,
    is_library_code,
    must_stay,
    options_pick_names,
    report_unused,
)
from clfixer.targets import Target

_OPTIONS = ("-Wunused-variable", "-Wunused-but-set-variable", "-Wunused-const-variable")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for variable in warned_declarations(unit, (Kind.VARIABLE,), *_OPTIONS):
        if not variable.owner and is_library_code(unit, variable.name_span):
            continue
        cure = _obstacle(unit, variable) or _removal(unit, variable)
        yield report_unused(unit, variable, cure or "its text cannot be told from the code around it")


def _obstacle(unit: Unit, variable: Node) -> str | None:
    if not variable.owner and options_pick_names(unit):
        return "a build option may name it"
    if variable.owner and variable.initializer and must_stay(variable.initializer):
        return "its initialiser has a side effect"
    for use in unit.uses(variable):
        store = use.user
        if not store or not store.is_write or store.children[0].bare is not use or not is_statement(store):
            return "it is part of a larger expression"
        if any(map(must_stay, store.children[1:])):
            return "a value for it has a side effect"
    return None


def _removal(unit: Unit, variable: Node) -> Fix | None:
    edits = {variable: _declarator_removal(unit, variable)}
    edits |= {use.user: _store_removal(use.user) for use in unit.uses(variable) if use.user}
    takes_more = any(edit and _takes_more(edit.span, node) for node, edit in edits.items())
    return None if takes_more else Fix.of_all("remove it", list(edits.values()), basis=Basis.USES)


def _takes_more(span: Span, node: Node) -> bool:
    """Whether a macro in the text goes on past the node, with another statement or declarator."""
    for inner, outer in pairwise([node, *node.ancestors()]):
        for later in outer.children[outer.children.index(inner) + 1 :][:1]:
            return (later.name_span.start if later.kind == Kind.VARIABLE else later.start) < span.end
    return False


def _declarator_removal(unit: Unit, variable: Node) -> Edit | None:
    declaration = written_declaration(unit, variable)
    if declaration is None:
        return None
    file = declaration.span.file
    index = declaration.position_of(variable)
    own, *later = declaration.declarators[index:]
    if index:
        return Edit(Span(file, own.start - 1, own.end), b"")
    if later:
        shared = declaration.specifiers
        gap = b"" if later[0].text[:1].isspace() else b" "
        return Edit(Span(file, shared.end, later[0].start), gap) if shared else None
    is_needed = declares_more(unit, declaration.span, variable) or is_in_for_head(variable)
    return None if is_needed else removal(declaration.span)


def _store_removal(store: Node) -> Edit | None:
    span = None if store.from_macro else up_to_semicolon(store.span.file, store.start)
    if span is None or token_at(span.file, store.span.end).end != span.end:
        return None
    return removal(span) if store.parent and store.parent.kind == Kind.BLOCK else Edit(span, b"{}")


RULE = Rule("unused-variable", check, fixable=True, default=False, warnings=_OPTIONS)
