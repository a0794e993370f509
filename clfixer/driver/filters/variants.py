"""For a file that is built with several sets of options, keeps only the fixes that are right for all."""

import shlex
from collections.abc import Sequence

from clfixer.core.options import BuildOptions
from clfixer.driver.configurations import Checked
from clfixer.edits.edit import Fix, Remark
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report


def agreed_by_builds(reports: list[Report], checked: Sequence[Checked]) -> list[Report]:
    """Also notes which builds show a fault, if not all do."""
    builds = [build.options for build in checked[0].configuration.program.builds()]
    if len(builds) == 1:
        return reports
    labels = _labels(builds)
    units: dict[BuildOptions, Unit] = {}
    shown: dict[BuildOptions, set[object]] = {options: set() for options in builds}
    proposed: dict[BuildOptions, set[object]] = {options: set() for options in builds}
    for configuration, unit, own in checked:
        options = configuration.program.options
        if not configuration.label:
            units.setdefault(options, unit)
            shown[options].update(report.identity for report in own)
            proposed[options].update(_fix_key(report.fix) for report in own if report.fix)

    def holds(fix: Fix, options: BuildOptions) -> bool:
        unit = units[options]
        return _fix_key(fix) in proposed[options] or all(_is_left_out(edit.span, unit) for edit in fix.edits)

    def agreed(report: Report) -> Report:
        showing = [options for options in builds if report.identity in shown[options]]
        if 0 < len(showing) < len(builds):
            note = Remark(f"only when built with {' or '.join(labels[options] for options in showing)}")
            report = report._replace(notes=(note, *report.notes))
        if (fix := report.fix) and not fix.is_local:
            for options in builds:
                if not holds(fix, options):
                    return report.without_fix(f"the fix is not proved for the build with {labels[options]}")
        return report

    return list(map(agreed, reports))


def _labels(builds: list[BuildOptions]) -> dict[BuildOptions, str]:
    """The words in which each build differs from some other."""
    common = set.intersection(*(set(options.words()) for options in builds))
    own = {options: [word for word in options.words() if word not in common] for options in builds}
    return {
        options: f"`{shlex.join(words)}`" if words else "no more options" for options, words in own.items()
    }


def _fix_key(fix: Fix) -> object:
    return frozenset((span.file.path, span.start, span.end, text) for span, text in fix.edits), fix.assumption


def _is_left_out(span: Span, unit: Unit) -> bool:
    path = span.file.path
    return all(file.path != path for file in unit.files) or any(
        gap.file.path == path and gap.start <= span.start and span.end <= gap.end for gap in unit.skipped
    )
