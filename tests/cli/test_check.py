import json
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from command import (
    COMMAND,
    HEADER,
    INCLUDER,
    NARROWED,
    PI,
    REJECTED,
    SOUND,
    WARNED,
    clfixer,
    findings,
    git,
    on_terminal,
    put,
    snapshot,
)

HANGING = b"#define TEXT(x) #x\n#define JOIN(a, b) TEXT(a##b)\n#include JOIN(nev, er.h)\n"
"""It waits for the pipe `never.h`, whose name only clang finds out."""
CRASHING = b"kernel void k(global int *p) { *p = " + b"!" * 4_000_000 + b"*p; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def paths(*words):
    return [finding["path"] for finding in findings("check", *PI, *words)]


def test_sound_kernel_passes_and_says_for_what():
    put("k.cl", SOUND)
    done = clfixer("check", "k.cl")
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        b"Checked 1 file for portable: no findings.\n",
        b"",
    )


def test_text_shows_position_source_target_and_fix():
    put("k.cl", NARROWED)
    done = clfixer("check", *PI, "k.cl")
    first, source, caret, *rest = done.stdout.decode().splitlines()
    assert done.returncode == 1
    assert first.startswith("k.cl:4:") and "[narrowed-division]" in first and "clvk-v3d" in first
    assert source == "     4 | out[1] = me / 5u;" and "^" in caret
    assert any(line.startswith("  fix: ") for line in rest)
    assert rest[-1] == "1 fixable with `clfixer fix`."


def test_json_is_alone_on_stdout_and_spells_the_path_as_given():
    put("k.cl", NARROWED)
    done = clfixer("check", *PI, "--format", "json", "./k.cl")
    [finding] = json.loads(done.stdout)
    assert [finding[key] for key in ("path", "line", "severity")] == ["./k.cl", 4, "error"]
    assert finding["fix"]["safe"] is True
    assert b"1 error" in done.stderr


@pytest.mark.parametrize(
    ("source", "words", "status"),
    [
        (WARNED, [], 1),
        (WARNED, ["--fail-on", "error"], 0),
        (REJECTED, ["--fail-on", "error"], 1),
        (REJECTED, ["--exit-zero"], 0),
        (b'#include "/dev/zero"', ["--exit-zero"], 2),
        (NARROWED, [*PI, "--ignore", "int64,narrowed-division"], 0),
        (NARROWED, [*PI, "--select", "int64"], 0),
        (NARROWED, [*PI, "--select", "int64", "--extend-select", "narrowed-division"], 1),
        (NARROWED, ["--target", "clvk", *PI], 1),
        (NARROWED, ["--target", "clvk"], 0),
        (REJECTED, ["-Dmissing=1"], 0),
        (REJECTED, ["-D", "missing=1", "-Umissing"], 1),
        (b"#if __OPENCL_C_VERSION__ != 200\n#error\n#endif\n", ["--std", "CL2.0"], 0),
        (b"#if __OPENCL_C_VERSION__ != 200\n#error\n#endif\n", [], 1),
    ],
)
def test_exit_status(source, words, status):
    assert clfixer("check", "-", *words, stdin=source).returncode == status


def test_options_file_is_read_and_the_command_line_wins():
    put("my headers/n.h", b"#if N != 3\n#error\n#endif\n")
    put("src/k.cl", b"#include <n.h>\n" + SOUND)
    put("src/k.options", b"\xef\xbb\xbf-I 'my headers'\r\n-DN=3\r\n")
    assert paths("src/k.cl", "src/k.options") == []
    assert "src/k.cl" in paths("src/k.cl", "-UN", "-DN=4")


def test_options_and_paths_mix():
    for name in ("a.cl", "b.cl", "-c.cl"):
        put(name, NARROWED)
    done = clfixer("check", "a.cl", "--format=json", "b.cl", *PI, "--", "-c.cl")
    assert [finding["path"] for finding in json.loads(done.stdout)] == ["a.cl", "b.cl", "-c.cl"]


def test_folder_gives_each_kernel_once_in_order_whatever_the_jobs():
    for name in ("z.cl", "sub/é a.OCL", ".git/x.cl", "._z.cl", "host.c", "env/x.cl", "env/pyvenv.cfg"):
        put(f"src/{name}", NARROWED)
    put("src/a.cl", NARROWED + b"// larger\n")
    expected = ["src/a.cl", "src/z.cl", "src/sub/é a.OCL"]
    assert paths("src", "./src/z.cl", "--jobs", "1") == paths("src", "--jobs", "3") == expected


