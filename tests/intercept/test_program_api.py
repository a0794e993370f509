"""The OpenCL program API behaves as before, by whichever way the shim gets in."""

import subprocess
import sys
from pathlib import Path

import pytest
from command import PI
from hooked import dumped, host, in_scratch_folder, remarks, run  # noqa: F401

from clfixer.intercept import shim_library

SCENARIOS = [
    *("strings", "rebuild", "queries", "bad_calls", "lifetimes"),
    *("callbacks", "compile_and_link", "threads", "children"),
]
TWO_DEVICES = {"POCL_DEVICES": "pthread basic"}


def assert_passes(done, scenarios):
    assert done.returncode == 0, done.stderr.decode()
    assert set(done.stdout.decode().split()) == set(scenarios)


def test_the_scenarios_hold_without_the_hook_and_tell_whether_it_is_there():
    assert_passes(subprocess.run([host("program_api"), "", *SCENARIOS], capture_output=True), SCENARIOS)
    assert subprocess.run([host("program_api"), "-Werror", "strings"], capture_output=True).returncode == 1


@pytest.mark.parametrize(
    "door", [[], ["-u", "OPENCL_LAYERS"], ["-u", "LD_PRELOAD"]], ids=["both", "preload", "layer"]
)
def test_every_scenario_with_fixed_source(door):
    command = "env", *door, host("program_api"), "-Werror", *SCENARIOS
    assert_passes(run(*command, options=[*PI, "--select", "dropped-const"]), SCENARIOS)


def test_the_scenarios_with_printed_source():
    # Printing drops the `#pragma message` that "queries" looks for in the log.
    scenarios = [each for each in SCENARIOS if each != "queries"]
    assert_passes(run(host("program_api"), "-Werror", *scenarios), scenarios)


def test_a_call_that_passes_both_entry_points_is_handled_once():
    run(host("program_api"), "-Werror", "strings", options=[*PI, "--dump", "dump"])
    assert list(dumped().values()) == [True]


@pytest.mark.parametrize(
    ("mode", "door"),
    [("RTLD_LOCAL", ["-u", "OPENCL_LAYERS"]), ("RTLD_DEEPBIND", [])],
    ids=["preload", "layer"],
)
def test_a_plug_in_that_keeps_the_loader_to_itself(mode, door):
    script = f"""import ctypes, os, sys
plug_in = ctypes.CDLL(sys.argv[1], os.{mode})
plug_in.main(3, (ctypes.c_char_p * 3)(b"", b"-Werror", b"strings"))"""
    plug_in = host("program_api", "-shared", "-fPIC")
    assert_passes(run("env", *door, sys.executable, "-c", script, plug_in), ["strings"])


def test_a_link_that_fails_falls_back_on_the_originals():
    done = run(host("program_api"), "", "link_needs_the_original", options=[])
    assert_passes(done, ["link_needs_the_original"])
    assert remarks(done.stderr) == ["clfixer: the fixed sources did not link; the driver gets the originals"]


def test_devices_that_need_different_fixes_get_the_original():
    done = run(host("program_api"), "", "two_devices", env=TWO_DEVICES)
    assert_passes(done, ["two_devices"])
    (remark,) = remarks(done.stderr)
    assert "need different fixes" in remark


def test_headers_given_in_memory_are_dumped_too():
    run(host("program_api"), "-Werror", "compile_and_link", options=["--dump", "dump"])
    (header,) = Path("dump").glob("*.headers/parts/divisor.h")
    assert f"-I{header.parents[1].absolute()}" in header.parents[1].with_suffix(".options").read_text()


def test_a_program_built_with_address_sanitizer_starts():
    program = host("program_api", "-fsanitize=address")
    done = run(program, "-Werror", "lifetimes", "bad_calls", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert_passes(done, ["lifetimes", "bad_calls"])


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_the_scenarios_under_a_sanitizer(sanitizer):
    scenarios = [each for each in SCENARIOS if each != "queries"]
    assert_passes(run(host("program_api"), "-Werror", *scenarios, sanitizer=sanitizer), scenarios)
    assert run(host("odd_buffers"), sanitizer=sanitizer).returncode == 0


@pytest.mark.parametrize("compiler", ["cc", "aarch64-linux-gnu-gcc"])
def test_the_shim_compiles_cleanly_and_without_opencl_headers(compiler):
    sources = sorted(shim_library.SOURCES.glob("*.c"))
    command = [compiler, *shim_library.FLAGS, "-Wall", "-Wextra", "-Werror", "-H", *sources, "-o", "shim.so"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "/CL/" not in done.stderr
