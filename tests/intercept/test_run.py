"""`clfixer run`: its options, and what it leaves alone."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command import COMMAND, PI, clfixer, findings, put
from hooked import KERNEL, build, dumped, host, in_scratch_folder, remarks, run  # noqa: F401

DUMP = ("--dump", "dump")
IDLE = "saw no program built"


def test_streams_and_exit_status_are_the_programs():
    script = 'echo k.cl | "$0" >/dev/null; cat; echo complaint >&2; exit 7'
    done = run("sh", "-c", script, host("builder"), stdin=b"\0\xff data")
    assert (done.stdout, done.stderr, done.returncode) == (b"\0\xff data", b"complaint\n", 7)


def test_signals_reach_the_program_itself():
    command = [*COMMAND, "run", "--", "sh", "-c", "echo $$; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_python_leaves_no_trace_in_the_program():
    command = ["sh", "-c", 'grep -E "^Sig(Ign|Blk)" /proc/self/status; echo "${LC_CTYPE-unset}"']
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LC_", "LANG"))}
    assert subprocess.check_output([*COMMAND, "run", "--", *command], env=env) == subprocess.check_output(
        command, env=env
    )


def test_a_child_that_outlives_the_program_is_still_served():
    script = 'while kill -0 $$ 2>&-; do sleep 0.1; done; sleep 0.5; echo k.cl -Werror | "$0"'
    command = [*COMMAND, "run", *PI, "--", "sh", "-c", f"({script}) &", host("builder")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.wait()
        assert process.stdout.read().endswith(b"right\n")


def test_a_program_that_closes_every_descriptor_is_still_served():
    script = (
        "import os, sys, time; os.closerange(3, 1024); time.sleep(0.5); os.execv(sys.argv[1], sys.argv[1:])"
    )
    assert run(sys.executable, "-c", script, host("builder"), stdin=b"k.cl -Werror\n").stdout.endswith(
        b"right\n"
    )


@pytest.mark.parametrize(
    ("words", "env", "reason"),
    [
        (["--", "absent-program"], {}, "cannot run absent-program"),
        (["--"], {}, "PROGRAM"),
        (["--target", "absent", "--", "touch", "ran"], {}, "unknown target"),
        (["--select", "absent", "--", "touch", "ran"], {}, "unknown rule"),
        (["--as-target", "--", "touch", "ran"], {}, "needs a --target"),
        (["--dump", "k.cl", "--", "touch", "ran"], {}, "cannot make the dump folder"),
        (["--", "touch", "ran"], {"CC": "absent-cc"}, "needs a C compiler"),
        (["--", "touch", "ran"], {"CC": "false"}, "could not compile"),
        (["--", "touch", "ran"], {"CLFIXER_TIME_LIMIT": "soon"}, "CLFIXER_TIME_LIMIT"),
    ],
)
def test_a_mistake_gets_one_line_and_runs_nothing(words, env, reason):
    done = clfixer("run", *words, env=env)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, reason in line, Path("ran").exists()) == (2, True, False), line


def test_awkward_cache_and_temporary_folders(tmp_path):
    odd = tmp_path / ("a b:c" * 20)
    odd.mkdir()
    assert build("k.cl -Werror", env={"XDG_CACHE_HOME": str(odd), "TMPDIR": str(odd)}) == (["right"], "")


def test_a_dump_holds_every_program_and_can_be_checked():
    put("include dir/empty.h", b"")
    Path("sound.cl").write_text(
        "#include <empty.h>\n" + KERNEL.replace("const ", "").replace("25u", "MODULUS")
    )
    options = '-D MODULUS=(5*2) -I "include dir"'
    build("k.cl", f"sound.cl {options}", options=DUMP)
    names = {changed: name for name, changed in dumped().items()}
    assert Path(f"dump/{names[True]}.cl").read_text() == KERNEL
    assert shlex.split(Path(f"dump/{names[False]}.options").read_text()) == shlex.split(options)
    assert [each["rule"] for each in findings("check", "dump")] == ["dropped-const"]


def test_a_cached_program_is_dumped_and_not_analysed_again(tmp_path):
    cache = tmp_path / "cache"

    def entries():
        paths = [*cache.glob("clfixer/[0-9]*/*"), *cache.glob("clfixer/large/*")]
        return {path: path.stat().st_ino for path in paths}

    build("k.cl", options=[*PI, "--no-cache"], env={"XDG_CACHE_HOME": str(cache)})
    shim_only = entries()
    build("k.cl", env={"XDG_CACHE_HOME": str(cache)})
    stored = entries()
    assert (
        build("k.cl -Werror", "k.cl", options=[*PI, *DUMP], env={"XDG_CACHE_HOME": str(cache)})[0]
        == ["right"] * 2
    )
    assert (len(shim_only), len(stored), len(entries())) == (1, 4, 6)
    assert stored.items() <= entries().items()
    assert list(dumped().values()) == [True, True]


def test_headers_are_found_as_the_driver_finds_them_and_their_changes_are_seen():
    def define(path, divisor):
        put(path, f"static uint part(uint x) {{ return x / {divisor}u; }}\n".encode())

    source = KERNEL.replace("p[get_global_id(0)] % 25u / 5u", "part(p[get_global_id(0)] % 25u)")
    put("work/k.cl", b'#include "part.h"\n' + source.encode())
    script = 'cd work && echo k.cl -Werror -I include | "$0"'
    outcomes = []
    for path, divisor in [("work/include/part.h", 5), ("work/include/part.h", 3), ("work/part.h", 5)]:
        define(path, divisor)
        outcomes.append(run("sh", "-c", script, host("builder")).stdout.split()[-1])
    assert outcomes == [b"right", b"wrong", b"right"]


def test_without_a_target_only_what_the_device_needs_is_fixed():
    assert build("k.cl -Werror", options=DUMP) == (["right"], "")
    (fixed,) = Path("dump/fixed").glob("*.cl")
    assert "% 25u / 5u" in fixed.read_text()


def test_rule_selection():
    assert build("k.cl -Werror", options=["--ignore", "dropped-const"])[0] == ["failed"]


def test_as_target_reports_the_targets_limits():
    script = """import pyopencl as cl
