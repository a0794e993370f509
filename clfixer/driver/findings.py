"""Turns reports, which point into a live parse, into findings, which are plain data."""

from collections.abc import Iterable, Iterator

from clfixer.core.findings import Finding, FixSummary, Note, Reach, Replacement
from clfixer.core.source import display
from clfixer.edits.edit import Fix, replacement_text
from clfixer.frontend import Unit
from clfixer.rules.rule import Report

_MOST_NAMES = 8


def finding_of(report: Report, spells_out_fix: bool = False) -> Finding:
    notes = tuple([Note(message, span.locate() if span else None) for message, span in report.notes])
    fix, location = _fix_summary(report, spells_out_fix), report.span.locate()
    return Finding(report.rule, report.severity, report.message, location, notes, fix, report.targets)


def findings_of(reports: Iterable[Report], main_path: str, spells_out_fixes: bool) -> tuple[Finding, ...]:
    """In reading order, the input's own first. An error in a header also shows at the input's `#include`."""
    found: dict[tuple[object, ...], Finding] = {}
    for report in reports:
        finding = finding_of(report, spells_out_fixes)
        for each in (finding, *_at_include(report, finding)):
            found.setdefault((each.rule, each.location, each.message), each)
    ordered = sorted(found.values(), key=lambda each: (each.path != main_path, each.location[:3], each.rule))
    return tuple(ordered)


def _at_include(report: Report, finding: Finding) -> Iterator[Finding]:
    unit = report.unit
    if report.severity != "error" or report.span.file is unit.main:
        return
    for file, directives in unit.inclusions:
        if file is report.span.file and directives and directives[-1].file is unit.main:
            yield finding._replace(
                message=f"the included file {finding.path} has an error",
                location=directives[-1].locate(),
                notes=(Note(finding.message, finding.location),),
            )
            return


def _fix_summary(report: Report, spells_out: bool) -> FixSummary | None:
    unit, fix, lowering = report.unit, report.fix, report.lowering
    elsewhere: Reach = "copy" if unit.program.stands_alone else "build"
    if fix is None:
        return lowering and FixSummary(lowering.description, lowering.assumption, reach=elsewhere)
    is_own = all(edit.span.file is unit.main for edit in fix.edits)
    reach: Reach = "input" if is_own else "header" if fix.is_local else elsewhere
    # As in `fix`, a header is edited only in ways that are right for every includer.
    is_offered = spells_out and reach != elsewhere and not fix.is_preparation
    return FixSummary(
        fix.description, _assumption(fix), _replacements(fix, unit) if is_offered else (), reach
    )


def _assumption(fix: Fix) -> str | None:
    names = [f"`{display(each)}`" for each in sorted(fix.inputs)]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"{len(names) - _MOST_NAMES + 1} more macros"]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    same = f"{listed} {'are' if names[1:] else 'is'} the same in every build" if names else None
    return "; ".join(filter(None, [fix.assumption, same])) or None


def _replacements(fix: Fix, unit: Unit) -> tuple[Replacement, ...]:
    """The fix as text for another tool to apply, with the helpers that it calls."""
    from clfixer.edits.injection import Injector  # Only one output format needs it.

    replacements: list[Replacement] = []
    for file in dict.fromkeys(edit.span.file for edit in fix.edits):
        own = [edit for edit in fix.edits if edit.span.file is file and (edit.text or edit.span.text)]
        edits = [*unit.analysis(Injector).definitions(file, own), *own]
        for edit in sorted(edits, key=lambda edit: edit.span[1:]):
            start, end = map(file.locate, edit.span[1:])
            replacements.append(Replacement(start, end, display(replacement_text(edit))))
    # A finding is text: it cannot carry the bytes of a comment in another encoding.
    return () if any("\ufffd" in each.text for each in replacements) else tuple(replacements)
