import json
import re
import subprocess
from pathlib import Path

import pytest
from command import NARROWED, REJECTED, ROOT, SOUND, WARNED, clfixer, places, put, snapshot

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(autouse=True)
def configured(project):
    put("clfixer.toml", b'targets = ["clvk-v3d"]\nbaseline = "known.json"\n')


def write(*paths):
    assert clfixer("check", "--write-baseline", *paths).returncode == 0
    return [entry["path"] for entry in json.loads(Path("known.json").read_text())["findings"]]


def test_only_new_findings_show_after_lines_move():
    put("src/é k.cl", NARROWED)
    assert write(".") == ["src/é k.cl"]
    moved = b"\n\n" + NARROWED.replace(b"    ", b"\t").replace(b"\n", b"\r\n")
    put("src/é k.cl", moved)
    done = clfixer("check", "é k.cl", cwd="src")
    assert done.returncode == 0 and b"Left out 1 known finding" in done.stdout
    put("src/é k.cl", moved + NARROWED.replace(b" k(", b" second("))
    assert places("check", ".") == [("src/é k.cl", 11, "narrowed-division")]
    assert len(places("check", ".", "--no-baseline")) == 2


def test_writing_for_some_paths_keeps_the_entries_of_the_others():
    for name in "abcd":
        put(f"{name}.cl", WARNED)
    write(".")
    put("b.cl", SOUND)
    Path("c.cl").unlink()
    assert write("a.cl", "b.cl") == ["a.cl", "d.cl"]


def test_writing_for_some_rules_keeps_the_entries_of_the_others():
    put("k.cl", NARROWED)
    assert write(".") == write(".", "--select", "int64") == ["k.cl"]


def test_known_syntax_error_is_no_silent_pass():
    put("k.cl", REJECTED)
    write(".")
    assert b"keep 1 file from being checked in full" in clfixer("check", ".").stdout


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (b'{"version": 2}', b"needs a newer clfixer"),
        (b"<<<<<<< HEAD", b"not a baseline"),
        (b'{"name": "some other file"}', b"not a baseline"),
        (b'{"version": 1, "findings": [{"path": "k.cl"}]}', b"an entry needs"),
    ],
)
def test_unreadable_baseline_is_not_overwritten(stored, cause):
    put("k.cl", WARNED)
    put("known.json", stored)
    before = snapshot()
    done = clfixer("check", "--write-baseline", ".")
    assert done.returncode == 2 and cause in done.stderr and snapshot() == before


def test_missing_baseline_says_how_to_make_it():
    done = clfixer("check", put("k.cl", SOUND))
    assert done.returncode == 2 and b"--write-baseline" in done.stderr


def test_documented_steps_end_green():
    page = (ROOT / "docs/adopting.md").read_text()
    put("clfixer.toml", re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0].encode())
    put("kernels/a.cl", NARROWED)
    put("kernels/b.cl", b"kernel void k(global long *p)\n{\n    p[0] *= p[1];\n}\n")
    commands = [
        line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()
    ]
    statuses = [subprocess.run(line, shell=True, capture_output=True).returncode for line in commands]
    assert statuses == [int("fix --no-baseline" in line) for line in commands]
    assert Path("kernels/a.cl").read_bytes() != NARROWED
