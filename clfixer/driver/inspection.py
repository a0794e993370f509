"""One look at one version of a program: parsed for each target, with every rule's reports."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from types import TracebackType

from clfixer.analysis.syntax.inactive_code import unchecked_code
from clfixer.analysis.syntax.stringification import is_quoted
from clfixer.core.lazy import lazy
from clfixer.core.results import Include, Unchecked
from clfixer.driver.configurations import View, other_views
from clfixer.driver.filters import sifted
from clfixer.driver.settings import Settings
from clfixer.edits.edit import Remark
from clfixer.frontend.parser import parse, parse_key
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules import load_rule
from clfixer.rules.rule import Report


class Inspection:
    """Holds libclang's trees until it is closed."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program = program
        self._settings = settings
        # Whatever another rule explains is no syntax error, so that one goes last.
        rules = map(load_rule, sorted(settings.rules, key="syntax-error".__eq__))
        language = program.language
        self._rules = [rule for rule in rules if language in rule.languages]
        warnings = [option for rule in self._rules for option in rule.warnings]
        parsed: dict[tuple[str, ...], Unit] = {}
        self.units: list[Unit] = []
        """One for each target; those that see the same program share one."""
        self._views: list[tuple[View, Unit]] = []
        with ExitStack() as stack:

            def look(view: View) -> Unit:
                arguments = parse_key(view.program, view.target)
                if arguments not in parsed:
                    parsed[arguments] = stack.enter_context(parse(view.program, view.target, warnings))
                self._views.append((view, parsed[arguments]))
                return parsed[arguments]

            for target in settings.targets:
                self.units.append(look(View(program, target)))
                for view in other_views(self.units[-1], target):
                    look(view)
                for build in program.builds()[1:]:
                    for view in other_views(look(View(build, target)), target):
                        look(view)
            self.close = stack.pop_all().close
        self.views = tuple(parsed.values())
        for unit in self.views:
            unit.targets, unit.views = settings.targets, self.views

    def __enter__(self) -> "Inspection":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    @lazy
    def errors(self) -> Counter[tuple[str, str]]:
        """How often clang gave each error, by view."""
        return Counter(
            (view.key, each.message)
            for view, unit in self._views
            for each in unit.diagnostics
            if each.is_error
        )

    def is_worse_than(self, earlier: "Inspection", *, repairs: bool) -> bool:
        """Whether a fix has added an error. One that `repairs` may uncover errors that have fixes in turn."""
        added = self.errors - earlier.errors
        if not added or not repairs:
            return bool(added)
        broken = {view.key for view, unit in earlier._views if unit.errors}
        was_broken = {view.key for view, _ in self._views if broken & {view.key, view._replace(label="").key}}
        unfixable = {
            report.explains.message
            for reports in self._reports
            for report in reports
            if report.explains and not report.fix
        }
        return any(view not in was_broken or message in unfixable for view, message in added)

    @lazy
    def unchecked(self) -> tuple[Unchecked, ...]:
        found = self.units[0].analysis(unchecked_code)
        return tuple(Unchecked(directive.locate(), lines) for directive, lines in found)

    @lazy
    def includes(self) -> tuple[Include, ...]:
        return tuple(
            {
                file.path: Include(file.path, file.data) for unit in self.views for file in unit.files[1:]
            }.values()
        )

    @lazy
    def faults(self) -> list[Report]:
        faults: dict[tuple[object, ...], Report] = {}
        known: set[tuple[str, ...]] = set()
        has_other_views = any(view.label for view, _ in self._views)
        for (view, _), reports in zip(self._views, self._reports, strict=True):
            for report in _news(reports, known, view) if view.label else reports:
                span = report.span
                key = (report.rule, span.file.path, span.start, span.end, report.severity, report.message)
                if key not in faults:
                    faults[key] = self._with_way_out(report, view)
                elif view.target.name not in faults[key].targets:
                    faults[key] = faults[key]._replace(targets=(*faults[key].targets, view.target.name))
            if has_other_views:
                places = {place for report in reports for place in _places(report)}
                known = known | places if view.label else places
        return sifted([self._vetted(fault) for fault in faults.values()], self, self._settings)

    def reports_by_view(self) -> Iterator[tuple[View, Unit, list[Report]]]:
        return ((*seen, reports) for seen, reports in zip(self._views, self._reports, strict=True))

    def _with_way_out(self, report: Report, default: View) -> Report:
        """Says so if an error of the default view does not arise in another."""
        if default.label or not report.explains:
            return report
        line = _line(report.explains.span)
        for view, unit in self._views:
            is_other = view.label and view.target.name == default.target.name
            if is_other and all(_line(error.span) != line for error in unit.errors):
                return report.with_note(f"no error when built {view.label}")
        return report

    @lazy
    def _reports(self) -> list[list[Report]]:
        """For each view, what the rules say."""
        found = []
        default = self.units[0]
        for view, unit in self._views:
            default = unit if not view.label else default
            # Where a view has the same text as the default one, only clang's errors can be new.
            is_same = bool(view.label) and _gaps(unit) == _gaps(default)
            reports = []
            explained = set()
            for rule in self._rules if unit.errors or not is_same else ():
                for report in rule.check(unit, view.target):
                    if report.explains not in explained if report.explains else not is_same:
                        explained.add(report.explains)
                        reports.append(
                            report._replace(rule=rule.name, unit=unit, targets=(view.target.name,))
                        )
            found.append(reports)
        return found

    @staticmethod
    def _vetted(fault: Report) -> Report:
        fix = fault.fix
        if any(gap.function and gap.function.span.encloses(fault.span) for gap in fault.unit.gaps):
            # What was not understood may be just what makes this right.
            fault = fault._replace(severity="warning")
            return fault.without_fix("the function was understood only in part") if fix else fault
        if fix and any(is_quoted(fault.unit, edit.span) for edit in fix.edits):
            return fault.without_fix("a macro also makes a string of this text, which the kernel may print")
        if fix and not fix.is_local and fault.unit.errors and not fault.explains:
            return fault.without_fix("clang could not parse all of the program, so the fix cannot be proved")
        return fault


def _gaps(unit: Unit) -> set[tuple[str, int, int]]:
    return {(gap.file.path, gap.start, gap.end) for gap in unit.skipped}


def _line(span: Span) -> str:
    return f"{span.file.path}:{span.file.line_of(span.start)}"


def _places(report: Report) -> set[tuple[str, ...]]:
    """What two views' reports of one fault have in common, though their words may differ."""
    spans = {report.rule: report.span, **({"": report.explains.span} if report.explains else {})}
    return {(name, _line(span)) for name, span in spans.items()}


def _news(reports: list[Report], known: set[tuple[str, ...]], view: View) -> Iterator[Report]:
    """What only this view shows. Not every driver sees the program so, which makes it a warning."""
    if any(report.explains and _is_refusal(report.explains.span) for report in reports):
        return
    has_cause = any(report.explains and report.rule != "syntax-error" for report in reports)
    for report in reports:
        if known.isdisjoint(_places(report)) and not (has_cause and report.rule == "syntax-error"):
            fix = report.fix if report.fix and (report.explains or report.fix.is_local) else None
            notes = (Remark(f"only when built {view.label}"), *report.notes)
            yield report._replace(severity="warning", notes=notes, fix=fix)


def _is_refusal(error: Span) -> bool:
    """With `#error` a program says itself that it is not meant to be built so."""
    directive = error.file.directive_at(error.start)
    return directive is not None and directive.name == b"error"
