"""Whatever goes wrong in clfixer, the program gets a kernel that computes the right results."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from command import COMMAND, PI
from hooked import KERNEL, build, dumped, host, in_scratch_folder, remarks  # noqa: F401


def only_for_clfixer(text):
    return f"#ifndef POCL_DEVICE_ADDRESS_BITS\n{text}\n#endif\n{KERNEL}"


DOUBLINGS = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
HANGING = only_for_clfixer(f"#define M0\n{DOUBLINGS}M60")
CRASHING = only_for_clfixer(f"#define M0 !\n{DOUBLINGS}constant int deep = M22 1;")


class Builder:
    """builder.c under the hook, one line at a time."""

    def __init__(self, process):
        self.process = process
        self.folder = os.path.dirname(process.stdout.readline().split()[1])

    def begin(self, line):
        print(line, file=self.process.stdin, flush=True)

    def outcome(self):
        return self.process.stdout.readline().strip()

    def build(self, line):
        self.begin(line)
        return self.outcome()

    def fixers(self):
        """The server and its children, which alone work in this run's folder."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with suppress(OSError):
                if os.readlink(link).removesuffix(" (deleted)") == self.folder:
                    found.append(int(link.parent.name))
        return found

    def remarks(self):
        stderr = self.process.communicate()[1]
        assert self.process.returncode == 0
        return remarks(stderr)


@contextmanager
def builder(**env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*COMMAND, "run", *PI, "--", host("builder")]
    with subprocess.Popen(command, **pipes, text=True, env=os.environ | env) as process:
        yield Builder(process)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_killing_the_python_side_in_the_middle_of_a_build():
    Path("hang.cl").write_text(HANGING)
    with builder() as running:
        running.begin("hang.cl")
        wait_until(lambda: len(running.fixers()) == 2)
        for process in running.fixers():
            os.kill(process, signal.SIGKILL)
        assert [running.outcome(), running.build("k.cl"), running.build("k.cl")] == ["right"] * 3
        during, after = running.remarks()
    shutil.rmtree(running.folder)
    assert "died during a build" in during
    assert "does not answer" in after


def test_a_server_that_is_stuck_is_waited_for_once():
    with builder(CLFIXER_TIME_LIMIT="1") as running:
        wait_until(running.fixers)
        (server,) = running.fixers()
        os.kill(server, signal.SIGSTOP)
        outcomes = [running.build("k.cl"), running.build("k.cl")]
        os.kill(server, signal.SIGCONT)
        remark, at_exit = running.remarks()
    assert outcomes == ["right", "right"]
    assert "nothing was checked" in at_exit
    assert "timed out" in remark


def test_an_analysis_that_hangs():
    Path("hang.cl").write_text(HANGING)
    outcomes, stderr = build("hang.cl", env={"CLFIXER_TIME_LIMIT": "2"})
    (remark,) = remarks(stderr)
    assert outcomes == ["right"]
    assert "gave up after 2 s" in remark


def test_a_compiler_that_ran_out_of_time_is_tried_again_with_more(own_cache):
    outcomes, stderr = build("k.cl", env={"CLFIXER_COMPILE_TIMEOUT": "0.001"})
    assert outcomes == ["right"] and "did not finish" in stderr
    assert build("k.cl") == (["right"], "")


def test_an_included_device_is_refused_by_the_programs_name():
    Path("k.cl").write_text(only_for_clfixer('#include "/dev/zero"'))
    outcomes, stderr = build("k.cl", options=[*PI, "--dump", "dump"])
    ((name, is_changed),) = dumped().items()
    assert (outcomes, is_changed) == (["right"], False)
    assert stderr.startswith(f"clfixer: could not fix {name}.cl: it includes /dev/zero")


def test_an_analysis_that_crashes_costs_only_that_program_its_fix():
    Path("crash.cl").write_text(CRASHING)
    outcomes, stderr = build("crash.cl", "k.cl -Werror", options=[*PI, "--dump", "dump"])
    (remark,) = remarks(stderr)
    assert outcomes == ["right", "right"]
    assert "crashed" in remark
    assert sorted(dumped().values()) == [False, True]


def test_fixed_source_that_does_not_build():
    trap = "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define const @\n#endif\n"
    Path("k.cl").write_text(KERNEL.replace("{\n", "{\n" + trap))
    outcomes, stderr = build("k.cl", options=[*PI, "--select", "dropped-const"])
    (remark,) = remarks(stderr)
    assert outcomes == ["right"]
    assert "the fixed source did not build; the driver gets the original source" in remark


def test_a_build_that_fails_anyway_gets_one_line_with_the_drivers_reason_and_no_cured_fault():
    Path("k.cl").write_text(KERNEL.replace("}", "out[0] = missing;\n}"))
    outcomes, stderr = build("k.cl")
    (remark,) = remarks(stderr)
    assert outcomes == ["failed"]
    assert "the driver says: use of undeclared identifier 'missing'" in remark
    assert ".cl:4:10: error: " in remark and "[syntax-error]" in remark
    assert "dropped-const" not in stderr


def test_an_error_that_is_left_is_said_even_though_the_driver_builds_it():
    Path("k.cl").write_text(
        KERNEL + "kernel void optional(global int *x, global int *y) { if (y) *x = 1; }\n"
    )
    outcomes, stderr = build("k.cl -Werror")
    (remark,) = remarks(stderr)
    assert outcomes == ["right"]
    assert ".cl:5: error, not fixed: " in remark


def test_a_lowered_program_builds_under_werror():
    Path("k.cl").write_text(KERNEL + "kernel void wide(global ulong *x) { x[0] = x[1] / x[2]; }\n")
    outcomes, stderr = build("k.cl -Werror")
    assert (outcomes, remarks(stderr)) == (["right"], [])


def test_options_that_clfixer_cannot_read():
    outcomes, stderr = build("k.cl -DMARK='", options=[*PI, "--dump", "dump"])
    (remark,) = remarks(stderr)
    assert outcomes == ["right"]
    assert "cannot read the build options" in remark
    assert list(dumped().values()) == [False]


def test_corrupt_cache_entries(own_cache):
    assert build("k.cl -Werror") == (["right"], "")
    files = [path for path in own_cache.rglob("*") if path.is_file()]
    assert len(files) >= 3, "the fix, the shim's code and the shim"
    for path in files:
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2] + bytes(len(data) - len(data) // 2))
    assert build("k.cl -Werror") == (["right"], "")


def on_a_full_disk(folder):
    script = 'mount -t tmpfs -o size=64k none "$0" && { cat /dev/zero >"$0/filler" 2>&-; exec "$@"; }'
    folder.mkdir()
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]


def test_a_cache_on_a_full_disk(own_cache):
    assert build("k.cl -Werror", "k.cl -Werror", launcher=on_a_full_disk(own_cache)) == (["right"] * 2, "")


def test_a_dump_on_a_full_disk():
    outcomes, stderr = build(
        "k.cl -Werror", options=[*PI, "--dump", "dump"], launcher=on_a_full_disk(Path("dump"))
    )
    (remark,) = remarks(stderr)
    assert outcomes == ["right"]
    assert "No space left" in remark


def test_the_socket_is_private_and_the_server_leaves_nothing_behind():
    with builder() as running:
        assert os.stat(running.folder).st_mode & 0o077 == 0
        Path("hang.cl").write_text(HANGING)
        running.begin("hang.cl")
        wait_until(lambda: len(running.fixers()) == 2)
        running.process.kill()
    wait_until(lambda: not os.path.exists(running.folder) and not running.fixers())
