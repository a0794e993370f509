"""Fixes generated files in place in one build, and runs all their builds on PoCL beside the originals.

It prints a line for each rule and the shortest file in which a build broke or gave other results.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests/support"))

from other_builds import Outcome, compare, fix_in_place, holds_alone  # noqa: E402
from other_builds_generator import Case, cases  # noqa: E402
from other_builds_templates import TEMPLATES  # noqa: E402

FILES_AT_A_TIME = 500


def try_out(some: list[Case], clfixer: Path, alone: bool) -> list[Outcome]:
    with TemporaryDirectory() as folder:
        return compare(some, fix_in_place(some, Path(folder), clfixer, alone))


def show(outcomes: list[Outcome], examples: int) -> None:
    rules = sorted({each.case.rule for each in outcomes})
    groups = {rule: [each for each in outcomes if each.case.rule == rule] for rule in rules}
    for group in groups.values():
        found = [each.differences[0] for each in group if each.differences]
        for difference in sorted(found, key=lambda each: len(each.original.whole()))[:examples]:
            print(difference if holds_alone(difference) else f"Only beside other kernels: {difference}")
    print(f"{'Rule':24}{'Files':>8}{'Changed':>9}{'Builds compared':>17}{'Files that differ':>19}")
    for rule, group in (groups | {"all": outcomes}).items():
        changed, compared = sum(each.changed for each in group), sum(each.compared for each in group)
        differing = sum(bool(each.differences) for each in group)
        print(f"{rule:24}{len(group):8}{changed:9}{compared:17}{differing:19}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000, help="how many files")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--clfixer", type=Path, default=ROOT, help="the checkout whose fixes are tried")
    parser.add_argument("--rule", action="append", choices=TEMPLATES, metavar="RULE", help="only these")
    parser.add_argument("--with-default-rules", action="store_true", help="beside each file's own rule")
    parser.add_argument("--examples", type=int, default=1, help="how many files to print for each rule")
    given = parser.parse_args()
    if not (given.clfixer / "clfixer/__main__.py").is_file():
        parser.error(f"{given.clfixer} is not a checkout of clfixer")
    if min(given.count, given.jobs) < 1:
        parser.error("--count and --jobs must be positive")

    started = time.monotonic()
    every = list(cases(given.seed, given.count, given.rule))
    parts = given.jobs * -(-given.count // (FILES_AT_A_TIME * given.jobs))
    shares = [every[start::parts] for start in range(min(parts, given.count))]
    work = partial(try_out, clfixer=given.clfixer.resolve(), alone=not given.with_default_rules)
    with TemporaryDirectory() as cache:
        # No program is built twice, so the user's caches would only fill up.
        os.environ |= {"POCL_CACHE_DIR": cache, "PYOPENCL_NO_CACHE": "1"}
        with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
            outcomes = [each for share in pool.map(work, shares) for each in share]
        show(outcomes, given.examples)
    print(f"Seed {given.seed}, {time.monotonic() - started:.0f} s")
    return int(any(each.differences for each in outcomes))


if __name__ == "__main__":
    sys.exit(main())
