"""A file that is built with several sets of options: one text has to be right for all."""

import shlex

from clfixer.core.options import BuildOptions
from clfixer.driver.inspection import Inspection
from clfixer.edits.edit import Fix, Remark
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report


def agreed(faults: list[Report], inspection: Inspection) -> list[Report]:
    """Says which builds show a fault, and keeps only the fixes that hold in every build."""
    builds = [build.options for build in inspection.program.builds()]
    labels = _labels(builds)
    units: dict[BuildOptions, Unit] = {}
    shown: dict[BuildOptions, set[object]] = {options: set() for options in builds}
    proposed: dict[BuildOptions, set[object]] = {options: set() for options in builds}
    for view, unit, reports in inspection.reports_by_view():
        options = view.program.options
        if not view.label:
            units.setdefault(options, unit)
            shown[options].update(_fault_key(report) for report in reports)
            proposed[options].update(_fix_key(report.fix) for report in reports if report.fix)

    def holds(fix: Fix, options: BuildOptions) -> bool:
        unit = units[options]
        return _fix_key(fix) in proposed[options] or all(_is_left_out(edit.span, unit) for edit in fix.edits)

    def judged(fault: Report) -> Report:
        showing = [options for options in builds if _fault_key(fault) in shown[options]]
        if 0 < len(showing) < len(builds):
            note = Remark(f"only when built with {' or '.join(labels[options] for options in showing)}")
            fault = fault._replace(notes=(note, *fault.notes))
        if (fix := fault.fix) and not fix.is_local:
            for options in builds:
                if not holds(fix, options):
                    return fault.without_fix(f"the fix is not proved for the build with {labels[options]}")
        return fault

    return list(map(judged, faults))


def _labels(builds: list[BuildOptions]) -> dict[BuildOptions, str]:
    """The words in which each build differs from some other."""
    common = set.intersection(*(set(options.words()) for options in builds))
    own = {options: [word for word in options.words() if word not in common] for options in builds}
    return {
        options: f"`{shlex.join(words)}`" if words else "no more options" for options, words in own.items()
    }


def _place(span: Span) -> tuple[str, int, int]:
    return span.file.path, span.start, span.end


def _fault_key(report: Report) -> object:
    return report.rule, _place(report.span), report.message


def _fix_key(fix: Fix) -> object:
    return frozenset((_place(span), text) for span, text in fix.edits), fix.assumption


def _is_left_out(span: Span, unit: Unit) -> bool:
    path = span.file.path
    return all(file.path != path for file in unit.files) or any(
        gap.file.path == path and gap.start <= span.start and span.end <= gap.end for gap in unit.skipped
    )
