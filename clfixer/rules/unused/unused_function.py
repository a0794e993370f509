"""Finds a static function that nothing calls, which draws a warning and takes time to compile."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import redeclarations, written_start
from clfixer.analysis.syntax.source_text import split_at_commas
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import report, warned_declarations
from clfixer.rules.rule import Report, Rule
from clfixer.rules.unused._removing import declares_more, is_library_code, options_assumption, removal
from clfixer.targets import Target

_OPTION = "-Wunused-function"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in warned_declarations(unit, (Kind.FUNCTION,), _OPTION):
        if is_library_code(unit, function.name_span):
            continue
        edits = [_removal(unit, each) for each in redeclarations(unit, function)]
        cure: Fix | str = "not fixed: a macro or a directive is part of it"
        if unit.is_hidden_in_skipped_code(function.name):
            cure = "not fixed: code that `#if` left out uses it"
        elif all(edits):
            cure = Fix("remove it", tuple(filter(None, edits)), options_assumption(unit, function.name))
        yield report(function.name_span, "warning", f"nothing calls `{function.name}`", cure)


def _removal(unit: Unit, function: Node) -> Edit | None:
    file, _, end = function.span
    start = written_start(function)
    if start is None or file.directives_in(start.start, end):
        return None
    body = function.body
    if body:
        is_whole = not body.from_macro and lexer.closing_bracket(file.code, body.start) == end
    else:
        # Other names may share a prototype's declaration.
        pieces = split_at_commas(file, start.start) or []
        is_whole = len(pieces) == 1
        end = pieces[0].end + 1 if pieces else end
    span = Span(file, start.start, end)
    return removal(span) if is_whole and not declares_more(unit, span, function) else None


RULE = Rule("unused-function", check, fixable=True, default=False, warnings=(_OPTION,))
