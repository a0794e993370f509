"""Finds a static function that nothing calls, which draws a warning and takes time to compile."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import is_overloaded, redeclarations, written_start
from clfixer.analysis.syntax.source_text import up_to_semicolon
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import removal
from clfixer.frontend import Kind, Node, Unit, lexer
from clfixer.rules.diagnostics import warned_declarations
from clfixer.rules.rule import Report, Rule, report
from clfixer.rules.unused._removing import declares_more, is_library_code
from clfixer.targets import Target

_OPTION = "-Wunused-function"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in warned_declarations(unit, (Kind.FUNCTION,), _OPTION):
        if is_library_code(unit, function.name_span):
            continue
        edits = [_removal(unit, each) for each in redeclarations(unit, function)]
        basis = Basis.DECLARATIONS if is_overloaded(function) else Basis.USES
        fix = Fix.of_all("remove it", edits, basis=basis)
        cure = fix or "not fixed: a macro or a directive is part of it"
        yield report(function.name_span, "warning", f"nothing calls `{function.name}`", cure)


def _removal(unit: Unit, function: Node) -> Edit | None:
    file, _, end = function.span
    start, body = written_start(function), function.body
    if start is None or file.directives_in(start.start, end):
        return None
    if body and (body.from_macro or lexer.closing_bracket(file.code, body.start) != end):
        return None
    # Other names may share a prototype's declaration.
    span = start._replace(end=end) if body else up_to_semicolon(file, start.start)
    return removal(span) if span and not declares_more(unit, span, function) else None


RULE = Rule("unused-function", check, fixable=True, default=False, warnings=(_OPTION,))
