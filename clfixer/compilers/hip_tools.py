"""Finds the compilers for HIP and CUDA that are installed."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers.process import run

HOW_TO_INSTALL = {
    "hiprtc": "hiprtc (ROCm, Debian's libamdhip64-dev or conda-forge's hip-runtime-amd)",
    "nvrtc": "NVRTC (pip install nvidia-cuda-nvrtc-cu12)",
    "clang": "clang",
}


class Tool(NamedTuple):
    name: str
    path: str
    version: tuple[int, ...]

    @property
    def title(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}".strip()


def find_tool(name: str) -> Tool | None:
    if name == "clang":
        path = next(filter(None, map(shutil.which, ("clang-22", "amdclang", "clang"))), None)
        version = re.search(r"clang version ([\d.]+)", run([path, "--version"]).output) if path else None
        return Tool(name, path, _numbers(version[1])) if path and version else None
    path = next(_libraries(name), None)
    return Tool(name, path, _numbers(os.path.realpath(path).partition(".so.")[2])) if path else None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _libraries(name: str) -> Iterator[str]:
    variable, usual = ("ROCM_PATH", "/opt/rocm") if name == "hiprtc" else ("CUDA_HOME", "/usr/local/cuda")
    wheels = find_spec("nvidia")
    folders = (wheels.submodule_search_locations or ()) if wheels else ()
    roots = [os.environ.get(variable), os.environ.get("CONDA_PREFIX"), sys.prefix]
    roots += [*(str(wheel) for folder in folders for wheel in sorted(Path(folder).iterdir())), usual]
    for root in filter(None, roots):
        yield from sorted(map(str, Path(root).glob(f"lib*/lib{name}.so*")))
    # Up to ROCm 5, hiprtc is part of the runtime.
    yield from filter(None, map(find_library, (name, "amdhip64") if name == "hiprtc" else (name,)))
