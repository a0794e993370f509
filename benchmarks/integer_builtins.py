"""Runs the integer operators, built-ins and conversions on edge values through lowering, clspv and Vulkan.

It prints each one that does not build or differs from exact arithmetic, and exits with 1 if there is any.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

from builtin_models import FAMILIES, INTEGERS, integer
from builtin_snippets import differences, families
from builtin_sweep import can_lower, faults

SNIPPETS = families()


def results(options: argparse.Namespace, target: str, family: str) -> Iterator[tuple[str, int, list[str]]]:
    """For each kernel: its type, how many cases it has, and their faults."""
    if family in FAMILIES:
        for name, count in product([each for each in INTEGERS if each in options.types], options.lanes):
            lanes = "" if count == "1" else count
            cases = [
                each
                for each in FAMILIES[family](integer(name), lanes)
                if can_lower(each, name, lanes, target)
            ]
            if cases:
                yield name + lanes, len(cases), faults(name, lanes, cases, target, options.level)
    for key, snippets in SNIPPETS.items():
        kind, _, name = key.partition(":")
        if kind == family and name in ("", *options.types):
            yield name, len(snippets), differences(snippets, target, options.level)


def main() -> int:
    names = [*FAMILIES, *dict.fromkeys(key.partition(":")[0] for key in SNIPPETS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["clvk-v3d", "clvk-v3d-pi5", "clvk"])
    parser.add_argument("--types", nargs="+", default=[*INTEGERS, "float"])
    parser.add_argument("--lanes", nargs="+", default=["1", "2", "3", "4", "8", "16"])
    parser.add_argument("--families", nargs="+", choices=names, default=names)
    parser.add_argument("--level", default="0", help="clspv's optimisation level")
    options = parser.parse_args()
    total = failed = 0
    for target, family in product(options.targets, options.families):
        for type, count, found in results(options, target, family):
            total, failed = total + count, failed + len(found)
            for fault in found:
                print(f"{target} {family} {type}: {fault}", flush=True)
    print(f"{failed} faults in {total} cases")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