def test_what_git_ignores_is_read_only_when_named():
    git("init")
    put(".gitignore", b"dump/\n")
    put("k.cl", NARROWED)
    put("dump/d.cl", NARROWED)
    assert paths(".") == ["./k.cl"]
    assert paths("dump") == paths("dump/d.cl") == ["dump/d.cl"]


def test_finding_in_a_shared_header_is_shown_once():
    put("common.h", HEADER)
    put("a.cl", INCLUDER)
    put("sub/b.cl", INCLUDER.replace(b"common.h", b"../common.h"))
    assert sorted(Path(path).name for path in paths(".")) == ["a.cl", "b.cl", "common.h"]


def test_named_header_is_seen_through_its_includer():
    put("common.h", b"static T one(void) { return 1; }\n")
    put("k.cl", b'typedef int T;\n#include "common.h"\nkernel void k(global T *p) { *p = one(); }\n')
    assert paths("k.cl", "common.h") == []
    assert paths("common.h") != []


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({}, ["gone.cl"], "gone.cl: No such file"),
        ({}, ["--target", "pi"], "unknown target 'pi'"),
        ({}, ["--select", "nonsense"], "unknown rule 'nonsense'"),
        ({}, ["--std", "c99"], "unknown OpenCL C version"),
        ({}, ["--jobs", "0"], "--jobs"),
        ({}, ["--frobnicate"], "--frobnicate"),
        ({}, ["--diff", "--output-dir", "out"], "not allowed with"),
        ({}, ["--verify", "--platform", "no such thing"], "no such thing"),
        ({}, ["a\x1b[2J\n.cl"], r"a\x1b[2J\n.cl"),
        ({"b.cl": b"\x7fELF\0\0\1"}, ["b.cl"], "b.cl: a binary file"),
        ({"b.cl": SOUND.decode().encode("utf-16")}, ["b.cl"], "b.cl: UTF-16"),
        ({"b.cl": b" " * (17 << 20)}, ["b.cl"], "b.cl: larger than"),
        ({"b.cl": SOUND, "b.options": b"-D'N"}, ["b.cl"], "b.options: cannot read"),
        ({"b.cl": SOUND, "b.options/x": b""}, ["b.cl"], "b.options: Is a directory"),
        ({}, ["--output-format=json"], "use --format"),
        ({"docs/a.txt": b""}, ["docs"], "docs: no kernel sources"),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(files, words, cause):
    for name, data in {"a.cl": NARROWED, **files}.items():
        put(name, data)
    before = snapshot()
    done = clfixer("fix", *PI, "a.cl", *words)
    [line] = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in line
    assert snapshot() == before


def test_hang_costs_one_file():
    os.mkfifo("never.h")
    put("hang.cl", HANGING + b"// larger, so that it goes first\n")
    put("k.cl", NARROWED)
    done = clfixer("check", *PI, ".", "--jobs=1", "--format=json", env={"CLFIXER_TIME_LIMIT": "3"})
    assert done.returncode == 2
    assert b"hang.cl: gave up after 3 s" in done.stderr and b"1 of 2 files" in done.stderr
    assert [finding["path"] for finding in json.loads(done.stdout)] == ["./k.cl"]


def test_crash_costs_one_file():
    put("deep.cl", CRASHING)
    put("k.cl", NARROWED)
    done = clfixer("fix", *PI, ".", "--jobs=1")
    assert done.returncode == 2
    assert b"error: ./deep.cl: " in done.stderr
    assert Path("deep.cl").read_bytes() == CRASHING and Path("k.cl").read_bytes() != NARROWED


def test_interrupt_is_quiet_and_leaves_no_worker():
    os.mkfifo("never.h")
    put("hang.cl", HANGING)
    # Opening the pipe returns once libclang has opened its other end.
    with (
        subprocess.Popen([*COMMAND, "check", "hang.cl"], stderr=subprocess.PIPE) as run,
        open("never.h", "wb"),
    ):
        run.send_signal(signal.SIGINT)
        assert run.stderr.read() == b""
    assert run.returncode == -signal.SIGINT


def test_closed_pipe_is_quiet_and_a_full_disk_is_one_line():
    put("k.cl", REJECTED)
    source, sink = os.pipe()
    os.close(source)
    with open(sink, "wb") as closed, open("/dev/full", "wb") as full:
        piped, filled = (
            subprocess.run([*COMMAND, "check", "k.cl"], stdout=out, stderr=subprocess.PIPE)
            for out in (closed, full)
        )
    assert (piped.returncode, piped.stderr) == (-signal.SIGPIPE, b"")
    assert filled.returncode == 2 and filled.stderr.count(b"\n") == 1


