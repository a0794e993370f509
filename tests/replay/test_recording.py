"""`clfixer run --record` and `clfixer verify --replay`."""

import json
import stat
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from command import PI, clfixer
from hooked import PROGRAMS, in_scratch_folder, remarks, run  # noqa: F401

from clfixer.core.errors import ClfixerError
from clfixer.frontend.program import Program
from clfixer.replay.arrays import launch_of
from clfixer.replay.launch import Buffer, Launch, Local
from clfixer.replay.recording import Omission, read_recording, write_recording


def record(scene):
    options = [*PI, "--ignore", "compile-failed", "--record", "saved"]
    done = run(sys.executable, PROGRAMS / "launches.py", scene, options=options)
    assert (done.returncode, remarks(done.stderr)) == (0, [])
    return done.stdout.decode(), [read_recording(path) for path in Path("saved").glob("*.launches/*")]


def save(source, *entries):
    for entry in entries:
        write_recording("saved", Program(source.encode(), "k.cl"), entry)


def test_a_launch_is_recorded_whole_and_replays():
    printed, (launch,) = record("views")
    assert printed.startswith("[266, 266, 267, ")
    assert launch.arguments == (Buffer(0, 0, 1024), Buffer(0, 512, 1024), b"\7\0\0\0", Local(20))
    assert launch.memories == (np.arange(256, 640, dtype=np.uint32).tobytes(),)
    assert launch[3:] == ((15,), (5,), (3,))
    assert "-DUNUSED=1" in next(Path("saved").glob("*.options")).read_text()
    assert not any(
        stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [Path("saved"), *Path("saved").rglob("*")]
    )

    done = clfixer("verify", "--replay", *PI, "saved")
    assert done.returncode == 0
    assert (
        "1 matched, 0 differed, 0 could not be compared. 1 of the matches are in 1 rewritten"
        in done.stdout.decode()
    )
    assert "Originals ran on Portable Computing Language" in done.stdout.decode()
    assert "Fixed programs ran on llvmpipe" in done.stdout.decode()


def test_the_first_launches_of_a_kernel_are_kept_even_if_the_host_may_not_read():
    _, launches = record("loop")
    assert sorted(launch.memories[0][0] for launch in launches) == list(range(8))


def test_a_launch_that_is_too_large_is_noted_and_proves_nothing():
    assert record("large")[1] == [Omission("one", "its buffers exceed 64 MiB")]
    done = clfixer("verify", "--replay", *PI, "saved")
    assert done.returncode == 2
    assert "[not-replayed]" in done.stdout.decode()
    assert "nothing is proved" in done.stderr.decode()


def test_a_launch_that_waits_for_the_program_does_not_hang_it():
    printed, (omission,) = record("gated")
    assert printed == "1\n"
    assert "still waited" in omission.reason


def test_what_version_0_1_recorded_still_replays():
    stored = Path(__file__).parent / "stored/0.1"
    assert set(map(read_recording, stored.glob("add.launches/*"))) == {
        Launch("add", (Buffer(0, 0, 12), b"\7\0\0\0", Local(4)), (bytes(range(12)),), (8,), (4,), (2,)),
        Omission("add", "its buffers exceed 64 MiB"),
    }
    done = clfixer("verify", "--replay", *PI, stored)
    assert done.returncode == 0 and b"1 matched, 0 differed, 1 could not be compared" in done.stdout


def test_a_difference_is_an_error_at_the_kernel():
    source = "#ifndef VULKAN\n#define VULKAN 0\n#endif\nkernel void k(global int *out) { *out *= VULKAN; }\n"
    save(source, *(launch_of("k", [np.array([value], np.int32)], 1) for value in (0, 1)))
    done = clfixer("verify", "--replay", *PI, "--format", "json", "saved")
    (finding,) = json.loads(done.stdout)
    assert (done.returncode, finding["rule"], finding["line"]) == (1, "results-differ", 4)
    assert "in 1 of 2 launches of `k`" in finding["message"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": 3}, "it has version 3"),
        ({"arguments": [{"memory": 0, "offset": 4, "size": 4}]}, "outside its memory"),
        ({"local_size": [0]}, "whole numbers"),
        ({"global_offset": [0, 0]}, "do not agree"),
        ({"memories": 2}, "it lacks"),
    ],
)
def test_a_damaged_launch_is_refused(change, complaint):
    save("", launch_of("k", [np.zeros(1, np.int32)], 1))
    (path,) = Path("saved/k.launches").iterdir()
    with ZipFile(path) as archive:
        description = json.loads(archive.read("launch.json"))
    with ZipFile(path, "w") as archive:
        archive.writestr("launch.json", json.dumps(description | change))
        archive.writestr("memory-0", bytes(4))
    with pytest.raises(ClfixerError, match=complaint):
        read_recording(path)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--replay", *PI, "k.cl"], "no recorded launches"),
        (["--replay", "saved"], "a target that runs on Vulkan"),
        (["--replay", *PI, "--device", "abacus", "saved"], "matches 'abacus' (installed: "),
        (["--unsafe", "saved"], "need --replay"),
    ],
)
def test_what_is_missing_is_named(words, complaint):
    save("", Omission("k", "no reason"))
    done = clfixer("verify", *words)
    assert done.returncode == 2
    assert complaint in done.stderr.decode()


@pytest.mark.parametrize(
    ("beside", "rule", "words"),
    [(0, "not-replayed", "depends on the order of its work-items"), (1, "results-differ", "at byte 4")],
)
def test_a_value_that_varies_on_the_reference_too_is_only_a_warning(beside, rule, words):
    source = """kernel void k(global uint *out, uint beside) {
    #ifdef VULKAN
        *out = 2, out[1] = beside;
    #else
        *out = get_global_id(0);
    #endif
    }"""
    save(source, launch_of("k", [np.zeros(2, np.uint32), np.uint32(beside)], 8))
    done = clfixer("verify", "--replay", *PI, "--format", "json", "saved")
    (finding,) = json.loads(done.stdout)
    assert finding["rule"] == rule and words in finding["message"]
