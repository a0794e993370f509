"""Programs that open an OpenCL library themselves are reached without a layer."""

import subprocess
import sys

import pytest
from command import PI
from hooked import KERNEL, dumped, host, in_scratch_folder, remarks, run  # noqa: F401


@pytest.mark.parametrize("door", [[], ["-u", "OPENCL_LAYERS"]], ids=["with the layer", "alone"])
def test_a_library_that_is_opened_is_reached_once(door):
    command = host("opener", "-Wl,--as-needed"), "libOpenCL.so.1"
    assert subprocess.run(command, input=KERNEL.encode(), capture_output=True).returncode == 1
    done = run("env", *door, *command, stdin=KERNEL.encode(), options=[*PI, "--dump", "dump"])
    assert (done.returncode, remarks(done.stderr), list(dumped().values())) == (0, [], [True])


def test_other_look_ups_are_answered_as_before():
    done = run(host("opener", "-Wl,--as-needed"))
    assert done.returncode == 0, done.stderr
    assert b"libclfixer" in done.stdout


def test_the_hook_reaches_a_module_that_is_imported_later():
    script = """import clfixer, os
clfixer.hook(target="clvk-v3d", dump="dump")
del os.environ["OPENCL_LAYERS"]
os.environ["OPENCV_OPENCL_DEVICE"] = "::"
import cv2, numpy
assert cv2.flip(cv2.UMat(numpy.eye(8, dtype="f")), 0).get()[0, 7] == 1"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert list(dumped().values()) == [True]
