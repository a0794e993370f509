"""Compares the printed program's reports with the original's: a fault is fixed only if it is gone."""

from collections import defaultdict
from functools import cache

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Finding
from clfixer.driver.filters.suppression import is_suppressed
from clfixer.driver.findings import finding_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.repair.rendering import Rendering
from clfixer.frontend import Node, Span, Unit
from clfixer.rules.rule import Report, line_of

_INTRODUCED = "only the printed program has this fault"


def recheck(original: Inspection, printed: Rendering) -> tuple[set[object], list[Finding]]:
    """The identities of the reports that remain, and the findings that are new, or newly errors."""
    # Reports that the user has suppressed count too, or they would come back as new.
    before: dict[object, list[Report]] = defaultdict(list)
    for report in (report for each in original.checked for report in each.reports):
        before[report.rule, *line_of(report.span)].append(report)
        before[report.rule].append(report)
    reach = cache(_reach)

    def moved(report: Report) -> list[Report]:
        """Printing moves some faults: types go to the first line, and helpers have no line of origin."""
        kernels, is_in_function = reach(report.span, report.unit)
        near = [each for each in before[report.rule] if kernels & reach(each.span, each.unit)[0]]
        return [each for each in near if reach(each.span, each.unit)[1] == is_in_function] or near

    remaining: set[object] = set()
    introduced = []
    for report in printed.inspection.reports:
        file, line = printed.origin(report.span)
        same = before[report.rule, file.path, line] or moved(report)
        remaining.update(each.identity for each in same)
        is_known = any(each.severity in (report.severity, "error") for each in same)
        if not is_known and not is_suppressed(file, line, report.rule):
            finding = finding_of(report._replace(fix=None, lowering=None).with_note(_INTRODUCED))
            introduced.append(finding.relocated(printed.on_original_line))
    return remaining, introduced


def _reach(span: Span, unit: Unit) -> tuple[set[str], bool]:
    """The names of the kernels that reach a place, and whether it is in a function."""
    return {kernel.name for kernel in kernels_reaching(span, unit)}, bool(_functions_at(span, unit))


def kernels_reaching(span: Span, unit: Unit) -> list[Node]:
    """All kernels for a place outside functions. The span may be from another parse of the same text."""
    functions = _functions_at(span, unit)
    callers = unit.analysis(CallGraph).leading_to(functions)
    return [kernel for kernel in unit.kernels if kernel in callers or not functions]


def _functions_at(span: Span, unit: Unit) -> list[Node]:
    in_file = (function for function in unit.functions if function.span.file.path == span.file.path)
    return [function for function in in_file if function.start <= span.start < function.span.end]
