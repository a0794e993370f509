"""Holds `check` and `fix` against the Pi's compile test, on a folder of harvested clFFT kernels."""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import clfixer
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program

TARGET = "clvk-v3d"


def judge(kernel: Path) -> list[str]:
    source = kernel.read_bytes()
    failures = clfixer.verify(source, target=TARGET).findings
    findings = clfixer.check(source, target=TARGET).findings
    is_narrowed = any("Convert" in each.message or "Int16" in each.message for each in failures)
    state = "broken by narrowing" if is_narrowed else "broken otherwise" if failures else "sound"
    # As the command does it to a file, with local edits alone.
    fixed = pipeline.fix(Program(source), Settings.create([TARGET])).data
    facts = {
        "": True,
        ", flagged as narrowed-division": any(each.rule == "narrowed-division" for each in findings),
        ", given an error": any(each.severity == "error" for each in findings),
        ", passing after fix": clfixer.verify(fixed, target=TARGET).passed,
    }
    if not facts[", passing after fix"]:
        print(f"still fails: {kernel}", flush=True)
    return [state + fact for fact, holds in facts.items() if holds]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    kernels = {path.read_bytes(): path for path in sorted(parser.parse_args().folder.glob("*.cl"))}
    with ProcessPoolExecutor() as pool:
        counts = Counter(label for labels in pool.map(judge, kernels.values()) for label in labels)
    print(f"{len(kernels):5} different kernels")
    for label, count in sorted(counts.items()):
        print(f"{count:5} {label}")
