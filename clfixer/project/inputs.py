"""Reads a kernel file and its build options, and refuses input that is not source text."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from clfixer.core.errors import ClfixerError, errors_about
from clfixer.core.options import BuildOptions
from clfixer.core.paths import options_path
from clfixer.frontend import Program
from clfixer.project import intercept_layer
from clfixer.project.discovery import STDIN

MAX_BYTES = 16 << 20


def read_program(
    path: str,
    options: BuildOptions,
    configured: Sequence[BuildOptions] = (BuildOptions(),),
    *,
    from_stdin: bool = False,
) -> Program:
    """One build for each of `configured`. The file's options files override those, and `options` both."""
    source = read_text_file(STDIN if from_stdin else path)
    files = read_options_files(path)
    own = [_parse_options(name, data) for name, data in files.items()] or [BuildOptions()]
    first, *others = dict.fromkeys(_layered(base, each, options) for base in configured for each in own)
    is_whole = not any(map(intercept_layer.is_for_linking, files))
    return Program(source, path, first, is_whole=is_whole, variants=tuple(others))


def with_prelude(program: Program, paths: Iterable[str], read: Callable[[str], bytes]) -> Program:
    """Puts the files in front of the program. If it is one of them, it gets only the earlier ones."""
    prelude = tuple(takewhile(lambda path: os.path.realpath(path) != os.path.realpath(program.path), paths))
    return program._replace(prelude=prelude, headers=tuple((path, read(path)) for path in prelude))


def read_options_files(source_path: str) -> dict[str, bytes]:
    if source_path == STDIN:
        return {}
    own = options_path(source_path)
    paths = [own] if os.path.lexists(own) else intercept_layer.options_files(source_path)
    return {path: read_text_file(path) for path in paths}


def _parse_options(path: str, data: bytes) -> BuildOptions:
    with errors_about(path):
        text = data.removesuffix(b"\0").decode("utf-8-sig", "surrogateescape")
        # The line breaks are the file's, not the host's.
        return BuildOptions.parse(text).as_spelled(" ".join(text.split()))


def _layered(configured: BuildOptions, own: BuildOptions, given: BuildOptions) -> BuildOptions:
    # Of two folders that hold a header, the first wins.
    folders = own.include_dirs + given.include_dirs + configured.include_dirs
    return configured.then(own).then(given)._replace(include_dirs=folders)


def require_text(data: bytes, path: str, max_bytes: int = MAX_BYTES) -> None:
    if len(data) > max_bytes:
        raise ClfixerError(f"{path}: larger than {max_bytes >> 20} MiB, the most that clfixer reads")
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):
        raise ClfixerError(f"{path}: UTF-16 or UTF-32 text, which is not read; save it as UTF-8")
    # A dump of a C string may end in its terminator.
    if b"\0" in data.removesuffix(b"\0"):
        raise ClfixerError(f"{path}: a binary file (or UTF-16 text), not source: it holds NUL bytes")


def read_text_file(path: str, max_bytes: int = MAX_BYTES) -> bytes:
    with errors_about(path), open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
        data = file.read(max_bytes + 1)
    require_text(data, path, max_bytes)
    return data
