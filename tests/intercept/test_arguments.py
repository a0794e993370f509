"""A program sees its own kernels, whatever lowering did to their arguments, and can pass null buffers."""

import subprocess
import sys
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, dumped, in_scratch_folder, remarks, run  # noqa: F401

COMMAND = sys.executable, PROGRAMS / "arguments.py"


def native(*scenes):
    return subprocess.run([*COMMAND, *scenes], capture_output=True, check=True, text=True).stdout.splitlines()


def hooked(*scenes, target=PI):
    done = run(*COMMAND, *scenes, options=[*target, "--ignore", "compile-failed", "--dump", "dump"])
    assert (done.returncode, remarks(done.stderr)) == (0, []), done.stderr.decode()
    assert all(dumped().values())
    return done.stdout.decode().splitlines()


def test_queries_errors_and_clones_are_as_without_the_hook():
    scenes = "queries", "errors", "clones"
    wanted = native(*scenes)
    assert "a wide 4510 4515 0" in wanted
    # The second time, the driver's binaries come from the cache.
    assert hooked(*scenes) == hooked(*scenes) == wanted


def test_an_image_argument_gets_the_errors_of_the_specification():
    assert hooked("unchecked_errors") == ["INVALID_MEM_OBJECT", "INVALID_MEM_OBJECT", "INVALID_ARG_VALUE"]


@pytest.mark.parametrize("target", ["clvk-v3d", "clvk-v3d-pi5"])
def test_null_buffers(target):
    assert hooked("null", target=["--target", target]) == native("null")
    [fixed] = Path("dump/fixed").glob("*.cl")
    assert "has_copied" in fixed.read_text() and "has_untested" not in fixed.read_text()


def test_a_byte_is_padded_if_the_added_arguments_push_it_out_of_the_push_constants():
    assert hooked("crowded") == ["shapes flags"]
    [fixed] = Path("dump/fixed").glob("*.cl")
    assert fixed.read_text().count("uint x,") == 2
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


def test_a_binary_works_in_a_later_run_and_is_refused_once_its_mapping_is_lost():
    assert hooked("save") == []
    assert hooked("load") == native("null")
    done = run(*COMMAND, "load", options=[*PI, "--no-cache"])
    assert done.stdout == b"INVALID_BINARY\n" and "so they are refused" in remarks(done.stderr)[0]
