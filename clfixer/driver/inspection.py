"""Parses one version of a program in each of its configurations, and runs the rules on each."""

from collections.abc import Iterator
from contextlib import ExitStack

from clfixer.analysis.clspv.levels import level_for
from clfixer.analysis.syntax.inactive_code import unchecked_code
from clfixer.core.lazy import lazy
from clfixer.core.results import Include, Unchecked
from clfixer.driver.configurations import Checked, Configuration, parse_alternatives
from clfixer.driver.differences import differs_only_in_errors
from clfixer.driver.filters import filtered
from clfixer.driver.settings import Settings
from clfixer.frontend import Program, Unit
from clfixer.frontend.parser import parse, parse_key
from clfixer.rules import load_rule
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


class Inspection:
    """Holds libclang's trees until it is closed. The rules run when their reports are first asked for."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program = program
        self._settings = settings
        # An error that another rule explains is no syntax error, so that rule goes last.
        rules = map(load_rule, sorted(settings.rules, key="syntax-error".__eq__))
        language = program.language
        self._rules = [rule for rule in rules if language in rule.languages]
        warnings = [option for rule in self._rules for option in rule.warnings]
        by_arguments: dict[tuple[str, ...], Unit] = {}
        self.units: list[Unit] = []
        """For each target, the program with its own options. Targets that parse it alike share a unit."""
        self.configured: list[tuple[Configuration, Unit]] = []
        """Each labelled configuration follows the default one that it departs from."""
        with ExitStack() as stack:

            def add(configuration: Configuration) -> Unit:
                build, target, _ = configuration
                arguments = parse_key(build, target)
                if arguments not in by_arguments:
                    by_arguments[arguments] = stack.enter_context(parse(build, target, warnings))
                self.configured.append((configuration, by_arguments[arguments]))
                return by_arguments[arguments]

            for target in settings.targets:
                for build in program.builds():
                    default = Configuration(build, target)
                    unit = add(default)
                    if build is program:
                        self.units.append(unit)
                    parse_alternatives(default, unit, add)
            self.close = stack.pop_all().close
        self.parses = tuple(by_arguments.values())
        for unit in self.parses:
            unit.targets, unit.views = settings.targets, self.parses

    @lazy
    def unchecked(self) -> tuple[Unchecked, ...]:
        found = self.units[0].analysis(unchecked_code)
        return tuple(Unchecked(directive.locate(), lines) for directive, lines in found)

    @lazy
    def includes(self) -> tuple[Include, ...]:
        read = {file.path: file.data for unit in self.parses for file in unit.files[1:]}
        return tuple(Include(path, data) for path, data in read.items())

    @lazy
    def reports(self) -> list[Report]:
        """What the user is told: each fault once, whichever configurations show it."""
        return filtered(self.checked, self._settings)

    @lazy
    def checked(self) -> list[Checked]:
        """All that the rules say, before any filter."""
        found = []
        default = self.units[0]
        for configuration, unit in self.configured:
            default = unit if not configuration.label else default
            errors_only = bool(configuration.label) and differs_only_in_errors(
                unit, default, configuration.target
            )
            reports = []
            explained = set()
            target = configuration.target
            for rule in self._rules if unit.errors or not errors_only else ():
                for report in _reports(rule, unit, target):
                    # Each of clang's errors goes to the first rule that explains it.
                    if report.explains not in explained if report.explains else not errors_only:
                        explained.add(report.explains)
                        reports.append(report._replace(rule=rule.name, unit=unit, targets=(target.name,)))
            found.append(Checked(configuration, unit, reports))
        return found


def _reports(rule: Rule, unit: Unit, target: Target) -> Iterator[Report]:
    """A fault of clspv's optimiser is left out below its level. Otherwise a note names that as a cure."""
    level = level_for(unit.program.options, target)
    for report in rule.check(unit, target) if rule.applies_to(target) and rule.from_level <= level else ():
        lowest = max(rule.from_level, report.from_level)
        if lowest == 0:
            yield report
        elif lowest <= level:
            yield report.with_note(f"-O{lowest - 1} in the build options or CLVK_CLSPV_OPTIONS also cures it")
