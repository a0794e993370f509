"""What `check`, `fix` and `verify` share: read the inputs, work through them, report."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TextIO, TypeVar

from clfixer.cli.console import CANNOT_DO_THE_JOB, complain, wants_colour, write
from clfixer.cli.options import ANY_ERROR, DEFAULT_RULES, ExitPolicy, Inputs, Selection
from clfixer.cli.progress import Progress
from clfixer.cli.sources import Sources, given_profile
from clfixer.compilers import Compiler, find_compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding
from clfixer.core.results import CheckResult, FixResult, Parsed, VerifyResult
from clfixer.core.wording import counted
from clfixer.driver.program_cache import cached
from clfixer.driver.workers import Failure, configured_limits, map_isolated
from clfixer.frontend import Program
from clfixer.project.discovery import is_source
from clfixer.project.embedded import has_kernel, is_host
from clfixer.report import Listing, merge, render
from clfixer.report.terminal import harmless

Result = TypeVar("Result")
Task = Callable[[Program], Result]

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Batch(Sources):
    def __init__(
        self,
        inputs: Inputs,
        selection: Selection = DEFAULT_RULES,
        policy: ExitPolicy = ANY_ERROR,
        *,
        write_baseline: bool = False,
        skip_folder: str | None = None,
    ) -> None:
        super().__init__(inputs, given_profile(inputs, selection, policy), skip_folder)
        self._exit_zero = policy.exit_zero
        self.failures: list[str] = []
        self.baselines = None
        if write_baseline or any(each.baseline for each in self.profiles.values()):
            from clfixer.cli.baselines import Baselines

            self.baselines = Baselines(inputs.paths, self.profiles, writes=write_baseline)
        self._failing_warnings: set[Finding] = set()

    def run(
        self, verb: str, task: Task[Result], programs: Sequence[Program], *, compiles: bool = False
    ) -> dict[str, Result]:
        """Results by path, in order. A program that crashes or exceeds a limit goes into `failures`."""
        # The largest go first, so that no core is left alone with one at the end.
        queue = sorted(programs, key=lambda program: -len(program.source))
        jobs, limits = self.inputs.jobs or _cores(), configured_limits(compiles=compiles)
        # libclang starts a thread for each parse, to survive crashes. Workers do that already, at less cost.
        os.environ["LIBCLANG_NOTHREADS"] = "1"
        # A big dump gives very many results, and they have no cycles for the collector to find.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with Progress(verb, len(queue)) as progress:
            outcomes = map_isolated(
                task, queue, jobs=jobs, limits=limits, on_progress=progress.show, diagnose=_beyond_limits
            )
        by_path = {program.path: outcome for program, outcome in zip(queue, outcomes, strict=True)}
        self.failures += [each.about(path) for path, each in by_path.items() if isinstance(each, Failure)]
        ordered = ((program.path, by_path[program.path]) for program in programs)
        return {path: each for path, each in ordered if not isinstance(each, Failure)}

    def caching(self, key: Task[object], task: Task[Parsed]) -> Task[Parsed]:
        """`key` gives all that the task depends on, apart from its program and that one's settings."""
        if self.inputs.no_cache:
            return task
        return partial(cached, lambda program: (key(program), self.settings(program)), task)

    def compilers(self, platform: str | None) -> dict[str, list[Compiler]]:
        """For each input's path, the compilers of its targets. Raises if one is not installed."""
        find = cache(lambda target, language: find_compiler(target, platform, language))
        return {
            program.path: [find(target, program.language) for target in self.settings(program).targets]
            for program in self.programs
        }

    def without_included_headers(self, results: Mapping[str, Parsed]) -> dict[str, Parsed]:
        """Drop the result of a header that another input includes: alone, a header may not even parse."""
        real = cache(os.path.realpath)
        included = {real(header.path) for result in results.values() for header in result.includes}
        headers = {
            each.path
            for each in self.programs
            if each.path in results
            if not is_source(each.path) or (real(each.path) in included and not has_kernel(each.source))
            if not is_host(each.path, each.source)
        }
        seen = {real(each.path) for path in results.keys() - headers for each in results[path].includes}
        return {path: each for path, each in results.items() if path not in headers or real(path) not in seen}

    def reported(self, results: Mapping[str, CheckResult | FixResult | VerifyResult]) -> list[Finding]:
        """The findings that no baseline holds, without repeats."""
        for path, result in results.items():
            if self.profiles[path].fail_on != "error":  # Each file's configuration may say otherwise.
                fixed = result.fixed if isinstance(result, FixResult) else ()
                self._failing_warnings.update(result.findings, fixed)
        findings = {path: result.findings for path, result in results.items()}
        return self.baselines.new(findings) if self.baselines else merge(findings.values())

    def describe(self, done: int) -> str:
        """Such as `3 files for clvk-v3d`."""
        files = counted(done + len(self.failures), "file")
        targets = dict.fromkeys(target.name for each in self.all_settings for target in each.targets)
        return f"{f'{done} of ' if self.failures else ''}{files} for {', '.join(targets)}"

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
        counting = (*findings, *unwritten)
        fails = any(each.severity == "error" or each in self._failing_warnings for each in counting)
        return int(fails and not self._exit_zero)


def _beyond_limits(program: Program, crashed: bool) -> str | None:
    from clfixer.driver.limits import Measure

    try:
        return Measure(program).excess(crashed=crashed)
    except ClfixerError as error:
        return str(error)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
