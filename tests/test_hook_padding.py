"""Under `clfixer run`, buffers are padded to whole words, so that lowering needs no --unsafe."""

import sys

import pytest
from command import PI
from hooked import PROGRAMS, in_scratch_folder, remarks, run  # noqa: F401


def scene(name, options):
    done = run(sys.executable, PROGRAMS / "launches.py", name, options=options)
    assert (done.returncode, remarks(done.stderr)) == (0, [])
    return done.stdout.decode().splitlines()


@pytest.mark.parametrize(("options", "state"), [(PI, "padded"), ([], "exact")])
def test_buffers_are_padded_only_where_it_is_needed_and_keep_their_size(options, state):
    assert scene("sizes", options) == [f"7 {state}"] * 3


def test_a_sub_buffer_cannot_reach_into_the_padding():
    assert scene("beyond_the_parent", PI) == scene("beyond_the_parent", []) == ["-30"]
