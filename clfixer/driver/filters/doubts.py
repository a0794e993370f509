"""Withholds a fix, or lowers a severity, where the tree does not show all that the text means."""

from clfixer.analysis.syntax.stringification import is_quoted
from clfixer.rules.rule import Report


def with_doubts(report: Report) -> Report:
    fix, unit = report.fix, report.unit
    if any(gap.function and gap.function.span.encloses(report.span) for gap in unit.gaps):
        # The part that clang did not understand may be what makes the code right.
        report = report._replace(severity="warning")
        return report.without_fix("the function was understood only in part") if fix else report
    if fix and any(is_quoted(unit, edit.span) for edit in fix.edits):
        return report.without_fix("a macro also makes a string of this text, which the kernel may print")
    if fix and not fix.is_local and unit.errors and not report.explains:
        return report.without_fix("clang could not parse all of the program, so the fix cannot be proved")
    return report
