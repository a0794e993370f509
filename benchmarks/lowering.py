"""Measures the figures in docs/lowering.md.

For each library in a folder of programs: how many pass the compile test before and after
`fix --unsafe --verify`, how well `check` predicts the failures, and lowering's time against clspv's.

    python benchmarks/lowering.py corpus/harvested/opencv corpus/harvested/pyopencl
"""

import argparse
import json
import os
import resource
import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers import find_compiler
from clfixer.compilers.clspv import Clspv
from clfixer.compilers.clvk_options import clspv_options
from clfixer.compilers.process import run
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.core.findings import Finding
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure, Limits, map_isolated
from clfixer.frontend.program import Program
from clfixer.project.discovery import Search
from clfixer.project.inputs import read_program


class Measurement(NamedTuple):
    path: str
    passed_before: bool
    predicted_to_fail: bool
    passed_after: bool
    errors_left: list[str]
    time_ratio: float | None
    """CPU time of the static fix over that of one clspv run on its output. None if nothing changed."""


def measure(program: Program, settings: Settings, compiler: Clspv) -> Measurement:
    before = compiler.compile(program)
    predicted = bool(errors(pipeline.check(program, settings).findings))
    after = pipeline.fix(program, settings, compilers=[compiler], inline_headers=True)
    passed = all(compilation.passed for compilation in after.compilations)
    ratio = None
    if after.changed and passed:
        fixing = cpu_time(lambda: pipeline.fix(program, settings, inline_headers=True))
        ratio = fixing / cpu_time(lambda: run_clspv(program._replace(source=after.data), compiler))
    return Measurement(program.path, before.passed, predicted, passed, errors(after.findings), ratio)


def errors(findings: Iterable[Finding]) -> list[str]:
    return [f"{each.rule}: {each.message}" for each in findings if each.severity == "error"]


def run_clspv(program: Program, compiler: Clspv) -> None:
    with temporary_folder() as folder:
        workspace = Workspace(program, folder)
        options = [*clspv_options(compiler.target, program.options), *workspace.include_options]
        run([compiler.clspv, workspace.input_name, *options, "-o", "module.spv"], folder)


def cpu_time(work: Callable[[], object]) -> float:
    def so_far() -> float:
        return sum(
            sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )

    start = so_far()
    work()
    return so_far() - start


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({statistics.mean(flags):.0%})" if flags else "-"


def row(name: str, measured: Sequence[Measurement]) -> list[str]:
    ratios = [each.time_ratio for each in measured if each.time_ratio]
    return [
        name,
        share([each.passed_before for each in measured]),
        share([each.passed_after for each in measured]),
        share([each.predicted_to_fail for each in measured if not each.passed_before]),
        share([each.predicted_to_fail for each in measured if each.passed_before]),
        f"{statistics.median(ratios):.2f}, {max(ratios):.2f}" if ratios else "-",
    ]


def report(measured: Sequence[Measurement]) -> None:
    libraries: dict[str, list[Measurement]] = {}
    for each in measured:
        libraries.setdefault(Path(each.path).parent.name, []).append(each)
    heads = "Library", "Pass before", "Pass after", "Failures predicted", "False errors"
    table = [[*heads, "Fix / clspv time: median, most"], ["---"] * 6]
    table += [row(name, group) for name, group in (*libraries.items(), ("All", measured))]
    print(*(f"| {' | '.join(cells)} |" for cells in table), "", sep="\n")
    for each in measured:
        if not each.passed_after:
            verdict = "BROKEN BY THE FIX" if each.passed_before else "still fails"
            print(f"{each.path}: {verdict}: {next(iter(each.errors_left), 'WITH NO ERROR FINDING')[:200]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", help="a program's library is the folder that holds it")
    parser.add_argument("--target", default="clvk-v3d")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth program")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write each program's figures")
    arguments = parser.parse_args()

    settings = Settings.create([arguments.target], unsafe=True)
    compiler = find_compiler(settings.targets[0])
    if not isinstance(compiler, Clspv):
        parser.error("the target must be one that clspv compiles for")
    paths = Search().sources(arguments.paths)[:: arguments.every]
    programs = [read_program(path, BuildOptions()) for path in paths]
    outcomes = map_isolated(
        lambda program: measure(program, settings, compiler),
        programs,
        jobs=arguments.jobs,
        limits=Limits(1800),
    )
    measured = [
        # A program on which clfixer itself fails counts against it.
        Measurement(program.path, compiler.compile(program).passed, False, False, [outcome.reason], None)
        if isinstance(outcome, Failure)
        else outcome
        for program, outcome in zip(programs, outcomes, strict=True)
    ]
    report(measured)
    if arguments.json:
        arguments.json.write_text(json.dumps([each._asdict() for each in measured], indent=1))


if __name__ == "__main__":
    main()
