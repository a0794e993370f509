"""Runs generated programs under `clfixer run`, with no clspv on its PATH, against the originals on PoCL.

On a clvk platform they run there. Otherwise PoCL stands in for the target, and the hook's form goes through
clspv, which this script needs on PATH, to a Vulkan device.
"""

import argparse
import os
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))
from whole_programs.kernels import generate
from whole_programs.trials import LATER_FORM, NO_REFERENCE, NOISY, RIGHT, WRONG, Result, Trials

from clfixer.replay.launch import CannotRun


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    cache = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "clfixer-whole-programs")
    parser.add_argument("seeds", nargs="+", help="a seed, or FIRST+COUNT")
    parser.add_argument("--target", default="clvk-v3d", help="what PoCL stands in for")
    parser.add_argument("--shard", default="1/1", help="K/N: run the Kth of N equal shares")
    parser.add_argument("--without", default="", help="rules of the grammar to leave out, with commas")
    parser.add_argument("--references", type=Path, default=cache, help="where PoCL's results are kept")
    parser.add_argument("--keep", type=Path, help="save each failing program here, with its fixed form")
    parser.add_argument(
        "--reduce", action="store_true", help="first drop the statements that a failure can spare"
    )
    parser.add_argument("--self-check", action="store_true", help="compare PoCL optimised and unoptimised")
    return parser.parse_args()


def seeds_of(words: list[str], shard: str) -> list[int]:
    ranges = (word.partition("+") for word in words)
    seeds = [int(first) + step for first, _, count in ranges for step in range(int(count or 1))]
    share, shares = map(int, shard.split("/"))
    return seeds[share - 1 :: shares]


def self_check(trials: Trials, program) -> Result:
    """Undefined behaviour would be likely to show as a difference."""
    try:
        return Result(RIGHT if trials.reference(program) == trials.reference(program, "") else WRONG)
    except CannotRun as reason:
        return Result(NO_REFERENCE, str(reason))


def reduced(trials: Trials, seed: int, without: list[str], outcome: str):
    program, omitted = generate(seed, without), set()
    numbers = program.statements[::-1]
    for size in (8, 3, 1):
        for start in range(0, len(numbers), size):
            fewer = omitted | {*numbers[start : start + size]}
            smaller = generate(seed, without, fewer)
            if smaller.source == program.source or trials.judge(smaller).outcome == outcome:
                program, omitted = smaller, fewer
    # The hook dumps only a text that it has not seen.
    trials.judge(program._replace(source=program.source + "\n"))
    return program


def main() -> None:
    options, found = arguments(), defaultdict(list)
    without = options.without.split(",")
    # Interrupted, it still counts what has run.
    with suppress(KeyboardInterrupt), Trials(options.target, options.references) as trials:
        print("On clvk" if trials.is_on_clvk else f"With PoCL standing in for {options.target}")
        for seed in seeds_of(options.seeds, options.shard):
            program = generate(seed, without)
            outcome, detail = self_check(trials, program) if options.self_check else trials.judge(program)
            found[outcome].append(seed)
            if outcome == RIGHT:
                continue
            print(f"{seed}: {outcome}: {' '.join(detail.split())[:300]}", flush=True)
            if options.keep:
                program = (
                    reduced(trials, seed, without, outcome)
                    if options.reduce and outcome != NO_REFERENCE
                    else program
                )
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.cl").write_text(program.source)
                with suppress(CannotRun):
                    (options.keep / f"{seed}.fixed.cl").write_bytes(trials.fixed().source)
    for outcome, seeds in found.items():
        print(f"{outcome}: {len(seeds)}", *([] if outcome == RIGHT else [seeds]))
    sys.exit(bool(found.keys() - {RIGHT, LATER_FORM, NOISY, NO_REFERENCE}))


if __name__ == "__main__":
    main()
