import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from command import (
    EXAMPLE,
    HEADER,
    INCLUDER,
    NARROWED,
    PI,
    REJECTED,
    SOUND,
    clfixer,
    findings,
    git,
    on_terminal,
    put,
    snapshot,
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def fix(*words, **options):
    return clfixer("fix", *PI, *words, **options)


def is_clean(*words):
    return findings("check", *PI, *words) == []


def test_fix_keeps_modes_and_links_and_leaves_sound_files_alone():
    real = put("real/k.cl", NARROWED)
    real.chmod(0o750)
    Path("link.cl").symlink_to(real)
    before = put("sound.cl", SOUND).stat()
    done = fix("link.cl", "sound.cl")
    assert done.returncode == 0 and b"Fixed 1 finding in 1 file." in done.stdout
    assert Path("link.cl").is_symlink() and real.stat().st_mode & 0o777 == 0o750
    assert is_clean(real)
    after = Path("sound.cl").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert sorted(snapshot()) == ["link.cl", "real/k.cl", "sound.cl"]


def test_link_out_of_a_given_folder_is_reported_and_not_fixed():
    Path("link.cl").symlink_to(put("../elsewhere.cl", NARROWED))
    done = fix(".")
    assert done.returncode == 1 and b"narrowed-division" in done.stdout and b"name it" in done.stderr
    assert Path("link.cl").read_bytes() == NARROWED


def test_json_lists_what_is_left():
    put("a.cl", NARROWED)
    put("b.cl", REJECTED)
    assert [(f["path"], f["rule"], f["fix"]) for f in findings("fix", *PI, ".")] == [
        ("./b.cl", "syntax-error", None)
    ]


def test_standard_input_comes_back_on_standard_output():
    done = fix("-", stdin=NARROWED)
    fix(put("k.cl", NARROWED))
    assert (done.returncode, done.stdout) == (0, Path("k.cl").read_bytes())
    assert done.stdout != NARROWED and sorted(snapshot()) == ["k.cl"]
    done = fix("-", "--format=json", stdin=REJECTED)
    assert (done.returncode, done.stdout, json.loads(done.stderr)[0]["path"]) == (1, REJECTED, "-")


@pytest.mark.parametrize("apply", [["git", "apply"], ["patch", "-p1", "--binary"]])
def test_diff_applies_to_the_bytes_that_fix_writes(apply):
    files = {
        "crlf.cl": NARROWED.replace(b"\n", b"\r\n"),
        "cr.cl": NARROWED.replace(b"\n", b"\r"),
        "no final newline.cl": NARROWED.rstrip(),
        "sub/latin é.cl": NARROWED.replace(b"5u;", b"5u; // caf\xe9 \x0c \x85"),
        'bom"\t.cl': b"\xef\xbb\xbf" + NARROWED,
        "user.cl": INCLUDER,
        "common.h": HEADER,
    }
    for name, data in files.items():
        put(name, data)
    shutil.copytree(".", "../fixed")
    assert fix(".", cwd="../fixed").returncode == 0
    done = fix("--diff", ".")
    assert done.returncode == 1 and snapshot() == files
    git("init")
    subprocess.run(apply, input=done.stdout, check=True, capture_output=True)
    assert {name: Path(name).read_bytes() for name in files} == {
        name: Path("../fixed", name).read_bytes() for name in files
    }
    done = fix("--diff", ".")
    assert (done.returncode, done.stdout) == (0, b"")


def test_diff_on_a_terminal_is_harmless():
    put("k.cl", NARROWED.replace(b"5u;", b"5u; // \x1b[2J"))
    shown = on_terminal("fix", *PI, "--diff", "k.cl")
    assert b"\x1b[2J" not in shown and rb"\x1b[2J" in shown


def test_two_inputs_that_fix_one_header_both_end_up_right():
    put("common.h", HEADER + HEADER.replace(b"fifth", b"third").replace(b"5u", b"3u"))
    put("a.cl", INCLUDER)
    put("sub/b.cl", INCLUDER.replace(b"fifth", b"third").replace(b"common.h", b"../common.h"))
    done = fix(".")
    assert done.returncode == 0, done.stdout.decode()
    assert clfixer("verify", *PI, ".").returncode == 0
    once = snapshot()
    assert fix(".").returncode == 0 and snapshot() == once


def test_header_is_edited_only_within_the_given_paths():
    header = put("common.h", HEADER)
    put("k.cl", INCLUDER)
    assert fix("k.cl").returncode == 1 and header.read_bytes() == HEADER
    assert fix("k.cl", "common.h").returncode == 0 and is_clean("k.cl")


def test_failed_write_leaves_every_file_as_it_was():
    put("a.cl", NARROWED)
    put("b.cl", NARROWED + b"//" + b"x" * 20000 + b"\n")
    before = snapshot()
    done = fix(
        ".", "--no-cache", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))
    )
    assert done.returncode == 2 and b"b.cl: cannot write it" in done.stderr
    assert snapshot() == before


