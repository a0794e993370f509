"""Spellings of the command line that compilers take, and mistakes in it."""

import os
import re
import shlex
from pathlib import Path

import pytest
from command import NARROWED, PI, ROOT, clfixer, put

from clfixer.cli import main

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("N == 8", "-DN=8"),
        ("N == 8", "-D N=8 -j2"),
        ("N == -8", "'-DN=-4 - 4' -j=2"),
        ("N == 8", "-UN -DN=8"),
        ("!defined N", "-DN=8 -UN"),
        ("N == 8 && !defined M", "-DN=4 -DM -U N -DN=8 -UM"),
        ("__has_include(<a.h>) && __has_include(<b.h>)", "-Ia -I b"),
        ("__has_include(<a.h>)", "-I=a --exclude=-b"),
        ("__OPENCL_C_VERSION__ == 200", "-cl-std=CL2.0"),
        ("__OPENCL_C_VERSION__ == 300", "-cl-std CL2.0 --std=3.0"),
        ("defined __cplusplus", "-xhip"),
        ("defined __cplusplus", "-x=cu"),
    ],
)
def test_build_options_reach_the_parser(condition, words):
    put("a/a.h", b"")
    put("b/b.h", b"")
    source = f"#if !({condition})\n#error\n#endif\n".encode()
    assert clfixer("check", "-", *shlex.split(words), stdin=source).returncode == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "missing command"),
        ("chek", "'check'"),
        ("check", "PATH"),
        ("check k.cl -D", "'-D' requires an argument"),
        ("check k.cl -cl-mad-enable", "no such option: -cl-mad-enable"),
        ("check k.cl --diff", "use `clfixer fix --diff`"),
        ("check k.cl --format xml", "'sarif'"),
        ("check k.cl --config a --no-config", "not allowed with"),
        ("check k.cl --no-baseline --baseline a", "not allowed with"),
        ("check k.cl --no-baseline --write-baseline", "not allowed with"),
        ("fix k.cl --diff=yes", "does not take a value (see"),
        ("fix k.cl -I --diff", "-I needs a value"),
        ("fix k.cl --output-dir --diff", "--output-dir needs a value"),
        ("verify k.cl --unsafe", "need --replay"),
        ("run --", "PROGRAM"),
        ("rules a b", "extra argument"),
        ("targets clvk --from-device pocl", "not allowed with"),
        ("completion", "bash, zsh, fish"),
    ],
)
def test_mistake_gets_one_line(words, cause, capfd):
    put("k.cl", NARROWED)
    assert main(words.split()) == 2
    out, err = capfd.readouterr()
    [line] = err.splitlines()
    assert not out and line.startswith("clfixer: error: ") and cause in line and line.endswith("--help`)")


@pytest.mark.parametrize("separator", [["--"], []])
def test_run_leaves_the_programs_words_alone(separator):
    words = [b"-h", b"--", b"--target", b"--unsafe", b"", b"-DN=8", b"\xff", b"*"]
    done = clfixer("run", *PI, *separator, "printf", "[%s]", *words)
    assert (done.returncode, done.stdout) == (0, b"".join(b"[%s]" % word for word in words))


def test_file_name_need_not_be_utf_8():
    kernel = put(os.fsdecode(b"\xff.cl"), NARROWED)
    assert clfixer("fix", *PI, kernel).returncode == 0 and kernel.read_bytes() != NARROWED


@pytest.mark.parametrize("command", ["check", "fix", "verify", "run"])
def test_help_has_the_documented_options(command, capfd):
    rows = (line.split(" | ") for line in Path(ROOT, "docs/cli.md").read_text().splitlines())
    cells = [row[0] for row in rows if row[0].startswith("| `-") and command in row[1].split(", ")]
    documented = set(re.findall(r"`(-[\w-]+)", " ".join(cells)))
    assert main([command, "-h"]) == 0
    shown = set(re.findall(r"^  (?:-\S+, )?(-[\w-]+)", capfd.readouterr().out, re.MULTILINE))
    assert shown == documented | {"--help"}
