"""Finds a macro that is never expanded, for which clvk writes a warning into the build log."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import macros_with
from clfixer.edits.edit import Basis, Fix
from clfixer.edits.removal import removal
from clfixer.frontend import Span, Unit
from clfixer.rules.rule import Report, Rule, report
from clfixer.rules.unused._removing import is_library_code, options_assumption
from clfixer.targets import Target

_OPTION = "-Wunused-macros"
_LINE = re.compile(rb"[^\r\n]+")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for diagnostic in unit.warnings(_OPTION):
        span = diagnostic.span
        directive = span.file.directive_at(span.start)
        if directive is None or is_library_code(unit, span):
            continue
        name = span.text.decode("utf-8", "replace")
        cure: Fix | str = "not fixed: code that `#if` left out may use it"
        if not _may_be_used_unseen(unit, name):
            # Line by line, or the backslashes that join them would stay.
            file, start, end = Span.of_directive(span.file, directive)
            edits = tuple(removal(Span(file, *line.span())) for line in _LINE.finditer(file.data, start, end))
            cure = Fix("remove it", edits, options_assumption(unit, name), basis=Basis.SYNTAX)
        yield report(span, "warning", f"the macro `{name}` is never used", cure)


def _may_be_used_unseen(unit: Unit, name: str) -> bool:
    """Code that `#if` left out may name the macro, paste its name together, or include a file that does."""
    pasting = macros_with(unit, lambda body: b"##" in body)
    suspects = {name, "include", *(macro.decode("utf-8", "replace") for macro in pasting)}
    return any(map(unit.is_hidden_in_skipped_code, suspects))


RULE = Rule("unused-macro", check, fixable=True, default=False, warnings=(_OPTION,))
