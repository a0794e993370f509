"""Harvests the kernels that clFFT generates for a target. Needs libclfft-dev and any OpenCL device."""

import os
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from harvesting import DEFAULT_TARGET, DRIVERS, collect, command_line, compile_c

Kind = Literal["c2c", "planar", "r2c", "c2r"]
KINDS: tuple[Kind, ...] = ("c2c", "planar", "r2c", "c2r")


class Plan(NamedTuple):
    lengths: tuple[int, ...]
    kind: Kind = "c2c"
    in_place: bool = False
    double: bool = False

    @property
    def arguments(self) -> list[str]:
        """For the driver, after `bake` or `run`."""
        place, precision = "in" if self.in_place else "out", "double" if self.double else "single"
        return [self.kind, place, precision, *map(str, self.lengths)]

    @property
    def name(self) -> str:
        return "-".join(["x".join(map(str, self.lengths)), *self.arguments[:3]])


# Not 4096: with 16 KiB of local memory, clFFT 2.12 fails an assertion on it.
_SIZES = (
    *(2, 8, 64, 256, 1024, 2048, 8192, 65536),
    *(3, 27, 243, 2187, 6561, 5, 25, 125, 625, 3125, 15625, 7, 49, 343, 2401, 11, 121, 1331, 13, 169, 2197),
    *(6, 12, 30, 60, 77, 100, 143, 210, 360, 480, 1001, 1536, 2000, 2310, 3000, 4000, 6000),
    *(10000, 30030, 48000),
)
_SHAPES_IN_EVERY_LAYOUT = (
    *((96,), (1000,), (1430,), (8000,), (16384,), (44100,)),
    *((64, 64), (100, 60), (640, 480), (77, 26), (16, 16, 16), (30, 20, 14)),
)

PLANS = [
    *(Plan((size,)) for size in _SIZES),
    *(Plan((size,), in_place=True) for size in (2048, 10000, 15625, 65536, 1 << 20, 1000000)),
    *(Plan(shape, "c2r") for shape in ((9,), (27,), (729,), (9, 60))),
    *(
        Plan(shape, kind, in_place)
        for shape in _SHAPES_IN_EVERY_LAYOUT
        for kind in KINDS
        for in_place in (False, True)
    ),
]
DOUBLE_PLANS = [
    Plan(shape, kind, in_place=kind == "planar", double=True)
    for shape in ((100,), (1024,), (8000,), (65536,), (100, 60))
    for kind in KINDS
]
DOUBLE_TARGET = "portable"
"""clvk has no double precision on any device."""


def build_driver(folder: Path) -> Path:
    return compile_c(DRIVERS / "clfft.c", folder, "-lclFFT")


def harvest(plans: Iterable[Plan], folder: str | Path, target: str = DEFAULT_TARGET) -> list[Path]:
    """Writes each plan's kernels as `folder/PLAN-KERNEL-HASH.cl`, and returns those paths."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        driver = build_driver(Path(scratch))
        skipper = compile_c(DRIVERS / "skip_compiling.c", Path(scratch), "-shared", "-fPIC")

        def bake(plan: Plan) -> list[Path]:
            command = [str(driver), "bake", *plan.arguments]
            return collect(command, Path(folder), target, f"{plan.name}-", {"LD_PRELOAD": str(skipper)})

        return [path for paths in pool.map(bake, plans) for path in paths]


if __name__ == "__main__":
    arguments = command_line(__doc__).parse_args()
    for name, plans, target in (
        ("clfft", PLANS, arguments.target),
        ("clfft-double", DOUBLE_PLANS, DOUBLE_TARGET),
    ):
        kernels = harvest(plans, arguments.into / name, target)
        print(f"{arguments.into / name}: {len(kernels)} kernels of {len(plans)} plans for {target}")