def test_closed_output_leaves_the_exit_status():
    assert clfixer("check", put("k.cl", SOUND), preexec_fn=lambda: os.closerange(1, 3)).returncode == 0


def test_colour_on_a_terminal_unless_refused():
    put("k.cl", REJECTED)
    assert b"\x1b[1;31merror" in on_terminal("check", "k.cl")
    assert b"\x1b[1;31m" not in on_terminal("check", "k.cl", NO_COLOR="1")
    assert b"\x1b" not in clfixer("check", "k.cl").stdout


def test_long_run_shows_progress_on_a_terminal():
    os.mkfifo("never.h")
    put("hang.cl", HANGING)
    shown = on_terminal("check", "hang.cl", CLFIXER_TIME_LIMIT="2")
    assert b"Checking" in shown and b"0/1" in shown


def imported(*words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_check_imports_nothing_heavy():
    put("k.cl", NARROWED)
    modules = imported("check", *PI, "k.cl", "--no-cache")
    assert "clfixer.driver.pipeline" in modules
    assert not modules & {"rich", "pydantic", "pyopencl", "numpy", "multiprocessing"}
    for name in (
        "cli.workspace",
        "intercept.session",
        "project.config.file",
        "project.baseline",
        "project.embedded.literal",
        "driver.limits",
    ):
        assert find_spec(f"clfixer.{name}") and f"clfixer.{name}" not in modules


def test_cache_spares_the_analysis_until_something_changes():
    put("common.h", HEADER)
    put("k.cl", INCLUDER)
    first = findings("check", *PI, "k.cl")
    assert first and findings("check", *PI, "k.cl") == first
    analysis = {"clfixer.driver.pipeline", "clfixer.frontend.libclang"}
    assert not analysis & imported("check", *PI, "k.cl")
    assert analysis <= imported("check", *PI, "k.cl", "--no-cache")
    assert findings("check", "k.cl") == []
    put("common.h", HEADER.replace(b"5u", b"4u"))
    assert paths("k.cl") == []


def test_header_that_appears_where_python_source_looks_for_it_is_seen():
    put("h.py", b'pyopencl.Program(c, "#include <n.h>\\nkernel void k() {}").build("-I inc")\n')
    assert [each["message"] for each in findings("check", "h.py")] == ["'n.h' file not found"]
    put("inc/n.h", b"")
    assert findings("check", "h.py") == []


def test_summary_names_the_command_that_can_fix_a_header():
    put("local/common.h", HEADER)
    put("local/k.cl", INCLUDER)
    put("shared/common.h", b"static float tenth(float x) { return x * 0.1; }\n")
    put("shared/k.cl", b'#include "common.h"\nkernel void k(global float *p) { *p = tenth(*p); }\n')

    apple = ("--target", "apple")

    def advice(*words):
        return clfixer("check", *words).stdout.decode().splitlines()[-1]

    assert advice(*PI, "local") == "2 fixable with `clfixer fix`, if its paths hold the headers too."
    assert advice(*apple, "shared") == "1 fixable with `clfixer fix --output-dir DIR`."
    assert clfixer("fix", *PI, "local").returncode == 0
    assert clfixer("fix", *apple, "shared").returncode == 1
    assert clfixer("fix", *apple, "--output-dir", "out", "shared").returncode == 0
    put("shared/clfixer.toml", b'define-sets = [["A"], ["B"]]')
    assert advice(*apple, "shared") == "1 fixable with `clfixer run`."


def test_summary_lists_what_many_files_lack():
    for n in range(5):
        put(f"names{n}.cl", b"kernel void k(global real *p) { *p = %b; }" % (b"N" if n else b"RARE"))
        put(f"header{n}.cl", b'#include "%b.h"\n' % (b"types" if n else b"rare"))
    lines = clfixer("check", ".").stdout.decode().splitlines()
    assert [line for line in lines if "many files lack" in line] == [
        "Headers that many files lack, for `include-dirs` in clfixer.toml: types.h (4).",
        "Names that many files lack, for `defines` or `prelude` in clfixer.toml: real (5), N (4).",
    ]


def test_sarif_has_its_edits_after_a_cached_run_in_another_format():
    put("k.cl", NARROWED)
    clfixer("check", *PI, "k.cl")
    assert b"insertedContent" in clfixer("check", *PI, "k.cl", "--format", "sarif").stdout
