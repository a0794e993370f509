"""What lowering costs at run time: each original, built for a desktop GPU, against its form for a Pi,
on one Vulkan device that can run both.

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

import clfixer
from clfixer.compilers.clspv import find_clspv
from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.project.discovery import Search
from clfixer.project.inputs import read_program
from clfixer.replay.child import Child
from clfixer.replay.dispatch import Dispatch, plan, with_group_size
from clfixer.replay.launch import Buffer, CannotRun, Launch
from clfixer.replay.recording import read_recording, recordings_of
from clfixer.replay.reflection import reflect
from clfixer.targets import load_target

ORIGINAL, LOWERED = "clvk", "clvk-v3d"
ITEMS = 1 << 20
PASSES = Path(__file__).parent / "passes"
"""Each kernel there is `run(in, out, n)`, and uses at most 16 bytes of a buffer for each work-item."""

Workload = tuple[Program, list[Launch]]
Pair = tuple[str, Dispatch, Dispatch]


def pass_kernels() -> Iterator[Workload]:
    data = np.resize(np.random.default_rng(0).random(8191, np.float32), 4 * ITEMS).tobytes()
    arguments = Buffer(0, 0, len(data)), Buffer(1, 0, len(data)), np.int32(16).tobytes()
    for path in sorted(PASSES.glob("*.cl")):
        launch = Launch("run", arguments, (data, bytes(len(data))), (ITEMS,), (256,))
        yield read_program(str(path), BuildOptions()), [launch]


def recorded(paths: list[str]) -> Iterator[Workload]:
    for path in Search().sources(paths):
        launches = [each for each in map(read_recording, recordings_of(path)) if isinstance(each, Launch)]
        launches.sort(key=lambda launch: np.prod(launch.global_size))
        yield read_program(path, BuildOptions()), list({each.kernel: each for each in launches}.values())


def compile_pairs(workloads: Iterable[Workload]) -> Iterator[Pair]:
    desktop, pi = (find_clspv(load_target(name)) for name in (ORIGINAL, LOWERED))
    for program, launches in workloads:
        name, words = Path(program.path).stem, program.options.words()
        fixed = clfixer.fix(program.source, target=LOWERED, verify=True, unsafe=True, options=words)
        builds = desktop.compile_module(program), pi.compile_module(program._replace(source=fixed.data))
        if not fixed.changed:
            print(f"{name}: left out, since it needs no fix")
        elif not all(compilation.passed for compilation, _ in builds):
            print(
                f"{name}: left out, since its {'fix' if builds[0][0].passed else 'original'} does not build"
            )
        else:
            before, after = (reflect(module) for _, module in builds)
            for launch in (with_group_size(each, before) for each in launches):
                try:
                    yield f"{name} `{launch.kernel}`", plan(launch, before), plan(launch, after)
                except CannotRun as reason:
                    print(f"{name}: left out, since {reason}")


def measure(pairs: Iterable[Pair], wanted: str | None, repeats: int) -> None:
    ratios = []
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with closing(Child("timed_device", wanted, 300, environment)) as device:
        print(
            device.call("name"), "| Kernel | Original µs | Lowered µs | Ratio |", "| --- " * 4 + "|", sep="\n"
        )
        for name, *dispatches in pairs:
            try:
                before, after = (min(device.call("time", each, repeats)) * 1e6 for each in dispatches)
            except CannotRun as reason:
                print(f"{name}: left out: {reason}")
                continue
            ratios.append(after / before)
            print(f"| {name} | {before:.0f} | {after:.0f} | {ratios[-1]:.2f} |", flush=True)
    within = sum(ratio <= 2 for ratio in ratios)
    print(f"median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")
    print(f"{within} of {len(ratios)} within 2x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="RECORDED")
    parser.add_argument("--device", help="default: lavapipe")
    parser.add_argument("--repeats", type=int, default=7, help="the best counts (default: 7)")
    parser.add_argument("--save", metavar="FILE")
    parser.add_argument("--load", metavar="FILE", help="a pickle: load only your own")
    arguments = parser.parse_args()
    if arguments.load:
        with lzma.open(arguments.load) as file:
            measure(
                (pickle.load(file) for _ in iter(lambda: file.peek(1), b"")),
                arguments.device,
                arguments.repeats,
            )
        return
    pairs = compile_pairs(recorded(arguments.paths) if arguments.paths else pass_kernels())
    if arguments.save:
        with lzma.open(arguments.save, "wb", preset=0) as file:
            for pair in pairs:
                pickle.dump(pair, file)
    else:
        measure(pairs, arguments.device, arguments.repeats)


if __name__ == "__main__":
    main()
