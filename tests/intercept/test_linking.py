"""Units for `clLinkProgram` are lowered together."""

import subprocess
import sys
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, in_scratch_folder, remarks, run  # noqa: F401

LINKER = sys.executable, PROGRAMS / "linker.py"


def plain(scene):
    return subprocess.run([*LINKER, scene], capture_output=True)


@pytest.mark.parametrize("scene", ["objects", "library", "apart"])
def test_a_linked_program_is_lowered_whole_and_computes_the_same(scene):
    done = run(*LINKER, scene, options=[*PI, "--dump", "dump", "--record", "saved"])
    assert (done.returncode, remarks(done.stderr)) == (0, [])
    assert done.stdout == plain(scene).stdout
    (joined,) = (path for path in Path("dump").glob("*.cl") if b"Joined by clfixer" in path.read_bytes())
    assert clfixer("verify", *PI, f"dump/fixed/{joined.name}").returncode == 0
    (recorded,) = Path("saved").glob("*.options")
    assert "-cl-fast-relaxed-math" in recorded.read_text()
    assert clfixer("verify", *PI, "--replay", "saved").returncode == 0


def test_a_unit_from_a_binary_is_linked_by_the_driver_and_not_in_silence():
    done = run(*LINKER, "binary")
    assert (done.returncode, done.stdout) == (0, plain("objects").stdout)
    assert any("are not lowered" in each for each in remarks(done.stderr))


def test_a_function_that_no_unit_defines_still_fails_the_link():
    done = run(*LINKER, "undefined")
    assert done.returncode == plain("undefined").returncode == 1
    assert any("which no unit defines" in each for each in remarks(done.stderr))
