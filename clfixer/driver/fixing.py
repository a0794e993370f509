"""Applies the rules' edits in rounds, parsing again after each, until nothing changes."""

import os
from collections import Counter
from collections.abc import Callable, Iterable

from clfixer.core.findings import Finding, Location
from clfixer.core.source import LINE_BREAK
from clfixer.driver.findings import finding_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.driver.sharing import UnseenUsers, without_harm_to_includers
from clfixer.edits.edit import Edit, Fix, apply_edits, compatible
from clfixer.edits.injection import Injector
from clfixer.edits.pinning import is_set_by_device, is_set_by_prelude
from clfixer.frontend import CodeFile, Program
from clfixer.rules.rule import Report, line_of

MAX_ROUNDS = 100


class Fixer:
    """`inspection` is of the program with the edits so far."""

    def __init__(
        self, program: Program, settings: Settings, may_edit: Callable[[str, Fix], bool], *, is_copy: bool
    ) -> None:
        """`may_edit` says whether a fix may change the header at a path. No other text includes a copy."""
        self.inspection = Inspection(program, settings)
        self.includes = self.inspection.includes
        self.fixed: list[Finding] = []
        self._settings = settings
        self._may_edit = may_edit
        self._is_copy = is_copy
        self.inputs: set[bytes] = set()
        """The macros whose values the fixes so far rest on."""
        self._added_lines: dict[str, list[tuple[int, int]]] = {}
        self._refused: set[tuple[str, str, int]] = set()

    def run(self) -> list[Report]:
        """Fixes all that can be fixed, and returns what is left."""
        for _ in range(MAX_ROUNDS):
            others = UnseenUsers(self.inspection, self._settings)
            reports = [self._permitted(report, others) for report in self.inspection.reports]
            by_fix = self._applicable(reports)
            if not by_fix:
                return reports
            self._attempt(by_fix, compatible(by_fix))
        reason = f"still changing after {MAX_ROUNDS} rounds"
        return [report.without_fix(reason) for report in self.inspection.reports]

    def close(self) -> None:
        self.inspection.close()

    def on_input_lines(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        """Edits keep line numbers, except where a helper function needed lines of its own."""

        def moved(location: Location) -> Location:
            line = location.line
            for first, count in reversed(self._added_lines.get(location.path, [])):
                line = max(first, line - count) if line >= first else line
            return location._replace(line=line)

        return tuple(finding.relocated(moved) for finding in findings)

    def _permitted(self, report: Report, others: UnseenUsers) -> Report:
        """The report, without its fix if that may not be made."""
        report = without_harm_to_includers(report)
        fix = report.fix
        if fix is None:
            return report
        if _rule_and_line(report) in self._refused:
            return report.without_fix("clang would reject the fixed source")
        for file in {edit.span.file for edit in fix.edits} - {report.unit.main}:
            # A copy inlines the headers of the first build, so an edit in any other would be lost.
            if self._is_copy and all(each.path != file.path for each in self.inspection.units[0].files):
                return report.without_fix(f"it must change {file.path}, which only some builds include")
            if not self._may_edit(file.path, fix):
                hint = "; --output-dir fixes a copy" if report.unit.program.stands_alone else ""
                why = "is not among the files to fix" if fix.is_local else "other programs may include"
                return report.without_fix(f"it must change {file.path}, which {why}{hint}")
        return report if self._is_copy else others.with_safe_fix(report)

    def _applicable(self, reports: list[Report]) -> dict[Fix, list[Report]]:
        """The fixes for one round. They come from one parse, since each has its own files and helpers."""
        by_fix: dict[Fix, list[Report]] = {}
        unit = None
        for report in reports:
            fix = report.fix
            if fix and self._settings.allows(fix.assumption) and self._holds(report, fix):
                unit = unit or report.unit
                if report.unit is unit:
                    by_fix.setdefault(fix, []).append(report)
        return by_fix

    def _holds(self, report: Report, fix: Fix) -> bool:
        """Whether the macros that a fix rests on may be taken to keep their values."""
        if not fix.inputs or self._settings.allows(SAME_OPTIONS):
            return True
        # A copy can refuse other values. That costs it the other builds, which only an error is worth.
        if not self._is_copy or report.severity != "error":
            return False
        devices_vary = any(target.varies for target in self._settings.targets)
        return not any(
            is_set_by_prelude(report.unit, each) or (devices_vary and is_set_by_device(report.unit, each))
            for each in fix.inputs
        )

    def _attempt(self, by_fix: dict[Fix, list[Report]], fixes: list[Fix]) -> None:
        """Applies the fixes. If that adds an error it tries the first half, down to one, which it refuses."""
        injector = by_fix[fixes[0]][0].unit.analysis(Injector)
        while True:
            edits = _edits_by_file(fixes, injector)
            after = Inspection(self._edited(edits), self._settings)
            repairs = all(by_fix[fix][0].explains for fix in fixes)
            if not _adds_errors(self.inspection, after, repairs=repairs):
                break
            after.close()
            if len(fixes) == 1:
                self._refused.update(map(_rule_and_line, by_fix[fixes[0]]))
                return
            fixes = fixes[: len(fixes) // 2]
        self.inputs.update(*(fix.inputs for fix in fixes))
        done = [report for fix in fixes if not fix.is_preparation for report in by_fix[fix]]
        self.fixed += self.on_input_lines(finding_of(each, self._settings.spells_out_fixes) for each in done)
        for file, (first, *_) in edits.items():
            if added := len(LINE_BREAK.findall(first.text)):
                self._added_lines.setdefault(file.path, []).append((file.line_of(first.span.start), added))
        self.inspection.close()
        self.inspection = after

    def _edited(self, by_file: dict[CodeFile, list[Edit]]) -> Program:
        program = self.inspection.program
        headers = {os.path.abspath(path): (path, data) for path, data in program.headers}
        source = program.source
        for file, edits in by_file.items():
            data = apply_edits(file, edits)
            if any(file is unit.main for unit in self.inspection.parses):
                source = data
            else:
                headers[os.path.abspath(file.path)] = file.path, data
        return program._replace(source=source, headers=tuple(headers.values()))


def _edits_by_file(fixes: list[Fix], injector: Injector) -> dict[CodeFile, list[Edit]]:
    """Each file's edits, after the one that defines the helpers they call."""
    by_file: dict[CodeFile, list[Edit]] = {}
    for fix in fixes:
        for edit in fix.edits:
            by_file.setdefault(edit.span.file, []).append(edit)
    return {file: [*injector.definitions(file, edits), *edits] for file, edits in by_file.items()}


def _adds_errors(before: Inspection, after: Inspection, *, repairs: bool) -> bool:
    """Fixes that are `repairs` of clang's errors may uncover more errors, if those have fixes in turn."""
    added = _errors(after) - _errors(before)
    if not added or not repairs:
        return bool(added)
    broken = {configuration.key for configuration, unit in before.configured if unit.errors}
    keys = ((each.key, each._replace(label="").key) for each, _ in after.configured)
    was_broken = {key for key, default in keys if key in broken or default in broken}
    reports = (report for each in after.checked for report in each.reports)
    unfixable = {report.explains.message for report in reports if report.explains and not report.fix}
    return any(key not in was_broken or message in unfixable for key, message in added)


def _errors(inspection: Inspection) -> Counter[tuple[str, str]]:
    """How often clang gave each message, by configuration. HIP that was not understood counts too."""
    return Counter(
        (configuration.key, each.message)
        for configuration, unit in inspection.configured
        for each in unit.diagnostics
        if each.is_error
    )


def _rule_and_line(report: Report) -> tuple[str, str, int]:
    """What stays the same from one round to the next, since edits move offsets but not lines."""
    return report.rule, *line_of(report.span)
