"""Harvests the programs that pyopencl, OpenCV, pyFAI, CLBlast, VkFFT and ViennaCL build for a target."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harvesting import DEFAULT_TARGET, DRIVERS, collect, command_line, compile_c

ALL_OPERATIONS = {
    "pyopencl": "",
    "pyopencl_slices": "",
    "opencv": "",
    "opencv_regions": "",
    "pyfai": "",
    "viennacl": "",
    "clblast": "axpy scal copy swap dot nrm2 asum gemv symv ger gemm syrk omatcopy 300 gemm",
    "vkfft": "8 100 243 1000 1001 4096 8000 44100 17 64x48 100x60 16x16x16",
}
"""Each driver's arguments. The Python ones do everything when given none."""

_C_LIBRARIES = {
    "clblast": ("clblast.c", "-lclblast"),
    "vkfft": ("vkfft.c", "-lm"),
    "viennacl": ("viennacl.cpp", "-w", "-lstdc++", "-lm"),
}


def build_driver(library: str, folder: Path) -> list[str]:
    """The command, less its operations, that uses `library` and writes the results to stdout."""
    if library in _C_LIBRARIES:
        source, *flags = _C_LIBRARIES[library]
        return [str(compile_c(DRIVERS / source, folder, *flags))]
    return [sys.executable, str(DRIVERS / f"use_{library}.py")]


def harvest(
    library: str, folder: str | Path, target: str = DEFAULT_TARGET, operations: Sequence[str] = ()
) -> list[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [*build_driver(library, Path(scratch)), *(operations or ALL_OPERATIONS[library].split())]
        return collect(command, Path(folder), target)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--library", action="append", choices=ALL_OPERATIONS, help="repeatable; default: all")
    arguments = parser.parse_args()
    for library in arguments.library or ALL_OPERATIONS:
        folder = arguments.into / library.partition("_")[0]
        programs = harvest(library, folder, arguments.target)
        print(f"{folder}: {len(programs)} programs for {arguments.target}")
