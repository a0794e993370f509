"""Compiles the shim, on first use, so that installing clfixer needs no C compiler."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry, cache_folder, read_private, trim, write_private

SOURCES = Path(__file__).parent / "shim"
FLAGS = (
    *("-std=gnu11", "-O1", "-D_GNU_SOURCE", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread"),
    # Our dlsym must reach glibc's by a tail call.
    "-foptimize-sibling-calls",
    # A loader may close its layers while the application's objects still need us.
    "-Wl,-z,nodelete,-Bsymbolic",
)
UNQUOTABLE = set(" :$")
"""What the dynamic linker does not take literally in LD_PRELOAD."""
KEPT_BYTES = 4 << 20
"""For the shims of other versions and compilers."""

_PRINT_OUTPUT = """
folder=$(command -p mktemp -d "$0/clfixer-XXXXXXXX") || exit
trap 'command -p rm -rf "$folder"' EXIT
TMPDIR=$folder "$@" -o "$folder/shim.so" >&2 && command -p cat "$folder/shim.so"
"""
"""A script that runs a compiler. In a session of its own, it cleans up even if clfixer is killed."""


def shim_code() -> bytes:
    compiler = os.environ.get("CC") or "cc"
    key = "shim", compiler, os.uname().machine, sys.maxsize, os.confstr("CS_GNU_LIBC_VERSION")
    return Entry[bytes](key).load_or(lambda: _compiled(compiler))


def installed(code: bytes) -> str | None:
    """The shim's path in the cache. None if it cannot be loaded from there."""
    path = os.path.join(cache_folder(), "shim", f"libclfixer-{hashlib.sha256(code).hexdigest()[:16]}.so")
    if not UNQUOTABLE & set(path):
        with suppress(OSError):
            if not os.path.exists(path) or read_private(path) != code:
                trim(os.path.dirname(path), KEPT_BYTES)
                write_private(path, code)
            if not os.statvfs(path).f_flag & os.ST_NOEXEC:
                return path
    return None


def in_memory(code: bytes) -> int:
    """A descriptor of a file without a name, which lasts as long as a process holds it."""
    descriptor = os.memfd_create("libclfixer.so")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(code)
    return descriptor


def _compiled(compiler: str) -> bytes:
    import shlex  # Most starts compile nothing, and are faster without these.
    import shutil
    import subprocess
    import tempfile

    try:
        name, *options = shlex.split(compiler)
    except ValueError:
        name, options = "", []
    if not (path := shutil.which(name)):
        raise ClfixerError(
            f"the hook needs a C compiler once, and {compiler!r} does not start; install gcc or set CC"
        )
    files = sorted(file.name for file in SOURCES.glob("*.c"))
    command = ["/bin/sh", "-c", _PRINT_OUTPUT, tempfile.gettempdir()]
    command += [os.path.abspath(path), *options, *FLAGS, *files, "-ldl"]
    # Not `subprocess.run`, which on Ctrl-C would kill the shell before it has cleaned up.
    pipe = subprocess.PIPE
    done = subprocess.Popen(
        command, cwd=SOURCES, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    code, log = done.communicate()
    if done.returncode:
        lines = log.decode(errors="replace").splitlines() or [f"exit status {done.returncode}"]
        reason = next((line for line in lines if "error" in line), lines[0])
        raise ClfixerError(f"{compiler} could not compile the hook's shim: {reason}")
    return code
