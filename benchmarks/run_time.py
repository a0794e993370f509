"""What the hook's first form costs at run time, on one Vulkan device. See docs/run-time.md.

python benchmarks/run_time.py                       one small kernel for each pass
python benchmarks/run_time.py RECORDED              the largest launch of each recorded kernel
python benchmarks/run_time.py RECORDED --save FILE  only compile, for a machine that lacks clspv
python benchmarks/run_time.py --load FILE --device NVIDIA
"""

import argparse
import lzma
import os
import pickle
import statistics
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from clfixer.compilers.clspv import find_clspv
from clfixer.core.options import BuildOptions
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.frontend.program import Program
from clfixer.lowering import NARROW_SIZES, PADDED_BUFFERS
from clfixer.project.discovery import Search
from clfixer.project.inputs import read_program
from clfixer.replay.child import Child
from clfixer.replay.dispatch import Dispatch, plan, with_group_size
from clfixer.replay.launch import Buffer, CannotRun, Launch
from clfixer.replay.recording import read_recording, recordings_of
from clfixer.replay.reflection import reflect
from clfixer.targets import load_target

DESKTOP, PI = "clvk", "clvk-v3d"
TOLERATED = 1.3
ITEMS = 1 << 20
FEWEST_BYTES = 1 << 18
"""A launch on less data would time the driver."""
PASSES = Path(__file__).parent / "passes"
"""Each kernel there is `run(in, out, n)`, and uses at most 16 bytes of a buffer for each work-item."""

Workload = tuple[Program, list[Launch]]
Builds = tuple[str, list[Dispatch | None]]
"""A launch's name; then the hook's form, the same source at -O2 and the original at -O2, if they build."""


def pass_kernels() -> Iterator[Workload]:
    data = np.resize(np.random.default_rng(0).random(8191, np.float32), 4 * ITEMS).tobytes()
    arguments = Buffer(0, 0, len(data)), Buffer(1, 0, len(data)), np.int32(16).tobytes()
    for path in sorted(PASSES.glob("*.cl")):
        launch = Launch("run", arguments, (data, bytes(len(data))), (ITEMS,), (256,))
        yield read_program(str(path), BuildOptions()), [launch]


def recorded(paths: list[str]) -> Iterator[Workload]:
    for path in Search().sources(paths):
        launches = [each for each in map(read_recording, recordings_of(path)) if isinstance(each, Launch)]
        launches = [each for each in launches if sum(map(len, each.memories)) >= FEWEST_BYTES]
        launches.sort(key=lambda launch: np.prod(launch.global_size))
        if launches:
            yield read_program(path, BuildOptions()), list({each.kernel: each for each in launches}.values())


def build(workloads: Iterable[Workload]) -> Iterator[Builds]:
    # Late, so that --load needs no libclang.
    from clfixer.driver.forms import forms

    desktop, pi = (find_clspv(load_target(name)) for name in (DESKTOP, PI))
    settings = Settings.create(PI)._replace(guarantees=(PADDED_BUFFERS, SAME_OPTIONS, NARROW_SIZES))
    for program, launches in workloads:
        path = Path(program.path)
        form = next(forms(program, settings)).program
        optimised = form._replace(options=form.options.at_level("2"))
        compiled = pi.compile_module(form), pi.compile_module(optimised), desktop.compile_module(program)
        modules = [reflect(module) if module else None for _, module in compiled]
        for launch in launches:
            name = f"{path.parent.name}/{path.stem} `{launch.kernel}`"
            try:
                if modules[0] is None:
                    raise CannotRun("its first form does not build")
                launch = with_group_size(launch, modules[0])
                yield name, [each and plan(launch, each) for each in modules]
            except CannotRun as reason:
                print(f"{name}: left out, since {reason}")


def measure(builds: Iterable[Builds], wanted: str | None, repeats: int) -> None:
    columns: dict[str, list[float]] = {"Over the same at -O2": [], "Over the original at -O2": []}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with closing(Child("timed_device", wanted, 300, environment)) as device:
        print(device.call("name"), f"| Kernel | µs | {' | '.join(columns)} |", "| --- " * 4 + "|", sep="\n")
        for name, dispatches in builds:
            try:
                first, *others = device.call("best_times", dispatches, repeats)
            except CannotRun as reason:
                print(f"{name}: left out: {reason}")
                continue
            for ratios, other in zip(columns.values(), others, strict=True):
                ratios += [first / other] if other else []
            cells = " | ".join(f"{first / other:.2f}" if other else "no build" for other in others)
            print(f"| {name} | {first * 1e6:.0f} | {cells} |", flush=True)
    for title, ratios in columns.items():
        if ratios:
            within = f"{sum(ratio <= TOLERATED for ratio in ratios)} of {len(ratios)} within {TOLERATED}x"
            print(f"{title}: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}, {within}")


def load(path: str) -> Iterator[Builds]:
    with lzma.open(path) as file:
        while file.peek(1):
            yield pickle.load(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="RECORDED")
    parser.add_argument("--device", help="default: lavapipe")
    parser.add_argument("--repeats", type=int, default=5, help="the best counts (default: 5)")
    parser.add_argument("--save", metavar="FILE")
    parser.add_argument("--load", metavar="FILE", help="a pickle: load only your own")
    arguments = parser.parse_args()
    workloads = recorded(arguments.paths) if arguments.paths else pass_kernels()
    builds = load(arguments.load) if arguments.load else build(workloads)
    if arguments.save:
        with lzma.open(arguments.save, "wb", preset=0) as file:
            for each in builds:
                pickle.dump(each, file)
    else:
        measure(builds, arguments.device, arguments.repeats)


if __name__ == "__main__":
    main()
