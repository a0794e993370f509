"""Reading a kernel and its build options, and refusing what is not one."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE

from clfixer.discovery import STDIN
from clfixer.errors import ClfixerError
from clfixer.options import BuildOptions
from clfixer.paths import options_path
from clfixer.program import Program

MAX_BYTES = 16 << 20


def read_program(path: str, options: BuildOptions) -> Program:
    """`options` come after those in the file's `.options`, and so win."""
    source = _read(path)
    text = (read_options_file(path) or b"").decode("utf-8-sig", "surrogateescape")
    try:
        return Program(source, path, BuildOptions.parse(text).then(options))
    except ClfixerError as error:
        raise ClfixerError(f"{options_path(path)}: {error}") from None


def read_options_file(source_path: str) -> bytes | None:
    path = options_path(source_path)
    return _read(path) if source_path != STDIN and os.path.lexists(path) else None


def require_text(data: bytes, path: str) -> None:
    if len(data) > MAX_BYTES:
        raise ClfixerError(f"{path}: larger than {MAX_BYTES >> 20} MiB, the most that clfixer reads")
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):
        raise ClfixerError(f"{path}: UTF-16 or UTF-32 text, which OpenCL compilers reject; save it as UTF-8")
    # A dump of a C string may end in its terminator.
    if b"\0" in data.removesuffix(b"\0"):
        raise ClfixerError(f"{path}: a binary file (or UTF-16 text), not kernel source: it holds NUL bytes")


def _read(path: str) -> bytes:
    try:
        with open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ClfixerError(f"{path}: {error.strerror}") from None
    require_text(data, path)
    return data