def test_output_dir_holds_every_input_and_each_builds_with_its_options():
    put("src/a.cl", INCLUDER)
    put("src/common.h", HEADER)
    put("src/b.cl", b'#include "sibling.h"\n' + REJECTED)
    put("src/sibling.h", b"#define missing N\n")
    put("src/b.options", b"-DN=2\n")
    put("sound.cl", SOUND)
    put("out/sound.options", b"-Dout=\n")
    before = snapshot("src")
    for _ in range(2):
        assert fix(".", "--output-dir", "out").returncode == 0
    outputs = snapshot("out")
    assert sorted(outputs) == [
        "out/sound.cl",
        "out/sound.options",
        "out/src/a.cl",
        "out/src/b.cl",
        "out/src/b.options",
    ]
    assert outputs["out/sound.cl"] == SOUND and snapshot("src") == before
    assert clfixer("verify", *PI, "out").returncode == 0


def test_output_dir_keeps_inputs_from_elsewhere_inside_it():
    outside = put("../k.cl", REJECTED).resolve()
    inside = put("sub/k.cl", SOUND).resolve()
    [finding] = findings("fix", "../k.cl", inside, "--output-dir", "out")
    assert finding["path"] == "../k.cl"
    assert snapshot("out") == {f"out{outside}": REJECTED, "out/sub/k.cl": SOUND}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["k.cl", "--output-dir", "."], b"would overwrite the input k.cl"),
        (["k.cl", "out/k.cl", "--output-dir", "out"], b"would overwrite the input out/k.cl"),
        (["k.cl", "--output-dir", "k.cl"], b"not a folder"),
        (["stdin.cl", "-", "--output-dir", "out"], b"would both be written"),
        (["stdin.cl", "--output-dir", "linked"], b"leads out of the output folder"),
    ],
)
def test_output_dir_refuses_to_lose_a_file(words, cause):
    for name in ("k.cl", "out/k.cl", "stdin.cl", "linked/other"):
        put(name, NARROWED)
    Path("linked/stdin.cl").symlink_to("../k.cl")
    before = snapshot()
    done = fix(*words)
    assert done.returncode == 2 and cause in done.stderr and snapshot() == before


def test_example_fails_the_compile_test_until_it_is_fixed():
    shutil.copy(EXAMPLE, "k.cl")
    done = clfixer("verify", *PI, "--format=json", "k.cl")
    assert done.returncode == 1 and b"Compile test with clspv" in done.stderr
    assert {(f["path"], f["rule"]) for f in json.loads(done.stdout)} == {("k.cl", "compile-failed")}
    done = fix("--verify", "k.cl")
    assert done.returncode == 0 and b"Compile test with clspv" in done.stdout and b"1 passed." in done.stdout


def test_missing_compiler_is_no_pass():
    put("k.cl", NARROWED)
    for command in (["verify"], ["fix", "--verify"]):
        done = clfixer(*command, *PI, "k.cl", env={"PATH": os.devnull})
        assert done.returncode == 2 and b"clspv" in done.stderr and done.stderr.count(b"\n") == 1
    assert Path("k.cl").read_bytes() == NARROWED


def test_fix_says_which_command_makes_the_fixes_that_it_could_not():
    put("k.cl", b"kernel void k(global long *p) { p[0] *= p[1]; }")
    assert clfixer("fix", *PI, "k.cl").stdout.endswith(b"2 fixable with `clfixer fix --output-dir DIR`.\n")


def test_extended_attributes_stay_and_the_time_of_change_moves_on():
    kernel = put("k.cl", NARROWED)
    os.setxattr(kernel, "user.origin", b"vendor")
    os.utime(kernel, (1, 1))
    assert clfixer("fix", *PI, kernel).returncode == 0
    assert os.getxattr(kernel, "user.origin") == b"vendor" and kernel.stat().st_mtime > 1


def test_an_unsafe_fix_is_never_served_from_the_cache_without_unsafe():
    source = b"kernel void k(global uchar *out)\n{\n    out[get_global_id(0)] = 1;\n}\n"
    for flags, is_changed in [((), False), (("--unsafe",), True), ((), False)]:
        assert (clfixer("fix", *PI, *flags, "-", stdin=source).stdout != source) == is_changed
