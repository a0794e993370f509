"""Compiles the shim, on first use, so that installing clfixer needs no C compiler."""

import hashlib
import os
import shlex
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry, cache_folder, read_private, write_private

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


def shim_path(scratch: str) -> str:
    """Put the compiled shim in the cache, or in the folder `scratch` if it cannot be loaded from there."""
    compiler = os.environ.get("CC") or "cc"
    key = "shim", compiler, sysconfig.get_platform(), os.confstr("CS_GNU_LIBC_VERSION")
    code = Entry[bytes](key).load_or(lambda: _compile(compiler, Path(scratch, "compiled.so")))
    name = f"libclfixer-{hashlib.sha256(code).hexdigest()[:16]}.so"
    path = os.path.join(cache_folder(), "shim", name)
    if not UNQUOTABLE & set(path):
        with suppress(OSError):
            if not os.path.exists(path) or read_private(path) != code:
                write_private(path, code)
            if not os.statvfs(path).f_flag & os.ST_NOEXEC:
                return path
    Path(scratch, name).write_bytes(code)
    return os.path.join(scratch, name)


def _compile(compiler: str, output: Path) -> bytes:
    files = sorted(path.name for path in SOURCES.glob("*.c"))
    try:
        command = [*shlex.split(compiler), *FLAGS, *files, "-o", str(output), "-ldl"]
        done = subprocess.run(command, cwd=SOURCES, input="", capture_output=True, errors="replace")
    except (OSError, ValueError):
        raise ClfixerError(
            f"the hook needs a C compiler once, and {compiler!r} does not start; install gcc or set CC"
        ) from None
    if done.returncode:
        lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
        reason = next((line for line in lines if "error" in line), lines[0])
        raise ClfixerError(f"{compiler} could not compile the hook's shim: {reason}")
    return output.read_bytes()
