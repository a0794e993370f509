"""Compares the printed program's reports with the original's: a fault is fixed only if it is gone."""

from collections import defaultdict

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Finding
from clfixer.core.lazy import LazyTable, lazy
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
        self._rendering = rendering
        self._is_proved = is_proved
        # Reports that the user has suppressed count too, or they would come back as new.
        self._by_line: dict[tuple[str, str, int], list[Report]] = defaultdict(list)
        self._by_rule: dict[str, list[Report]] = defaultdict(list)
        for report in (report for each in original.checked for report in each.reports):
            self._by_line[report.rule, *line_of(report.span)].append(report)
            self._by_rule[report.rule].append(report)
        self._reach = LazyTable(_reach)

    @lazy
    def remaining(self) -> set[object]:
        """The identities of the original's reports that the printed program draws too."""
        return {each.identity for _, same in self._matches for each in same}

    @lazy
    def introduced(self) -> list[Finding]:
        """What only the printed program draws, or draws as an error, on the original's lines."""
        rendering, found = self._rendering, []
        for report, same in self._matches:
            is_known = any(each.severity in (report.severity, "error") for each in same)
            if not is_known and not is_suppressed(*rendering.origin(report.span), report.rule):
                finding = finding_of(report._replace(fix=None, lowering=None).with_note(_INTRODUCED))
                found.append(finding.relocated(rendering.on_original_line))
        return found

    @lazy
    def _matches(self) -> list[tuple[Report, list[Report]]]:
        """Each report of the printed program, with those of the original that may be of the same fault."""
        reports = self._rendering.inspection.reports
        return [(each, self._same(each)) for each in reports if not (self._is_proved and each.is_prediction)]

    def _same(self, report: Report) -> list[Report]:
        file, line = self._rendering.origin(report.span)
        if on_line := self._by_line[report.rule, file.path, line]:
            return on_line
        # Printing may have moved it: types go to the first line, and helpers have no line of origin.
        kernels, is_in_function = self._reach[report.span, report.unit]
        near = [each for each in self._by_rule[report.rule] if kernels & self._reach[each.span, each.unit][0]]
        return [each for each in near if self._reach[each.span, each.unit][1] == is_in_function] or near


def _reach(place: tuple[Span, Unit]) -> tuple[set[str], bool]:
    """The names of the kernels that reach a place, and whether it is in a function."""
    return {kernel.name for kernel in kernels_reaching(*place)}, bool(_functions_at(*place))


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
