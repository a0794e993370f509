"""`clfixer run --compare`, with PoCL as both the device and the reference."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, host, in_scratch_folder, remarks, run  # noqa: F401

from clfixer.replay.images import Sampler
from clfixer.replay.recording import read_recording

ON_POCL = "matched on Portable Computing Language"
PROGRAM = [sys.executable, PROGRAMS / "compared.py"]


def compare(*command, options=(), **keywords):
    """The exit status, what the program printed, and the lines of the comparison."""
    options = [*PI, "--ignore", "compile-failed", "--compare", *options]
    done = run(*command, options=options, **keywords)
    lines = [
        line for line in remarks(done.stderr) if "Portable Computing Language" in line or "compared" in line
    ]
    return done.returncode, done.stdout.decode().split(), lines


def test_a_wrong_kernel_is_named_once_and_its_launch_can_be_replayed():
    status, printed, (report, summary) = compare(
        *PROGRAM, "right", "wrong", "images", "fail", options=["--record", "saved"]
    )
    assert (status, printed) == (7, ["12", "0.75", "0.75"])
    assert report.startswith("clfixer: `wrong` in add-")
    assert "`out` differs in 1 of 16 values, by up to 0.25; at byte 20 it holds 0.75, not 0.5" in report
    assert summary == f"clfixer: 10 of 12 launches {ON_POCL}; 2 differed, of `wrong`"
    assert read_recording(Path(re.search(r"is in (\S+),", report)[1])).kernel == "wrong"

    filtering, _ = map(read_recording, Path("saved").glob("*/filter-*"))
    assert filtering.arguments[1] == Sampler(False, "CLAMP_TO_EDGE", "LINEAR")
    assert filtering.arguments[0].contents(filtering.memories) == bytes(range(0, 240, 6))
    for path in sorted(Path("saved").glob("*/add-*"))[1:]:
        path.unlink()
    replayed = clfixer("verify", "--replay", *PI, "saved").stdout.decode()
    assert "3 matched, 1 differed, 0 could not" in replayed and "the launch of `wrong`" in replayed


def test_what_another_device_may_rightly_compute_is_no_difference():
    _, _, (summary,) = compare(*PROGRAM, "undefined", "binary")
    assert summary.startswith(f"clfixer: 2 of 11 launches {ON_POCL}; 9 could not be compared (")
    for reason in (
        "`race`, `tickets`: its result depends on the order of its work-items",
        "`stale`, `beyond`, `unset`: its result depends on memory that it never wrote",
        "`groups`: its result depends on the group size",
        "`native`: its result depends on how floats are rounded",
        "`rounded`: a few integers that it rounds from floats are off by one",
        "`add`: its program was not built from source",
    ):
        assert reason in summary


@pytest.mark.parametrize("fault", [0, 1])
def test_what_may_vary_excuses_no_fault_beside_it(fault):
    _, _, (*reports, summary) = compare(sys.executable, PROGRAMS / "miscomputed.py", str(fault))
    assert " of 12 launches" in summary and len(reports) == 12 * fault, summary
    if fault:
        assert "`out` differs in 1 of 301 words; at byte 36 it holds 0x0000000e, not 0x00000009" in reports[0]


def test_threads_events_and_children_go_on_and_a_killed_program_gets_its_line(tmp_path):
    script = '"$@" threads; exec "$@" gated die'
    (tmp_path / "temporary").mkdir()
    status, printed, (summary,) = compare("sh", "-c", script, "sh", *PROGRAM, env={"TMPDIR": "temporary"})
    assert (status, printed) == (-signal.SIGKILL, ["3", "1"])
    assert f" of 5 launches {ON_POCL}" in summary and "differed" not in summary
    assert "`add`: the commands before it failed, or still waited" in summary
    for _ in range(300):  # The server clears up after its last line.
        time.sleep(0.1 * bool(os.listdir("temporary")))
    assert not os.listdir("temporary")


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_threads_with_their_own_queues_under_a_sanitizer(sanitizer):
    assert compare(host("compared"), sanitizer=sanitizer) == (0, [], [f"clfixer: 8 of 8 launches {ON_POCL}"])


def test_a_level_for_clspv_does_not_stop_the_reference():
    _, _, lines = compare(*PROGRAM, "right", env={"PYOPENCL_BUILD_OPTIONS": "-O1"})
    assert lines == [f"clfixer: 8 of 8 launches {ON_POCL}"]


def test_a_run_without_launches_is_no_pass():
    assert compare("true") == (0, [], ["clfixer: saw no kernel launched, so nothing was compared"])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (
            ["--compare", "--reference", "abacus"],
            "needs a reference device: no OpenCL platform matches 'abacus'",
        ),
        (["--reference", "pocl"], "--reference needs --compare"),
    ],
)
def test_without_a_reference_the_program_does_not_start(options, complaint):
    done = run("echo", "started", options=options)
    assert (done.returncode, done.stdout) == (2, b"")
    assert complaint in done.stderr.decode()
