"""Running `clfixer` as a user does, and small kernels to run it on."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "corpus/examples/fft25.cl"
COMMAND = [sys.executable, "-m", "clfixer"]
PI = ("--target", "clvk-v3d")

SOUND = b"kernel void k(global uint *out)\n{\n    out[get_global_id(0)] = 1u;\n}\n"
NARROWED = b"""kernel void k(global uint *out)
{
    uint me = out[0] % 25u;
    out[1] = me / 5u;
}
"""
"""An error on a Pi, at line 4, with a safe fix."""
REJECTED = b"kernel void k(global uint *out)\n{\n    out[0] = missing;\n}\n"
WARNED = b"__attribute__((made_up)) kernel void k(global uint *out)\n{\n    out[0] = 1u;\n}\n"
HEADER = b"static uint fifth(uint x)\n{\n    return x / 5u;\n}\n"
"""Narrowed at line 3 when INCLUDER calls it."""
INCLUDER = b'#include "common.h"\nkernel void k(global uint *out)\n{\n    out[1] = fifth(out[0] % 25u);\n}\n'


def clfixer(*words, stdin=b"", env=None, **options):
    done = subprocess.run(
        [*COMMAND, *words], input=stdin, capture_output=True, env=os.environ | (env or {}), **options
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def findings(*words, **options):
    done = clfixer(*words, "--format", "json", **options)
    assert done.returncode in (0, 1), done.stderr.decode()
    return json.loads(done.stdout)


def on_terminal(*words, **env):
    """Everything that the command shows on a terminal."""
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen([*COMMAND, *words], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with EIO.
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return shown


def put(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def snapshot(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def git(*words, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, **options).stdout


def places(*words, **options):
    return [(os.path.normpath(f["path"]), f["line"], f["rule"]) for f in findings(*words, **options)]