platform = cl.get_platforms()[0]
device = platform.get_devices(cl.device_type.GPU)[0]
context = cl.Context(dev_type=cl.device_type.GPU, properties=[(cl.context_properties.PLATFORM, platform)])
kernel = cl.Program(context, "kernel void k() {}").build().k
print(device.type == cl.device_type.GPU, device.local_mem_size, device.max_work_item_sizes,
      kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device),
      "cl_khr_fp64" in device.extensions, device.double_fp_config, "cl_arm_printf" in device.extensions)"""
    done = run(sys.executable, "-c", script, options=[*PI, "--as-target"])
    assert done.stdout == b"True 16384 [256, 256, 256] 256 False 0 True\n", done.stderr.decode()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["env", "-i", "/bin/true"], 0),
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -9 $$"], -9),
    ],
    ids=["cleared environment", "no destructors", "killed"],
)
def test_a_run_that_saw_no_build_says_so(command, status):
    done = run(*command)
    (remark,) = remarks(done.stderr)
    assert IDLE in remark
    assert done.returncode == status


def test_it_is_said_before_the_program_has_ended():
    with open("log", "wb") as log:
        subprocess.run([*COMMAND, "run", "--", sys.executable, "-c", ""], stderr=log, check=True)
    assert IDLE in Path("log").read_text()


def test_a_run_needs_no_stderr():
    done = run("sh", "-c", "echo ran", launcher=["sh", "-c", 'exec "$@" 2>&-', "sh"])
    assert (done.stdout, done.returncode) == (b"ran\n", 0)


def test_dumps_are_for_their_owner_only_also_over_older_ones():
    for _ in range(2):
        build("k.cl", options=[*PI, "--dump", "deep/dump"])
        paths = [Path("deep"), *Path("deep").rglob("*")]
        assert len(paths) == 7 and not any(path.stat().st_mode & 0o077 for path in paths)
        for path in Path("deep").rglob("*.*"):
            path.chmod(0o666)


@pytest.mark.parametrize("options", [[], [*PI, "--as-target"]], ids=["alone", "as a target"])
def test_local_memory_is_reported_as_asked(options):
    script = "import pyopencl as cl; print(cl.get_platforms()[0].get_devices()[0].local_mem_size)"
    assert run(sys.executable, "-c", script, options=[*options, "--local-memory", "32"]).stdout == b"32768\n"


def test_a_program_may_use_the_local_memory_that_is_reported():
    array = "local uint t[8000]; t[in[0] % 8000] = 0; barrier(CLK_LOCAL_MEM_FENCE); out += t[in[0] % 8000];"
    Path("k.cl").write_text(KERNEL.replace("{\n", "{" + array))
    assert "[local-memory-limit]" in build("k.cl")[1]
    assert "[local-memory-limit]" not in build("k.cl", options=[*PI, "--local-memory", "32"])[1]
    assert b"takes KiB" in run("true", options=["--local-memory", "32768"]).stderr
