"""Merges the reports of all configurations, so that each fault is reported once, with all its targets."""

from collections.abc import Iterator, Sequence

from clfixer.driver.configurations import Checked, Configuration
from clfixer.frontend import Span
from clfixer.rules.rule import Remark, Report, line_of

_Sighting = tuple[str, str, int]
"""A rule, or "" for any error of clang's; a path; and a line."""


def merged(checked: Sequence[Checked]) -> list[Report]:
    found: dict[object, Report] = {}
    known: set[_Sighting] = set()
    alternatives = [each for each in checked if each.configuration.label]
    for configuration, _, reports in checked:
        label, name = configuration.label, configuration.target.name
        for report in _only_here(reports, known, label) if label else reports:
            key = report.identity, report.severity
            if key not in found:
                found[key] = _with_error_free_build(report, configuration, alternatives)
            elif name not in found[key].targets:
                found[key] = found[key]._replace(targets=(*found[key].targets, name))
        if alternatives:
            seen = {sighting for report in reports for sighting in _sightings(report)}
            known = known | seen if label else seen
    return list(found.values())


def _sightings(report: Report) -> Iterator[_Sighting]:
    """What reports of one fault have in common, though each configuration may word it differently."""
    yield report.rule, *line_of(report.span)
    if report.explains:
        yield "", *line_of(report.explains.span)


def _only_here(reports: list[Report], known: set[_Sighting], label: str) -> Iterator[Report]:
    """The faults that are not yet known. Only some drivers build the program so, hence they are warnings."""
    if any(report.explains and _is_error_directive(report.explains.span) for report in reports):
        return  # The program says itself that it is not meant to be built so.
    has_cause = any(report.explains and report.rule != "syntax-error" for report in reports)
    for report in reports:
        if known.isdisjoint(_sightings(report)) and not (has_cause and report.rule == "syntax-error"):
            fix = report.fix if report.fix and (report.explains or report.fix.is_local) else None
            notes = (Remark(f"only when built {label}"), *report.notes)
            yield report._replace(severity="warning", notes=notes, fix=fix)


def _is_error_directive(span: Span) -> bool:
    directive = span.file.directive_at(span.start)
    return directive is not None and directive.name == b"error"


def _with_error_free_build(report: Report, own: Configuration, alternatives: list[Checked]) -> Report:
    """Adds a note if an error of the default configuration does not arise in another."""
    if report.explains and not own.label:
        line = line_of(report.explains.span)
        for other, unit, _ in alternatives:
            is_there = any(line_of(error.span) == line for error in unit.errors)
            if other.target.name == own.target.name and not is_there:
                return report.with_note(f"no error when built {other.label}")
    return report
