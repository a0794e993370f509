"""Running host programs under the hook, on Debian's PoCL."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest
from command import COMMAND, PI
from harvesting import compile_c

PROGRAMS = Path(__file__).parents[1] / "intercept/programs"
SANITIZER = os.environ.get("SHIM_SANITIZER")
"""`address` or `thread` runs all these tests under that sanitizer."""
SANITIZER_OPTIONS = {
    # The drivers leak, and are not instrumented.
    "ASAN_OPTIONS": "detect_leaks=0",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:die_after_fork=0",
}

KERNEL = """kernel void k(const global uint *in, global uint *out) {
    global uint *p = in;
    out[get_global_id(0)] = p[get_global_id(0)] % 25u / 5u;
}
"""
"""For builder.c. It drops a `const`, so with -Werror it builds only if it was fixed."""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Tests that start with an empty cache of ours keep PoCL's.
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.join(os.environ["XDG_CACHE_HOME"], "pocl"))
    Path("k.cl").write_text(KERNEL)


@cache
def host(name, *flags):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return str(compile_c(PROGRAMS / f"{name}.c", Path(folder), "-pthread", *flags))


def spy_library():
    return host("spy", "-shared", "-fPIC", "-Wl,--no-as-needed")


@cache
def sanitizer_runtime(sanitizer):
    question = ["cc", f"-print-file-name=lib{sanitizer[0]}san.so"]
    return subprocess.run(question, capture_output=True, text=True, check=True).stdout.strip()


def run(*command, options=PI, stdin=b"", env=None, launcher=(), sanitizer=SANITIZER):
    """With a `sanitizer`, the shim is compiled for it, and a report of it fails the test."""
    env = os.environ | (env or {})
    if sanitizer:
        # Its library must come first in the program, and stay out of clfixer's own processes. It needs
        # libstdc++ from the start, or pyopencl's first exception ends the program.
        first = f'LD_PRELOAD="{sanitizer_runtime(sanitizer)}:libstdc++.so.6:$LD_PRELOAD" exec "$@"'
        command = "/bin/sh", "-c", first, "sh", *command
        env |= {"CC": f"cc -g -fsanitize={sanitizer}", **SANITIZER_OPTIONS}
    words = [*launcher, *COMMAND, "run", *options, "--", *command]
    done = subprocess.run(words, input=stdin, capture_output=True, env=env)
    assert b"Sanitizer: " not in done.stderr, done.stderr.decode()
    return done


def build(*lines, **keywords):
    """What builder.c prints for each line, and the whole of stderr."""
    done = run(host("builder"), stdin="".join(f"{line}\n" for line in lines).encode(), **keywords)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().splitlines()[1:], done.stderr.decode()


def remarks(stderr):
    text = stderr if isinstance(stderr, str) else stderr.decode()
    return [line for line in text.splitlines() if line.startswith("clfixer:")]


def dumped(folder="dump"):
    """Each dumped program's name, with whether it was changed."""
    return {
        path.stem: path.read_bytes() != Path(folder, "fixed", path.name).read_bytes()
        for path in Path(folder).glob("*.cl")
    }
