"""One look at one version of a program: parsed for each target, with every rule's reports."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from types import TracebackType
from typing import NamedTuple

from clfixer.findings import Finding, FixSummary, Note
from clfixer.frontend.arguments import clang_arguments
from clfixer.frontend.parser import parse
from clfixer.frontend.unit import Unit
from clfixer.lazy import lazy
from clfixer.program import Program
from clfixer.results import Include
from clfixer.rules import load_rule
from clfixer.rules._rule import Remark, Report
from clfixer.settings import Settings


class Fault(NamedTuple):
    rule: str
    report: Report
    unit: Unit
    targets: list[str]

    def findings(self) -> Iterator[Finding]:
        """The finding, and for an error in a header, one more at the input's `#include`."""
        report = self.report
        fix = FixSummary(report.fix.description, report.fix.assumption) if report.fix else None
        notes = tuple(Note(note.message, note.span.locate() if note.span else None) for note in report.notes)
        location = report.span.locate()
        yield Finding(self.rule, report.severity, report.message, location, notes, fix, tuple(self.targets))
        if report.severity == "error" and report.span.file is not self.unit.main:
            sites = (each.directives[-1] for each in self.unit.inclusions if each.file is report.span.file)
            for site in list(sites)[:1]:
                message = f"the included file {location.path} has an error"
                note = Note(report.message, location)
                yield Finding(self.rule, "error", message, site.locate(), (note,), fix, tuple(self.targets))

    def without_fix(self, reason: str) -> "Fault":
        notes = (*self.report.notes, Remark(f"not fixed: {reason}"))
        return self._replace(report=self.report._replace(fix=None, notes=notes))


class Inspection:
    """Holds libclang's trees until it is closed."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program = program
        self._settings = settings
        # Whatever another rule explains is no syntax error, so that one goes last.
        self._rules = [load_rule(name) for name in sorted(settings.rules, key="syntax-error".__eq__)]
        warnings = [option for rule in self._rules for option in rule.warnings]
        parsed: dict[tuple[str, ...], Unit] = {}
        self.units: list[Unit] = []
        """One for each target; those that see the same program share one."""
        with ExitStack() as stack:
            for target in settings.targets:
                view = tuple(clang_arguments(program.options, target))
                if view not in parsed:
                    parsed[view] = stack.enter_context(parse(program, target, warnings))
                self.units.append(parsed[view])
            self.close = stack.pop_all().close

    def __enter__(self) -> "Inspection":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    @lazy
    def errors(self) -> Counter[tuple[int, str]]:
        """How often clang gave each error, by target."""
        return Counter(
            (index, error.message) for index, unit in enumerate(self.units) for error in unit.errors
        )

    @lazy
    def includes(self) -> tuple[Include, ...]:
        return tuple(
            {
                file.path: Include(file.path, file.data) for unit in self.units for file in unit.files[1:]
            }.values()
        )

    @lazy
    def faults(self) -> list[Fault]:
        faults: dict[tuple[object, ...], Fault] = {}
        for target, unit in zip(self._settings.targets, self.units, strict=True):
            explained = set()
            for rule in self._rules:
                for report in rule.check(unit, target):
                    if report.explains in explained:
                        continue
                    if report.explains:
                        explained.add(report.explains)
                    span = report.span
                    key = (rule.name, span.file.path, span.start, span.end, report.severity, report.message)
                    fault = faults.setdefault(key, Fault(rule.name, report, unit, []))
                    if target.name not in fault.targets:
                        fault.targets.append(target.name)
        return [self._vetted(fault) for fault in faults.values()]

    @staticmethod
    def _vetted(fault: Fault) -> Fault:
        fix = fault.report.fix
        if fix and not fix.is_local and fault.unit.errors and not fault.report.explains:
            return fault.without_fix("clang could not parse all of the program, so the fix cannot be proved")
        return fault


def findings_of(faults: list[Fault], main_path: str) -> tuple[Finding, ...]:
    """In reading order, the input's own first, with one finding for each broken `#include` and rule."""
    found: dict[tuple[object, ...], Finding] = {}
    for fault in faults:
        for finding in fault.findings():
            found.setdefault((finding.rule, finding.location, finding.message), finding)
    return tuple(
        sorted(found.values(), key=lambda each: (each.path != main_path, each.location[:3], each.rule))
    )
