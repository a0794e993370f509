"""From all that the rules say to what the user is told, and which fixes may be made."""

from collections.abc import Sequence

from clfixer.analysis.syntax.stringification import is_quoted
from clfixer.driver.configurations import Checked
from clfixer.driver.filters.merging import merged
from clfixer.driver.filters.missing import without_follow_on_errors
from clfixer.driver.filters.suppression import unsuppressed
from clfixer.driver.filters.variants import agreed_by_builds
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.edits.footprint import inputs_of
from clfixer.lowering import NEW_ARGUMENTS
from clfixer.rules.rule import Report


def filtered(checked: Sequence[Checked], settings: Settings) -> list[Report]:
    reports = list(map(_with_doubts, merged(checked)))
    if SAME_OPTIONS not in settings.guarantees:  # With one build, no macro can take another value.
        reports = list(map(_with_inputs, reports))
    if NEW_ARGUMENTS not in settings.guarantees:
        reports = list(map(_without_new_arguments, reports))
    reports = agreed_by_builds(reports, checked)
    reports = without_follow_on_errors(reports)
    return unsuppressed(reports, list(dict.fromkeys(each.unit for each in checked)), settings)


def _without_new_arguments(report: Report) -> Report:
    if report.lowering and report.lowering.assumption == NEW_ARGUMENTS:
        return report._replace(lowering=None).with_note("`clfixer run` and `clfixer.hook` cure this")
    return report


def _with_doubts(report: Report) -> Report:
    """Withholds a fix, or lowers a severity, where the tree does not show all that the text means."""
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


def _with_inputs(report: Report) -> Report:
    fix, unit = report.fix, report.unit
    return report._replace(fix=fix._replace(inputs=inputs_of(unit, fix, report.span))) if fix else report
