"""What the hook costs: for a cached build, for an uncached one beside clspv, and for a launch.

Builds are timed inside a C program with the driver's compiler switched off, so that what is left is the hook.
Needs `clspv` on PATH, libclfft-dev and an OpenCL device. Exits with 1 if a budget is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))

from harvest_clfft import Plan, harvest
from harvesting import DRIVERS, compile_c

from clfixer.compilers.clvk_options import clspv_options
from clfixer.core.options import BuildOptions
from clfixer.targets import load_target

TARGET = "clvk-v3d"
PLANS = [Plan((size,)) for size in (64, 100, 1000, 1024, 2197, 3125, 8000, 44100)]
HOOK = [sys.executable, "-m", "clfixer", "run", "--target", TARGET, "--ignore", "compile-failed"]

CACHED_BUDGET_MS = 2
UNCACHED_BUDGET = 0.5
"""As a share of clspv's time."""


def timings(command: Sequence[str | Path], **env: str) -> list[list[float]]:
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True)
    if "original source" in done.stderr:
        sys.exit(done.stderr)
    return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]


def best_milliseconds(command: Sequence[str | Path]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times) * 1000


def measure_builds(host: Path, folder: Path) -> bool:
    kernels = list({path.read_bytes(): path for path in harvest(PLANS, folder / "kernels")}.values())
    skipper = str(compile_c(DRIVERS / "skip_compiling.c", folder, "-shared", "-fPIC"))
    plain = timings([host, "build", "50", *kernels], LD_PRELOAD=skipper)
    cached = timings([*HOOK, "--", host, "build", "50", *kernels], LD_PRELOAD=skipper)
    uncached = timings([*HOOK, "--no-cache", "--", host, "build", "3", *kernels], LD_PRELOAD=skipper)
    clspv = ["clspv", *clspv_options(load_target(TARGET), BuildOptions()), "-o", str(folder / "out.spv")]
    start_up = best_milliseconds(["clspv", "--version"])

    print(f"{'kernel':<52}{'KB':>5}{'cached ms':>11}{'uncached ms':>13}{'clspv ms':>10}{'share':>7}")
    costs, shares = [], []
    for kernel, without, hit, miss in zip(kernels, plain, cached, uncached, strict=True):
        compile_time = best_milliseconds([*clspv, kernel]) - start_up
        fix_time = (min(miss) - min(without)) / 1000
        costs.append((median(hit) - median(without)) / 1000)
        shares.append(fix_time / compile_time)
        print(
            f"{kernel.stem[:-11]:<52}{kernel.stat().st_size / 1000:>5.0f}{costs[-1]:>11.2f}"
            f"{fix_time:>13.0f}{compile_time:>10.0f}{shares[-1]:>7.0%}"
        )
    print(f"cached:   median {median(costs):.2f} ms, worst {max(costs):.2f} ms; budget {CACHED_BUDGET_MS} ms")
    print(f"uncached: median {median(shares):.0%}, worst {max(shares):.0%}; budget {UNCACHED_BUDGET:.0%}")
    return max(costs) < CACHED_BUDGET_MS and max(shares) < UNCACHED_BUDGET


def measure_launches(host: Path) -> None:
    command: list[str | Path] = [host, "launch", "20"]
    rounds = [(min(timings(command)[0]), min(timings([*HOOK, "--", *command])[0])) for _ in range(7)]
    for name, times in zip(("plain", "hooked"), zip(*rounds, strict=True), strict=True):
        print(
            f"launch, {name}: {min(times):.2f} to {max(times):.2f} us (the best of each of {len(times)} runs)"
        )


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        host = compile_c(Path(__file__).with_name("hook_host.c"), Path(scratch), "-O2")
        within_budget = measure_builds(host, Path(scratch))
        measure_launches(host)
    return 0 if within_budget else 1


if __name__ == "__main__":
    sys.exit(main())
