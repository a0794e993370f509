"""Fuzzes clfixer's parsers, and mutates kernels through `check` and `fix`, under caps on time and memory.

A fault is an exception other than ClfixerError, a crash, a hang, or a fix that breaks a program that built.
Input N is the same in every run over the same kernels, so `--first N --count 1` repeats one.
"""

import argparse
import re
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import chdir
from functools import partial
from pathlib import Path
from random import Random

from fuzzing.mutation import damaged, mutated
from fuzzing.parsers import PARSERS, ROOT

from clfixer import ClfixerError
from clfixer.compilers import find_compiler
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure, Limits, map_isolated
from clfixer.frontend.language_detection import language_of
from clfixer.frontend.program import Program
from clfixer.project.discovery import Search
from clfixer.project.inputs import read_program, require_text
from clfixer.report import FORMATS, Listing, render

LIMITS = Limits(seconds=30, memory_bytes=2 << 30)
TARGETS = ("portable", "clvk-v3d")


def parser_input(number: int) -> tuple[str, bytes]:
    name = list(PARSERS)[number % len(PARSERS)]
    return name, damaged(PARSERS[name][1], Random(number))


def try_parser(number: int) -> str:
    name, data = parser_input(number)
    PARSERS[name][0](data)
    return "read"


def kernel_input(seeds: list[Program], number: int) -> Program:
    random = Random(number)
    seed = random.choice(seeds)
    return seed._replace(source=mutated(seed.source, random))


def try_kernel(seeds: list[Program], compiles: bool, number: int) -> str:
    program = kernel_input(seeds, number)
    require_text(program.source, program.path)
    target, is_copy, unsafe = TARGETS[number % 2], bool(number & 2), number % 5 == 0
    settings = Settings.create([target], unsafe=unsafe)
    findings = pipeline.check(program, settings._replace(spells_out_fixes=True)).findings
    for name in FORMATS:
        render(Listing(findings), name)
    result = pipeline.fix(program, settings, inline_headers=is_copy)
    fixed = program._replace(source=result.data)
    parsing = Settings.create([target], select=[])

    def parses(each: Program) -> bool:
        return all(finding.severity != "error" for finding in pipeline.check(each, parsing).findings)

    if not parses(program):
        return "did not parse"
    if not result.changed:
        return "unchanged"
    assert parses(fixed), "the fixed program does not parse"
    if compiles:
        compiler = find_compiler(settings.targets[0])
        assert compiler.compile(fixed).passed or not compiler.compile(program).passed, "no longer builds"
    return "fixed"


def seed_programs(paths: list[str], largest: int) -> list[Program]:
    """Without paths, the examples of the rules' pages and of the corpus."""
    files = [str(Path(path).resolve()) for path in Search().sources(paths or [str(ROOT / "corpus/examples")])]
    seeds = [read_program(path, BuildOptions()) for path in files]
    for page in [] if paths else sorted(ROOT.glob("rules/*.md")):
        seeds += map(Program, re.findall(rb"```c\n(.*?)```", page.read_bytes(), re.DOTALL))
    return [s for s in seeds if len(s.source) <= largest and language_of(s.path, s.source) == "opencl"]


def attempt(task: partial[str], number: int) -> str | Failure:
    try:
        return task(number)
    except ClfixerError:
        return "refused"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(f"{error!r:.200} at {frame.filename}:{frame.lineno}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("parsers", "kernels"))
    parser.add_argument("paths", nargs="*", help="kernels to mutate")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--largest", type=int, default=20_000, help="bytes of a kernel to start from")
    parser.add_argument(
        "--compile", action="store_true", help="also build what was fixed, with PoCL or clspv"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that showed a fault")
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.count)
    seeds = seed_programs(arguments.paths, arguments.largest) if arguments.what == "kernels" else []
    if arguments.what == "kernels" and not seeds:
        parser.error("no kernel is small enough")
    task = partial(try_kernel, seeds, arguments.compile) if seeds else partial(try_parser)
    limits = LIMITS._replace(seconds=200, memory_bytes=None) if arguments.compile else LIMITS
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        outcomes = map_isolated(partial(attempt, task), numbers, jobs=1, limits=limits)
    for number, outcome in zip(numbers, outcomes, strict=True):
        if isinstance(outcome, Failure):
            name, data = kernel_input(seeds, number)[1::-1] if seeds else parser_input(number)
            print(f"{number} ({name}): {outcome.reason}")
            if arguments.keep:
                arguments.keep.mkdir(exist_ok=True)
                (arguments.keep / f"{number}.cl").write_bytes(data)
    tally = Counter("faults" if isinstance(outcome, Failure) else outcome for outcome in outcomes)
    print(f"{len(numbers)} inputs:", ", ".join(f"{count} {name}" for name, count in tally.most_common()))
    return int("faults" in tally)


if __name__ == "__main__":
    sys.exit(main())
