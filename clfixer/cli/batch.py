"""What `check`, `fix` and `verify` share: read the inputs, work through them, report."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TextIO, TypeVar

from clfixer.cache import cached
from clfixer.cli import CANNOT_DO_THE_JOB
from clfixer.cli.console import complain, wants_colour, write
from clfixer.cli.parser import positive
from clfixer.cli.progress import Progress
from clfixer.discovery import find_sources, is_source
from clfixer.errors import ClfixerError
from clfixer.findings import Finding
from clfixer.inputs import read_program
from clfixer.options import BuildOptions
from clfixer.program import Program
from clfixer.report import Report, render
from clfixer.report.terminal import counted, harmless
from clfixer.results import CheckResult, FixResult
from clfixer.settings import Settings
from clfixer.workers import Failure, Limits, map_isolated

Result = TypeVar("Result")
Parsed = TypeVar("Parsed", CheckResult, FixResult)

STATIC_LIMITS = Limits(seconds=120, memory_bytes=4 << 30)
# Each run of a compiler has a limit of its own, and would inherit one on memory.
COMPILING_LIMITS = Limits(seconds=1800)


class Batch:
    """Making one reads every input, so that a bad one stops the command before any work is done."""

    def __init__(self, arguments: argparse.Namespace, *, skip_folder: str | None = None) -> None:
        self.arguments = arguments
        std = [] if arguments.std is None else [f"-cl-std={arguments.std}"]
        options = BuildOptions.from_words([*arguments.build_words, *std])
        paths = find_sources(arguments.paths, skip_folder=skip_folder)
        self.programs = [read_program(path, options) for path in paths]
        self.failures: list[str] = []

    def run(
        self,
        verb: str,
        task: Callable[[Program], Result],
        programs: Iterable[Program],
        *,
        compiles: bool = False,
    ) -> dict[str, Result]:
        """Results by path. A program that has none is added to `failures`."""
        # The largest go first, so that no core is left alone with one at the end.
        queue = sorted(programs, key=lambda program: -len(program.source))
        jobs = self.arguments.jobs or _cores()
        with Progress(verb, len(queue)) as progress:
            outcomes = map_isolated(
                task, queue, jobs=jobs, limits=_limits(compiles), on_progress=progress.show
            )
        results = {}
        for program, outcome in zip(queue, outcomes, strict=True):
            if isinstance(outcome, Failure):
                self.failures.append(f"{program.path}: {outcome.reason.removeprefix(f'{program.path}: ')}")
            else:
                results[program.path] = outcome
        return results

    def caching(self, key: object, task: Callable[[Program], Parsed]) -> Callable[[Program], Parsed]:
        """`key` is all that the task depends on, apart from its program."""
        if self.arguments.no_cache:
            return task
        return lambda program: cached(program, key, lambda: task(program))

    def in_order(self, results: Mapping[str, Result]) -> list[Result]:
        return [results[program.path] for program in self.programs if program.path in results]

    def describe(self, done: int, settings: Settings) -> str:
        """Such as `3 files for clvk-v3d`."""
        files = counted(done + len(self.failures), "file")
        targets = ", ".join(target.name for target in settings.targets)
        return f"{f'{done} of ' if self.failures else ''}{files} for {targets}"

    def finish(
        self,
        findings: Sequence[Finding],
        summary: Iterable[str],
        *,
        stream: TextIO | None = None,
        unwritten: Iterable[Finding] = (),
    ) -> int:
        """Print the report and give the exit status, to which fixes that were only shown still count."""
        stream = stream or sys.stdout
        failures = sorted(self.failures)
        report = Report(findings, failures, wants_colour(stream), self.arguments.show_all)
        write(stream, render(report, self.arguments.format))
        for failure in failures:
            complain(failure)
        lines = "".join(harmless(line) + "\n" for line in summary)
        if self.arguments.format == "text":
            write(stream, lines)
        elif stream is sys.stdout:
            write(sys.stderr, lines)
        if failures:
            return CANNOT_DO_THE_JOB
        failing = ("error", self.arguments.fail_on)
        return int(any(finding.severity in failing for finding in (*findings, *unwritten)))


def rule_settings(arguments: argparse.Namespace, *, unsafe: bool = False) -> Settings:
    return Settings.create(
        arguments.target, arguments.select, arguments.extend_select, arguments.ignore, unsafe
    )


def without_included_headers(results: Mapping[str, Parsed]) -> dict[str, Parsed]:
    """A header that is named along with its includer counts as that one sees it: alone, it may not build."""
    included = {
        os.path.realpath(header.path)
        for path, result in results.items()
        if is_source(path)
        for header in result.includes
    }
    return {
        path: result
        for path, result in results.items()
        if is_source(path) or os.path.realpath(path) not in included
    }


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _limits(compiles: bool) -> Limits:
    limits = COMPILING_LIMITS if compiles else STATIC_LIMITS
    try:
        seconds = positive(os.environ.get("CLFIXER_TIME_LIMIT") or str(limits.seconds))
    except argparse.ArgumentTypeError as error:
        raise ClfixerError(f"CLFIXER_TIME_LIMIT: {error}") from None
    return limits._replace(seconds=min(seconds, 2**31 - 1))
