"""For a file that is built with several sets of options, keeps only the fixes that are right for all."""

import shlex
from collections.abc import Sequence

from clfixer.core.options import BuildOptions
from clfixer.driver.configurations import Checked
from clfixer.edits.edit import Fix
from clfixer.frontend import Span, Unit
from clfixer.rules.rule import Remark, Report


def agreed_by_builds(reports: list[Report], checked: Sequence[Checked]) -> list[Report]:
    """Also notes which builds show a fault, if not all do."""
    builds = [build.options for build in checked[0].configuration.program.builds()]
    if len(builds) == 1:
        return reports
    labels = _labels(builds)
    defaults = [(build.program.options, unit, own) for build, unit, own in checked if not build.label]
    units = {options: unit for options, unit, _ in reversed(defaults)}
    said = [(options, report) for options, _, own in defaults for report in own]
    shown = {(options, report.identity) for options, report in said}
    proposed = {(options, _fix_key(report.fix)) for options, report in said if report.fix}

    def holds(fix: Fix, options: BuildOptions) -> bool:
        is_left_out = (_is_left_out(edit.span, units[options]) for edit in fix.edits)
        return (options, _fix_key(fix)) in proposed or all(is_left_out)

    def agreed(report: Report) -> Report:
        showing = [options for options in builds if (options, report.identity) in shown]
        if 0 < len(showing) < len(builds):
            note = Remark(f"only when built with {' or '.join(labels[options] for options in showing)}")
            report = report._replace(notes=(note, *report.notes))
        if (fix := report.fix) and (fix.inputs or not fix.is_local):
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
