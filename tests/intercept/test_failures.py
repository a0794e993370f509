"""Whatever goes wrong in clfixer, the program gets a kernel that computes the right results."""

import os
import select
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from command import COMMAND, PI
from hooked import KERNEL, build, dumped, host, in_scratch_folder, remarks, run, spy_library  # noqa: F401

from clfixer.driver.settings import Settings
from clfixer.intercept import wire
from clfixer.intercept.config import Config
from clfixer.intercept.server import _Server


def only_for_clfixer(text):
    return f"#ifndef POCL_DEVICE_ADDRESS_BITS\n{text}\n#endif\n{KERNEL}"


DOUBLINGS = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
HANGING = only_for_clfixer(f"#define M0\n{DOUBLINGS}M60")
CRASHING = only_for_clfixer(f"#define M0 !\n{DOUBLINGS}constant int deep = M22 1;")


class Builder:
    """builder.c under the hook, one line at a time."""

    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().split()[1]

    def begin(self, line):
        print(line, file=self.process.stdin, flush=True)

    def outcome(self):
        return self.process.stdout.readline().strip()

    def build(self, line):
        self.begin(line)
        return self.outcome()

    def fixers(self):
        """The server and its children, which alone work in the server's folder under /proc."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_ours = f"TEST_FOLDER={Path.cwd()}\0".encode() in (folder / "environ").read_bytes()
                if is_ours and os.readlink(folder / "cwd").startswith("/proc/"):
                    found.append(int(folder.name))
        return found

    def remarks(self):
        stderr = self.process.communicate()[1]
        assert self.process.returncode == 0
        return remarks(stderr)


@contextmanager
def builder(**env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*COMMAND, "run", *PI, "--", host("builder")]
    env = os.environ | env | {"TEST_FOLDER": os.getcwd()}
    with subprocess.Popen(command, **pipes, text=True, env=env, start_new_session=True) as process:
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
            with suppress(ProcessLookupError):  # A worker may end with its server.
                os.kill(process, signal.SIGKILL)
        assert [running.outcome(), running.build("k.cl"), running.build("k.cl")] == ["right"] * 3
        during, after = running.remarks()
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
        KERNEL + "__attribute__((reqd_work_group_size(512, 1, 1))) kernel void wide(global int *x) {}\n"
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


@pytest.mark.parametrize("victim", ["program", "group", "everything"])
def test_a_kill_leaves_no_file_and_no_process_behind(victim):
    Path("temporary").mkdir()
    Path("hang.cl").write_text(HANGING)
    with builder(TMPDIR=os.path.abspath("temporary")) as running:
        running.begin("hang.cl")
        wait_until(lambda: len(running.fixers()) == 2)
        for process in running.fixers() if victim == "everything" else ():
            with suppress(ProcessLookupError):  # A worker may end with its server.
                os.kill(process, signal.SIGKILL)
        (os.kill if victim == "program" else os.killpg)(running.process.pid, signal.SIGKILL)
    wait_until(lambda: not running.fixers())
    assert not os.listdir("temporary")


def test_a_server_that_is_told_to_end_takes_its_workers_along():
    Path("hang.cl").write_text(HANGING)
    with builder() as running:
        wait_until(running.fixers)
        (server,) = running.fixers()
        running.begin("hang.cl")
        wait_until(lambda: len(running.fixers()) == 2)
        os.kill(server, signal.SIGTERM)
        wait_until(lambda: not running.fixers())
        assert running.outcome() == "right"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_kill_while_the_shim_is_compiled_leaves_no_folder(number):
    temporary = Path("temporary").absolute()
    temporary.mkdir()
    os.mkfifo("gate")
    env = os.environ | {"TMPDIR": str(temporary), "CC": f"sh -c 'cat {os.getcwd()}/gate'"}
    with subprocess.Popen([*COMMAND, "run", "--", "true"], env=env, start_new_session=True) as process:
        with open("gate", "w"):
            assert os.listdir(temporary)
            os.killpg(process.pid, number)
            process.wait()
        wait_until(lambda: not os.listdir(temporary))


def test_the_shim_talks_to_its_own_users_server_only():
    command = (
        "sh",
        "-c",
        f'LD_PRELOAD="$LD_PRELOAD:{spy_library()}" SPY_IS_A_STRANGER=1 exec {host("builder")}',
    )
    Path("handed").mkdir()
    done = run(*command, stdin=b"k.cl -Werror\n")
    assert done.stdout.split()[-1] == b"failed" and "Permission denied" in remarks(done.stderr)[0]


def test_the_server_answers_its_own_user_only(monkeypatch):
    def hello():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(listener.getsockname())
            wire.send(client, [("request", b"hello")])
            server._accept()
            return wire.receive(client)

    monkeypatch.setattr(os, "register_at_fork", lambda **handlers: None)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("")
        listener.listen()
        server = _Server(Config(Settings.create()), listener, None)
        assert hello()["device-query"]
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(ConnectionError):
            hello()


def test_builds_queue_for_a_few_workers_and_the_wait_does_not_count_against_their_time():
    def ask(number):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(f"\0{running.address}")
            fields = {"request": "rtc", "library": "nvrtc", "folder": "/", "source": f"{HANGING}{number}"}
            wire.send(client, [(name, text.encode()) for name, text in fields.items()])

    # One core gives two workers. These keep them busy for longer than the shim would wait in silence.
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, [min(cores)])
        stack.callback(os.sched_setaffinity, 0, cores)
        running = stack.enter_context(builder(CLFIXER_TIME_LIMIT="1"))
        for number in range(12):
            ask(number)
        running.begin("k.cl")
        most = 0
        while not select.select([running.process.stdout], [], [], 0.1)[0]:
            most = max(most, len(running.fixers()))
        assert (running.outcome(), most) == ("right", 3)
        assert not [each for each in running.remarks() if "does not answer" in each]
