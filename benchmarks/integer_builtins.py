"""Runs the integer operators, built-ins and conversions on edge values through lowering, clspv and Vulkan.

It prints each one that does not build or differs from exact arithmetic, and exits with 1 if there is any.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

from builtin_models import FAMILIES, INTEGERS, integer
from builtin_snippets import differences, families
from builtin_sweep import faults

SNIPPETS = families()


class Kernel(NamedTuple):
    target: str
    family: str
    type: str
    lanes: str = ""

    def cases(self) -> list[object]:
        if self.family in FAMILIES:
            return list(FAMILIES[self.family](integer(self.type), self.lanes))
        return list(SNIPPETS[f"{self.family}:{self.type}" if self.type else self.family])

    def faults(self, level: str) -> list[str]:
        if self.family in FAMILIES:
            return list(faults(self.type, self.lanes, self.cases(), self.target, level))
        return list(differences(self.cases(), self.target, level))


def kernels(options: argparse.Namespace) -> Iterator[Kernel]:
    for target, family in product(options.targets, options.families):
        if family in FAMILIES:
            for name, count in product([each for each in INTEGERS if each in options.types], options.lanes):
                yield Kernel(target, family, name, "" if count == "1" else count)
        for key in SNIPPETS:
            kind, _, name = key.partition(":")
            if kind == family and name in ("", *options.types):
                yield Kernel(target, family, name)


def main() -> int:
    names = [*FAMILIES, *dict.fromkeys(key.partition(":")[0] for key in SNIPPETS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["clvk-v3d", "clvk-v3d-pi5", "clvk"])
    parser.add_argument("--types", nargs="+", default=[*INTEGERS, "float"])
    parser.add_argument("--lanes", nargs="+", default=["1", "2", "3", "4", "8", "16"])
    parser.add_argument("--families", nargs="+", choices=names, default=names)
    parser.add_argument("--level", default="0", help="clspv's optimisation level")
    parser.add_argument("--sample", type=int, metavar="N", help="run only N kernels, the same each time")
    options = parser.parse_args()
    every = list(kernels(options))
    random.Random(0).shuffle(every)
    ran = total = failed = 0
    with suppress(KeyboardInterrupt):
        for kernel in every[: options.sample]:
            found = kernel.faults(options.level)
            ran, total, failed = ran + 1, total + len(kernel.cases()), failed + len(found)
            for fault in found:
                print(f"{kernel.target} {kernel.family} {kernel.type}{kernel.lanes}: {fault}", flush=True)
    print(f"{failed} faults in {total} cases, from {ran} of {len(every)} kernels")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
