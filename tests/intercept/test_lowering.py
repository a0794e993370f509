"""Lowering under `clfixer run`: it pads buffers, so needs no --unsafe, and repairs from the compiler."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, build, dumped, host, in_scratch_folder, remarks, run  # noqa: F401


def scene(name, options):
    done = run(sys.executable, PROGRAMS / "launches.py", name, options=options)
    assert done.returncode == 0
    assert all("saw no program built" in each for each in remarks(done.stderr))
    return done.stdout.decode().splitlines()


@pytest.mark.parametrize("without", ["OPENCL_LAYERS", "LD_PRELOAD"])
def test_a_program_cannot_tell_that_its_buffers_are_padded(without):
    plain = subprocess.run([host("odd_buffers")], capture_output=True, check=True).stdout.decode()
    done = run("env", "-u", without, host("odd_buffers"), options=[*PI, "--dump", "dump"])
    assert (done.returncode, remarks(done.stderr), list(dumped().values())) == (0, [], [True])
    assert done.stdout.decode() == plain
    outcomes = set(re.findall(r"(\d+) past: (.*)", plain))
    assert outcomes == {("0", "0"), *((past, "-30") for past in "1234")}


@pytest.mark.parametrize(("options", "size"), [(PI, "8"), ([], "7")])
def test_buffers_are_padded_only_where_it_is_needed(options, size):
    assert scene("sizes", options) == [f"7 {size}"] * 3


def test_small_arguments_beyond_the_push_constants_are_padded():
    assert scene("small_arguments", [*PI, "--dump", "dump"]) == ["-186"]
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


def test_byte_kernels_are_lowered_without_unsafe():
    assert scene("invert", [*PI, "--dump", "dump"]) == scene("invert", [])
    assert list(dumped().values()) == [True]
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


def test_a_fault_that_only_the_compiler_shows_is_repaired():
    source = "kernel void k(global uchar4 *in, global uchar4 *out) { *out = (*in).wzyx; }"
    Path("k.cl").write_text(source)
    assert clfixer("verify", *PI, "k.cl").returncode == 1
    _, stderr = build("k.cl", options=[*PI, "--select", "compile-failed", "--dump", "dump"])
    assert remarks(stderr) == []
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


def test_a_fault_that_nothing_cures_does_not_pass_in_silence():
    Path("k.cl").write_text("kernel void k(global double *in, global double *out) { *out = *in; }")
    _, stderr = build("k.cl", options=[*PI, "--select", "compile-failed"])
    (remark,) = remarks(stderr)
    assert "error, not fixed" in remark
