"""Times `clfixer check` beside clang-tidy on the same kernels: one process each, no cache."""

import argparse
import compileall
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import clfixer

TIDY = ["clang-tidy-22", "-checks=-*,clang-diagnostic-*,altera-*,bugprone-*,portability-*"]
CLFIXER = [sys.executable, "-m", "clfixer"]
THROUGH_PYTHON = """
import pathlib, sys, clfixer
for path in map(pathlib.Path, sys.argv[1:]):
    options = path.with_suffix(".options")
    clfixer.check(path.read_bytes(), path=path, options=options.read_text() if options.exists() else "")
"""


class Cost(NamedTuple):
    seconds: float
    """Processor time, children included: it varies less than the clock when the machine is shared."""
    megabytes: float


def measure(command: list[str], statuses: tuple[int, ...] = (0, 1)) -> Cost:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        raise SystemExit(f"{command[0]} ended with status {child.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def tidy_command(kernels: list[Path], folder: Path) -> list[str]:
    """With a compilation database, so that one process can give each kernel its own options."""
    entries = []
    for kernel in kernels:
        options = kernel.with_suffix(".options")
        words = shlex.split(options.read_text()) if options.exists() else []
        arguments = ["clang", "-x", "cl", "-cl-std=CL1.2", "--target=spir", *words, str(kernel)]
        entries.append({"directory": os.getcwd(), "file": str(kernel), "arguments": arguments})
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return [*TIDY, "-p", str(folder), *map(str, kernels)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="kernels, or folders of them")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth kernel")
    parser.add_argument("--repeat", type=int, default=3, help="the least time of so many runs counts")
    arguments = parser.parse_args()
    found = [each for path in arguments.paths for each in (sorted(path.rglob("*.cl")) or [path])]
    kernels = found[:: arguments.every]
    compileall.compile_dir(Path(clfixer.__file__).parent, quiet=1)
    common = ["--jobs", "1", "--no-cache", *map(str, kernels)]
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "clang-tidy": tidy_command(kernels, Path(folder)),
            "check": [*CLFIXER, "check", *common],
            "clfixer.check": [sys.executable, "-c", THROUGH_PYTHON, *map(str, kernels)],
            "check --target clvk-v3d": [*CLFIXER, "check", "--target", "clvk-v3d", *common],
            "fix --target clvk-v3d --diff": [*CLFIXER, "fix", "--target", "clvk-v3d", "--diff", *common],
        }
        # Taking turns spreads any disturbance over all of them.
        rounds = [{name: measure(each) for name, each in commands.items()} for _ in range(arguments.repeat)]
    best = {name: min(costs[name] for costs in rounds) for name in commands}
    print(f"{len(kernels)} kernels, {sum(each.stat().st_size for each in kernels) / 1e6:.1f} MB")
    for name, cost in best.items():
        speed = best["clang-tidy"].seconds / cost.seconds
        print(f"{name:30} {cost.seconds:7.2f} s {cost.megabytes:5.0f} MB {speed:5.1f}x")


if __name__ == "__main__":
    main()
