"""Finds a macro that is never expanded, for which clvk writes a warning into the build log."""

import re
from collections.abc import Iterator

from clfixer.edits.edit import Basis, Fix
from clfixer.edits.removal import removal
from clfixer.frontend import Span, Unit, lexer
from clfixer.rules.rule import Report, Rule, report
from clfixer.rules.unused._removing import is_library_code, options_pick_names
from clfixer.targets import Target

_OPTION = "-Wunused-macros"
_SETTING = (b"define", b"undef")
_LINE = re.compile(rb"[^\r\n]+")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for diagnostic in unit.warnings(_OPTION):
        span = diagnostic.span
        directive = span.file.directive_at(span.start)
        if directive is None or is_library_code(unit, span):
            continue
        name = span.text.decode("utf-8", "replace")
        cure: Fix | str = "not fixed: a directive that `#if` left out uses it"
        if not _is_in_directive(unit, span.text):
            # Line by line, or the backslashes that join them would stay.
            file, start, end = Span.of_directive(span.file, directive)
            edits = tuple(removal(Span(file, *line.span())) for line in _LINE.finditer(file.data, start, end))
            assumption = f"no other build options name `{name}`" if options_pick_names(unit) else None
            cure = Fix("remove it", edits, assumption, basis=Basis.CONSTANTS)
        yield report(span, "warning", f"the macro `{name}` is never used", cure)


def _is_in_directive(unit: Unit, name: bytes) -> bool:
    """Whether an `#if` or `#include` that this build skips needs it."""
    names = unit.macros.leading_to({name})
    found = (each for gap in unit.skipped for each in gap.file.directives_in(gap.start, gap.end))
    return any(names & lexer.words_in(each.rest) for each in found if each.name not in _SETTING)


RULE = Rule("unused-macro", check, fixable=True, default=False, warnings=(_OPTION,))
