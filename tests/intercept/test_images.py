"""Image writes through buffers, held against PoCL's own."""

import subprocess
import sys
from pathlib import Path

import pytest
from command import PI, clfixer
from hooked import PROGRAMS, host, in_scratch_folder, remarks, run, spy_library  # noqa: F401

OPTIONS = [*PI, "--ignore", "compile-failed", "--dump", "dump"]
WRITER = "kernel void k(write_only image2d_t out) { write_imagef(out, (int2)(0), (float4)(1)); }"


def native(*scenes):
    command = [sys.executable, PROGRAMS / "images.py", *scenes]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()


def emulated(*scenes, without="NOTHING"):
    done = run("env", "-u", without, sys.executable, PROGRAMS / "images.py", *scenes, options=OPTIONS)
    assert (done.returncode, remarks(done.stderr)) == (0, []), done.stderr.decode()
    fixed = [path.read_text() for path in Path("dump/fixed").glob("*.cl")]
    assert fixed and all("clfixer_store_pixel" in each and "write_image" not in each for each in fixed)
    return done.stdout.decode().splitlines()


def test_every_format_of_the_device():
    def sound(lines):
        # PoCL 3.1 writes garbage for halves in CL_R and CL_A. tests/lowering/test_pixels.py has those.
        return [each for each in lines if not each.startswith(("0x10b0 HALF", "0x10b1 HALF"))]

    wanted = sound(native("formats"))
    assert len(wanted) > 30 and sound(emulated("formats")) == wanted


def test_every_type_of_image_with_its_queries_and_writes_outside_it():
    sizes = {
        "image1d": "0 0 0 0",
        "image1d_buffer": "0 0 0 0",
        "image1d_array": "3 3 3 3",
        "image2d": "13 3 3 0",
        "image2d_array": "13 3 2 0",
        "image3d": "15 5 4 2",
    }
    assert emulated("shapes") == [f"{name} {0x10B0} {0x10DA} 13 {each} True" for name, each in sizes.items()]
    assert clfixer("verify", *PI, "dump/fixed").returncode == 0


def test_an_image_with_the_handle_of_a_released_one_keeps_its_own_pixels():
    # This sanitizer's allocator gives the 3-D image the handle of the one over a buffer.
    done = run(sys.executable, PROGRAMS / "images.py", "shapes", sanitizer="thread")
    assert [line.split()[-1] for line in done.stdout.splitlines()] == [b"True"] * 6


@pytest.mark.parametrize("without", ["OPENCL_LAYERS", "NOTHING"])
def test_other_writers_events_queues_and_threads(without):
    scenes = "writers", "events", "unordered", "large", "cancelled"
    assert emulated(*scenes, without=without) == native(*scenes)


@pytest.mark.parametrize("unsafe", [[], ["--unsafe"]])
def test_a_copy_keeps_its_arguments_and_the_finding(unsafe):
    Path("k.cl").write_text(WRITER)
    done = clfixer("fix", *PI, *unsafe, "--ignore", "compile-failed", "--output-dir", "out", "k.cl")
    assert done.returncode == 1 and b"image-write" in done.stdout + done.stderr
    assert "write_imagef" in Path("out/k.cl").read_text()


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_lifetimes_callbacks_errors_binaries_and_threads(sanitizer):
    done = run(host("image_calls"), options=OPTIONS, sanitizer=sanitizer)
    assert (done.returncode, remarks(done.stderr)) == (0, []), done.stderr.decode()


def test_only_copies_that_may_matter_are_made():
    Path("handed").mkdir()
    spy = {"LD_PRELOAD": spy_library(), "SPY_SHOWS_COPIES": "1"}
    done = run(host("image_calls"), "copies", options=OPTIONS, env=spy)
    # In turn: undefined, unchanged, written by the host, unchanged, held back, after that, unchanged.
    assert done.stdout.decode() == ",,c,,c,c,,"
    done = run(host("image_calls"), "copies", options=[*OPTIONS, "--record", "kept"], env=spy)
    assert done.stdout.decode().split(",")[0].count("c") == 2  # One is the recording's own.
