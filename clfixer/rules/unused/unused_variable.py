"""Finds a variable that is never read, which draws a warning and may hide a mistake."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.syntax.declarations import written_declaration
from clfixer.analysis.syntax.effects import has_effect, is_statement
from clfixer.analysis.syntax.source_text import split_at_commas, token_at, token_before
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import warned_declarations
from clfixer.rules.rule import Report, Rule
from clfixer.rules.unused._removing import declares_more, is_library_code, removal, report_unused
from clfixer.targets import Target

_OPTIONS = ("-Wunused-variable", "-Wunused-but-set-variable", "-Wunused-const-variable")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for variable in warned_declarations(unit, (Kind.VARIABLE,), *_OPTIONS):
        if not variable.owner and is_library_code(unit, variable.name_span):
            continue
        obstacle = _obstacle(unit, variable)
        fix = None if obstacle else _removal(unit, variable)
        yield report_unused(variable, fix, obstacle or "its text cannot be told from the code around it")


def _obstacle(unit: Unit, variable: Node) -> str | None:
    if unit.is_hidden_in_skipped_code(variable.name, variable.owner):
        return "code that `#if` left out uses it"
    if variable.owner and variable.initializer and has_effect(variable.initializer):
        return "its initialiser has a side effect"
    for use in unit.uses(variable):
        store = use.user
        if not store or not store.is_write or store.children[0].bare is not use or not is_statement(store):
            return "it is part of a larger expression"
        if any(map(has_effect, store.children[1:])):
            return "a value for it has a side effect"
    return None


def _removal(unit: Unit, variable: Node) -> Fix | None:
    edits = {variable: _declarator_removal(unit, variable)}
    edits |= {use.user or use: _store_removal(use) for use in unit.uses(variable)}
    if any(edit is None or _takes_more(edit.span, node) for node, edit in edits.items()):
        return None
    return Fix("remove it", tuple(filter(None, edits.values())))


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
    file, start, _ = declaration.span
    index = declaration.position_of(variable)
    own, *later = declaration.declarators[index:]
    if index:
        return Edit(Span(file, own.start - 1, own.end), b"")
    if later:
        shared = declaration.specifiers
        gap = b"" if later[0].text[:1].isspace() else b" "
        return Edit(Span(file, shared.end, later[0].start), gap) if shared else None
    # The declaration must stay if it declares more, or is the first part of a `for`.
    if declares_more(unit, declaration.span, variable) or token_before(file, start).text == b"(":
        return None
    return removal(declaration.span)


def _store_removal(use: Node) -> Edit | None:
    store = use.user
    if store is None or store.from_macro or store.parent is None:
        return None
    file = store.span.file
    pieces = split_at_commas(file, store.start) or []
    last = token_at(file, store.span.end)
    if len(pieces) != 1 or last.text != b";" or last.start != pieces[0].end:
        return None
    span = Span(file, store.start, last.end)
    return removal(span) if store.parent.kind == Kind.BLOCK else Edit(span, b"{}")


RULE = Rule("unused-variable", check, fixable=True, default=False, warnings=_OPTIONS)
