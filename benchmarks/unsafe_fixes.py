"""Runs the unsafe fixes of generated kernels against references in which their assumptions are true.

Usage: python benchmarks/unsafe_fixes.py barriers|variables|wavefronts COUNT [FIRST_SEED]
"""

import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))
from unsafe_fixes import DIFFERS

BATCH = 100


def main(kind: str, count: str, first: str = "0") -> None:
    generator = import_module(f"unsafe_fixes.{kind}")
    seeds, outcomes = range(int(first), int(first) + int(count)), {}
    for start in range(0, len(seeds), BATCH):
        outcomes |= generator.outcomes(seeds[start : start + BATCH])
    print(", ".join(f"{word}: {number}" for word, number in Counter(outcomes.values()).most_common()))
    if differing := [seed for seed, word in outcomes.items() if word == DIFFERS]:
        raise SystemExit(f"These seeds differ: {differing}")


if __name__ == "__main__":
    main(*sys.argv[1:])
