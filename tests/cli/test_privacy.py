"""What clfixer writes is at no moment more open than the text in it."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from command import HEADER, INCLUDER, NARROWED, PI, SOUND, clfixer, put

from clfixer.core.permissions import mode_of_copy

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    return {str(path): path.stat().st_mode & 0o777 for path in (Path(folder), *Path(folder).rglob("*"))}


def test_copies_take_the_strictest_mode_of_their_sources():
    put("a/secret.cl", NARROWED).chmod(0o600)
    put("a/secret.options", b"-DKEY=1")
    put("closed/k.cl", SOUND).parent.chmod(0o700)
    put("mixed/a.cl", INCLUDER)
    put("mixed/common.h", HEADER).chmod(0o640)
    put("mixed/open.cl", SOUND).chmod(0o444)
    assert clfixer("fix", *PI, ".", "--output-dir", "out").returncode == 0
    found = modes("out")
    assert found.pop("out/mixed/common.h", 0o640) == 0o640
    assert found == {
        **dict.fromkeys(["out", "out/mixed"], 0o755),
        **dict.fromkeys(["out/a", "out/closed"], 0o700),
        **dict.fromkeys(["out/a/secret.cl", "out/a/secret.options", "out/closed/k.cl"], 0o600),
        "out/mixed/a.cl": 0o640,
        "out/mixed/open.cl": 0o644,
    }


def test_a_copy_of_standard_input_is_private():
    clfixer("fix", "-", "--output-dir", "out/deep", stdin=SOUND)
    assert modes("out") == {"out": 0o700, "out/deep": 0o700, "out/deep/stdin.cl": 0o600}


@pytest.mark.parametrize(("source", "older"), [(0o600, 0o666), (0o644, 0o600)])
def test_replacing_a_copy_never_opens_it(source, older):
    put("k.cl", NARROWED).chmod(source)
    put("out/k.cl", b"older").chmod(older)
    clfixer("fix", *PI, "k.cl", "--output-dir", "out")
    assert modes("out") == {"out": 0o755, "out/k.cl": 0o600}


def test_a_baseline_is_as_private_as_the_lines_that_it_quotes():
    put("open.cl", NARROWED)
    put("sound.cl", SOUND).chmod(0o600)
    for mode in (0o644, 0o600):
        put("k.cl", NARROWED).chmod(mode)
        clfixer("check", *PI, ".", "--baseline", "known.json", "--write-baseline")
        assert modes("known.json") == {"known.json": mode}


@pytest.mark.parametrize("words", [[], ["--output-dir", "old"], ["--output-dir", "new"]])
def test_a_file_is_private_from_its_first_moment(words):
    put("src/k.cl", NARROWED).chmod(0o600)
    put("old/src/k.cl", b"older")
    script = """
import glob, os, sys
from clfixer.cli import main
def watch(event, arguments):
    if event in ("os.chown", "os.chmod", "os.rename"):
        for path in glob.glob("**/.clfixer-*", recursive=True):
            print("mode", oct(os.stat(path).st_mode & 0o777))
sys.addaudithook(watch)
main(sys.argv[1:])
"""
    done = subprocess.run([sys.executable, "-c", script, "fix", *PI, "src", *words], capture_output=True)
    assert {line for line in done.stdout.splitlines() if line.startswith(b"mode")} == {b"mode 0o600"}


@pytest.mark.parametrize(("mode", "left"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_another_group_gets_only_what_everyone_had(mode, left):
    (source := put("k.cl", SOUND)).chmod(mode)
    assert mode_of_copy("copy.cl", ["k.cl"], source.stat().st_gid) == mode
    assert mode_of_copy("copy.cl", ["k.cl"], source.stat().st_gid + 1) == left


@pytest.mark.skipif(sys.platform != "linux", reason="Linux keeps access control lists in extended attributes")
def test_a_folders_default_access_list_lets_nobody_in():
    for name in ("src/k.cl", "src/new.cl", "out/src/k.cl"):
        put(name, NARROWED).chmod(0o640)
    # Version 2, then tag, permissions and id for the owner, user 1234, the group, the mask and others.
    entries = [(1, 7, -1), (2, 7, 1234), (4, 5, -1), (16, 7, -1), (32, 0, -1)]
    default = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    for folder in ("src", "out/src"):
        os.setxattr(folder, "system.posix_acl_default", default)
    clfixer("fix", *PI, "src", "--output-dir", "out")
    clfixer("fix", *PI, "src")
    assert modes("out/src/new.cl") == {"out/src/new.cl": 0o600}
    for name in ("src/k.cl", "out/src/k.cl"):
        assert Path(name).read_bytes() != NARROWED and modes(name) == {name: 0o640}
        assert "system.posix_acl_access" not in os.listxattr(name)
