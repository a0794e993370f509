"""What the hook costs: on a first start, on a second start, and for a launch.

Starts are those of corpus/drivers/use_opencv.py, and need clvk as the first OpenCL platform. Launches are
measured on any. Exits with 1 if a budget is missed, and with 2 if a program fails.
"""

import argparse
import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple, NoReturn

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))

from harvesting import DRIVERS, compile_c

RUN = [str(Path(sys.executable).with_name("clfixer")), "run"]
OPENCV = [sys.executable, str(DRIVERS / "use_opencv.py")]
SECOND_START_BUDGET = 1.2
"""As a multiple of the time with OpenCV's own cache."""

_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of the program and all that it starts, the hook's server and workers too."""

    def less(self, other: "Cost") -> "Cost":
        return Cost(self.wall - other.wall, self.cpu - other.cpu)


def give_up(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


def output_of(command: Sequence[str], **env: str) -> bytes:
    done = subprocess.run(command, env=os.environ | env, capture_output=True)
    if done.returncode:
        give_up(done.stderr.decode(errors="replace"))
    return done.stdout


def cost_of(command: Sequence[str], **env: str) -> Cost:
    def cpu_so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, start = cpu_so_far(), time.perf_counter()
    output_of(command, **env)
    wall = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall, cpu_so_far() - cpu)


def middle(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def show(label: str, cost: Cost, unit: str = "s") -> None:
    print(f"{label:<44}{cost.wall:>8.2f} {unit} wall{cost.cpu:>8.2f} {unit} CPU")


def measure_starts(scratch: Path, rounds: int) -> bool:
    hooked, cache = [*RUN, "--", *OPENCV], scratch / "clfixer"
    cost_of([*RUN, "--", "true"])  # The shim is compiled once for each install.
    shutil.copytree(cache, scratch / "empty")

    # OpenCV's cache gets the fixed kernels, and the Vulkan driver's own cache is filled.
    own = {"OPENCV_OPENCL_CACHE_ENABLE": "1", "OPENCV_OPENCL_CACHE_DIR": str(scratch)}
    cost_of(hooked, **own)
    if not any(scratch.glob("*CLVK*/*.bin")):
        give_up("OpenCV did not run on clvk, which the starts need; --launches measures the rest")
    first, compiling = [], []
    for _ in range(rounds):
        shutil.rmtree(cache)
        shutil.copytree(scratch / "empty", cache)
        first.append(cost_of(hooked))
        # With any other variable of clvk's, the fixes are still cached and the binaries are not.
        compiling.append(cost_of(hooked, CLVK_BENCHMARK="1"))
    pairs = [(cost_of(OPENCV, **own), cost_of(hooked)) for _ in range(rounds * 5)]
    plain, second = map(middle, zip(*pairs, strict=True))

    in_clspv = middle(compiling).less(second)
    in_clfixer = middle(first).less(in_clspv).less(plain)
    ratio = Cost(second.wall / plain.wall, second.cpu / plain.cpu)
    show("first start", middle(first))
    show("  in clspv", in_clspv)
    show("  in clfixer; budget: less than in clspv", in_clfixer)
    show("with OpenCV's own cache, and no hook", plain)
    show("second start", second)
    show(f"  as a multiple; budget: {SECOND_START_BUDGET} of wall time", ratio, "x")
    return in_clfixer.wall < in_clspv.wall and ratio.wall <= SECOND_START_BUDGET


def measure_launches(scratch: Path) -> None:
    plain = [str(compile_c(Path(__file__).with_name("hook_host.c"), scratch, "-O2")), "20"]
    commands = plain, [*RUN, "--target", "clvk-v3d", "--ignore", "compile-failed", "--", *plain]
    rounds = [[min(map(float, output_of(each).split())) for each in commands] for _ in range(7)]
    for name, times in zip(("plain", "hooked"), zip(*rounds, strict=True), strict=True):
        print(f"launch, {name}: {min(times):.2f} to {max(times):.2f} us, the best batch of each of 7 runs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", action="store_true", help="measure launches in place of starts")
    parser.add_argument("--rounds", type=int, default=3, help="first starts, and a fifth of the second ones")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    # The server detaches itself. This makes it our child, so that its CPU time is counted.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        if arguments.launches:
            measure_launches(Path(scratch))
            return 0
        return 0 if measure_starts(Path(scratch), arguments.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
