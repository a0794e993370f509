"""Lowering under `clfixer run`: it pads buffers, so needs no --unsafe, and repairs from the compiler."""

import sys
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, build, dumped, in_scratch_folder, remarks, run  # noqa: F401


def scene(name, options):
    done = run(sys.executable, PROGRAMS / "launches.py", name, options=options)
    assert done.returncode == 0
    assert all("saw no program built" in each for each in remarks(done.stderr))
    return done.stdout.decode().splitlines()


@pytest.mark.parametrize(("options", "state"), [(PI, "padded"), ([], "exact")])
def test_buffers_are_padded_only_where_it_is_needed_and_keep_their_size(options, state):
    assert scene("sizes", options) == [f"7 {state}"] * 3


def test_a_sub_buffer_cannot_reach_into_the_padding():
    assert scene("beyond_the_parent", PI) == scene("beyond_the_parent", []) == ["-30"]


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
