"""Compares the barrier rules with Oclgrind and with clang-tidy's altera-* checks, on the tests' cases.

Usage: python benchmarks/barriers.py
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import clfixer

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))
from barrier_cases import DIVERGENCE, LOCK_STEP, expected, program

TABLES = [
    ("barrier-divergence", DIVERGENCE, r"divergence detected"),
    ("missing-barrier", LOCK_STEP, r"Read-write data race at local"),
]
HOST_VALUES = (0, 1, 40)


def output(*command):
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=3)
    except subprocess.TimeoutExpired as late:
        return (late.stderr or b"").decode(errors="replace")
    return done.stdout + done.stderr


def oclgrind(path, source, value):
    required = re.search(r"reqd_work_group_size\((\d+)", source)
    size = f"{required[1] if required else 64} 1 1" if "local_id(1)" not in source or required else "8 8 1"
    launch = path.with_suffix(".sim")
    launch.write_text(f"{path}\nk\n{size}\n{size}\n<size=2048 int range=0:1:511>\n<size=4 int> {value}\n")
    return output("oclgrind-kernel", "--data-races", "--build-options", "-cl-opt-disable", str(launch))


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.cl"
        for rule, cases, message in TABLES:
            counts = Counter()
            for name, case in cases.items():
                source = program(case)
                path.write_text(source)
                label = "faulty" if expected(source) else "clean"
                tidy = output("clang-tidy-22", "--checks=-*,altera-*", str(path), "--", "-cl-std=CL1.2")
                verdicts = {
                    "cases": True,
                    "clfixer": bool(clfixer.check(source, select=[rule]).findings),
                    "oclgrind": any(re.search(message, oclgrind(path, source, n)) for n in HOST_VALUES),
                    "altera": "[altera-id-dependent-backward-branch]" in tidy,
                }
                counts.update((label, tool) for tool, flags in verdicts.items() if flags)
                if verdicts["oclgrind"] != verdicts["clfixer"]:
                    print(f"  Oclgrind disagrees on the {label} case `{name}`")
            for label in ("faulty", "clean"):
                print(rule, label, {tool: counts[label, tool] for tool in verdicts})


if __name__ == "__main__":
    main()
