"""What `check`, `fix` and `verify` share: read the inputs, work through them, report."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, TextIO, TypeVar

from clfixer.cli.console import CANNOT_DO_THE_JOB, complain, wants_colour, write
from clfixer.cli.options import ANY_ERROR, DEFAULT_RULES, ExitPolicy, Inputs, Selection
from clfixer.cli.progress import Progress
from clfixer.cli.sources import Sources, given_profile
from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding
from clfixer.core.results import CheckResult, FixResult
from clfixer.core.wording import counted
from clfixer.driver.cache import cached
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure, Limits, map_isolated, time_limit
from clfixer.frontend.includes import reading_once
from clfixer.frontend.program import Program
from clfixer.project.discovery import is_source
from clfixer.project.embedded import has_kernel, is_host
from clfixer.report import Listing, merge, render
from clfixer.report.terminal import harmless

if TYPE_CHECKING:
    from clfixer.compilers import Compiler

Result = TypeVar("Result")
Parsed = TypeVar("Parsed", CheckResult, FixResult)

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
STATIC_LIMITS = Limits(seconds=120, memory_bytes=4 << 30)
# No limit on memory, which the compilers would inherit. Each run of one has its own time limit.
COMPILING_LIMITS = Limits(seconds=1800)


class Batch(Sources):
    def __init__(
        self,
        inputs: Inputs,
        selection: Selection = DEFAULT_RULES,
        policy: ExitPolicy = ANY_ERROR,
        *,
        unsafe: bool = False,
        spells_out_fixes: bool = False,
        write_baseline: bool = False,
        skip_folder: str | None = None,
    ) -> None:
        given = given_profile(inputs, selection, policy)
        super().__init__(inputs, given, unsafe, spells_out_fixes, skip_folder)
        self._exit_zero = policy.exit_zero
        self.failures: list[str] = []
        self.baselines = None
        if write_baseline or any(each.baseline for each in self.profiles.values()):
            from clfixer.cli.baselines import Baselines

            self.baselines = Baselines(inputs.paths, self.profiles, writes=write_baseline)
        self._failing_warnings: set[Finding] = set()

    def run(
        self,
        verb: str,
        task: Callable[[Program], Result],
        programs: Iterable[Program],
        *,
        compiles: bool = False,
    ) -> dict[str, Result]:
        """Results by path. A program that crashes its worker or exceeds a limit goes into `failures`."""
        # The largest go first, so that no core is left alone with one at the end.
        queue = sorted(programs, key=lambda program: -len(program.source))
        jobs = self.inputs.jobs or _cores()
        # libclang starts a thread for each parse, to survive crashes. Workers do that already, at less cost.
        os.environ["LIBCLANG_NOTHREADS"] = "1"
        # A big dump gives very many results, and they have no cycles for the collector to find.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with Progress(verb, len(queue)) as progress:
            outcomes = map_isolated(
                task,
                queue,
                jobs=jobs,
                limits=_limits(compiles),
                on_progress=progress.show,
                diagnose=_beyond_limits,
            )
        results = {}
        for program, outcome in zip(queue, outcomes, strict=True):
            if isinstance(outcome, Failure):
                self.failures.append(outcome.about(program.path))
            else:
                results[program.path] = outcome
        return results

    def caching(
        self, key: Callable[[Program], object], task: Callable[[Program], Parsed]
    ) -> Callable[[Program], Parsed]:
        """`key` gives all that the task depends on, apart from its program and that one's settings."""
        if self.inputs.no_cache:
            return task

        @reading_once()  # `key` may scan the headers too.
        def through_cache(program: Program) -> Parsed:
            return cached(program, (key(program), self.settings(program)), lambda: task(program))

        return through_cache

    def compilers(self, platform: str | None) -> "dict[str, list[Compiler]]":
        """For each input's path, the compilers of its targets. Raises if one is not installed."""
        from clfixer.compilers import find_compiler

        find = cache(lambda target, language: find_compiler(target, platform, language))
        return {
            program.path: [find(target, program.language) for target in self.settings(program).targets]
            for program in self.programs
        }

    def in_order(self, results: Mapping[str, Result]) -> list[Result]:
        return [results[program.path] for program in self.programs if program.path in results]

    def without_included_headers(self, results: Mapping[str, Parsed]) -> dict[str, Parsed]:
        """Drop the result of a header that another input includes: alone, a header may not even parse."""
        real = cache(os.path.realpath)
        included = {real(header.path) for result in results.values() for header in result.includes}
        headers = {
            path
            for path, source in ((each.path, each.source) for each in self.programs if each.path in results)
            if not is_source(path) or (real(path) in included and not has_kernel(source))
            if not is_host(path, source)
        }
        seen = {real(each.path) for path in results if path not in headers for each in results[path].includes}
        return {
            path: result for path, result in results.items() if path not in headers or real(path) not in seen
        }

    def reported(self, findings: Mapping[str, Sequence[Finding]]) -> list[Finding]:
        """The findings that no baseline holds, without repeats, in the order of the inputs."""
        ordered = {each.path: findings[each.path] for each in self.programs if each.path in findings}
        self.note_failing_warnings(ordered)
        return self.baselines.new(ordered) if self.baselines else merge(ordered.values())

    def note_failing_warnings(self, findings: Mapping[str, Sequence[Finding]]) -> None:
        """`fail-on` is configured by file, so remember the findings of inputs on which a warning fails."""
        for path, each in findings.items():
            if self.profiles[path].fail_on != "error":
                self._failing_warnings.update(each)

    def describe(self, done: int, settings: Settings | None = None) -> str:
        """Such as `3 files for clvk-v3d`."""
        files = counted(done + len(self.failures), "file")
        targets = ", ".join(
            dict.fromkeys(
                target.name
                for each in ([settings] if settings else self.all_settings)
                for target in each.targets
            )
        )
        return f"{f'{done} of ' if self.failures else ''}{files} for {targets}"

    def finish(
        self,
        findings: Sequence[Finding],
        summary: Iterable[str],
        *,
        stream: TextIO | None = None,
        unwritten: Iterable[Finding] = (),
    ) -> int:
        """Print the report and return the exit status. `unwritten` are findings that `--diff` would fix."""
        stream = stream or sys.stdout
        failures = sorted(self.failures)
        report = Listing(findings, failures, wants_colour(stream), self.inputs.show_all)
        write(stream, render(report, self.inputs.format))
        for failure in failures:
            complain(failure)
        known = self.baselines.summary() if self.baselines else ()
        lines = "".join(harmless(line) + "\n" for line in (*summary, *known))
        if self.inputs.format == "text":
            write(stream, lines)
        elif stream is sys.stdout:
            write(sys.stderr, lines)
        if failures:
            return CANNOT_DO_THE_JOB
        fails = any(
            each.severity == "error" or each in self._failing_warnings for each in (*findings, *unwritten)
        )
        return int(fails and not self._exit_zero)


def _beyond_limits(program: Program, crashed: bool) -> str | None:
    from clfixer.driver.limits import Measure

    try:
        return Measure(program).excess(crashed=crashed)
    except ClfixerError as error:
        return str(error)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _limits(compiles: bool) -> Limits:
    limits = COMPILING_LIMITS if compiles else STATIC_LIMITS
    return limits._replace(seconds=time_limit(limits.seconds))
