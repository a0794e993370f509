"""The hook on hiprtc and NVRTC."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harvest_vkfft_hip import harvest

import clfixer
from clfixer.compilers.hip_tools import find_tool

SOURCE = """#include "gain.h"
template <class T> __global__ void k(const float *in, T *out) { float *p = in + SHIFT; *out = *p * GAIN; }"""
LIBRARIES = {"hiprtc": ("Code", "gfx1013", ".hip"), "nvrtc": ("PTX", "compute_75", ".cu")}


@pytest.fixture(scope="module", params=LIBRARIES)
def program(request, tmp_path_factory):
    """The command, less the source, and the suffix of its dumps."""
    result, architecture, suffix = LIBRARIES[request.param]
    library, output = find_tool(request.param).path, tmp_path_factory.mktemp("rtc") / "program"
    source = Path(__file__).with_name("programs") / "rtc.c"
    link = [library, f"-Wl,-rpath,{os.path.dirname(library)}"] if "/" in library else [f"-l:{library}"]
    defines = [f"-DPREFIX={request.param}", f"-DRESULT={result}"]
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", *defines, source, "-o", output, *link], check=True)
    return lambda text: [output, text, f"--gpu-architecture={architecture}", "-DSHIFT=1"], suffix


def hooked(command, *options):
    return subprocess.run(
        [sys.executable, "-m", "clfixer", "run", *options, "--", *command], capture_output=True
    )


def test_a_program_that_does_not_build_is_fixed_and_dumped(program, tmp_path):
    command, suffix = program
    assert subprocess.run(command(SOURCE), capture_output=True).returncode == 1
    done = hooked(command(SOURCE), "--dump", tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"_Z1kIf")
    (dumped,) = tmp_path.glob(f"k-*{suffix}")
    assert dumped.read_text() == SOURCE
    assert "const float *p" in (tmp_path / "fixed" / dumped.name).read_text()
    again = subprocess.run(
        [sys.executable, "-m", "clfixer", "check", tmp_path / "fixed"], capture_output=True
    )
    assert again.returncode == 0, again.stdout


def test_what_cannot_be_fixed_is_explained(program):
    done = hooked(program[0](SOURCE.replace("*out = *p", "*p = *out")))
    assert done.returncode == 1
    assert b"[dropped-const]" in done.stderr


@pytest.mark.parametrize("door", ["run", "hook"])
@pytest.mark.parametrize("prefix", LIBRARIES)
def test_a_build_through_ctypes_is_fixed(prefix, door):
    script = f"""import ctypes as c
rtc, program = c.CDLL({find_tool(prefix).path!r}), c.c_void_p()
source = b"__global__ void k(const float *in, float *out) {{ float *p = in; *out = *p; }}"
assert not rtc.{prefix}CreateProgram(c.byref(program), source, b"k.cpp", 0, None, None)
option = c.c_char_p(b"--gpu-architecture={LIBRARIES[prefix][1]}")
assert not rtc.{prefix}CompileProgram(program, 1, c.byref(option))"""
    if door == "run":
        assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 1
        done = hooked([sys.executable, "-c", script])
    else:
        script = f"import clfixer; clfixer.hook()\n{script}"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_vkffts_kernels_are_clean_and_compile(tmp_path):
    kernels = harvest(tmp_path, ["100", "d64x48"])
    assert len(kernels) == 3
    for kernel in kernels:
        result = clfixer.fix(kernel.read_bytes(), path=kernel, target=["gfx900", "bc250"], verify=True)
        assert (result.findings, result.changed, len(result.compilations)) == ((), False, 2)
