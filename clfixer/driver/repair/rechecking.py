"""Holds the printed program's reports against the original's: a fault is fixed only if it is gone."""

from collections import defaultdict
from collections.abc import Iterable

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Finding
from clfixer.driver.filters.suppression import is_suppressed
from clfixer.driver.findings import finding_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.repair.rendering import Rendering
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, line_of

_INTRODUCED = "only the printed program has this fault"


class Recheck:
    def __init__(self, original: Inspection, rendering: Rendering, *, is_proved: bool) -> None:
        """`is_proved` says that the printed program passed the compile test, which disproves predictions."""
        self.remaining: set[object] = set()
        """The identities of the original's reports that the printed program draws too."""
        self.introduced: list[Finding] = []
        # Reports that the user has suppressed count too, or they would come back as new.
        by_line: dict[tuple[str, str, int], list[Report]] = defaultdict(list)
        by_rule: dict[str, list[Report]] = defaultdict(list)
        for report in (report for each in original.checked for report in each.reports):
            by_line[report.rule, *line_of(report.span)].append(report)
            by_rule[report.rule].append(report)
        for report in rendering.inspection.reports:
            if is_proved and report.is_prediction:
                continue
            file, line = rendering.origin(line_of(report.span)[1])
            same = by_line[report.rule, file.path, line] or _in_same_kernels(report, by_rule[report.rule])
            self.remaining.update(each.identity for each in same)
            is_known = any(each.severity in (report.severity, "error") for each in same)
            if not is_known and not is_suppressed(file, line, report.rule):
                finding = finding_of(report._replace(fix=None, lowering=None).with_note(_INTRODUCED))
                self.introduced.append(finding.relocated(rendering.on_original_line))


def _in_same_kernels(report: Report, candidates: Iterable[Report]) -> list[Report]:
    """For a fault that printing has moved: types go to the first line, and helpers have no line of origin."""
    names = _kernel_names(report)
    sharing = [each for each in candidates if not names.isdisjoint(_kernel_names(each))]
    is_in_function = bool(_functions_at(report.span, report.unit))
    alike = [each for each in sharing if bool(_functions_at(each.span, each.unit)) == is_in_function]
    return alike or sharing


def _kernel_names(report: Report) -> set[str]:
    return {kernel.name for kernel in kernels_reaching(report.span, report.unit)}


def kernels_reaching(span: Span, unit: Unit) -> list[Node]:
    """All kernels for a place outside functions. The span may be from another parse of the same text."""
    functions = _functions_at(span, unit)
    callers = unit.analysis(CallGraph).leading_to(functions)
    return [kernel for kernel in unit.kernels if kernel in callers or not functions]


def _functions_at(span: Span, unit: Unit) -> list[Node]:
    return [
        function
        for function in unit.functions
        if function.span.file.path == span.file.path and function.start <= span.start < function.span.end
    ]
