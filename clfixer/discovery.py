"""From the paths that the user gave to the files that they mean."""

import os
from collections.abc import Iterable, Iterator

from clfixer.errors import ClfixerError
from clfixer.paths import options_path

STDIN = "-"
STDIN_FILE_NAME = "stdin.cl"
SOURCE_SUFFIXES = (".cl", ".clc", ".ocl", ".opencl")


def is_source(path: str) -> bool:
    return path.lower().endswith(SOURCE_SUFFIXES)


def find_sources(paths: Iterable[str], *, skip_folder: str | None = None) -> list[str]:
    """Each file once, spelled as it was given."""
    skipped = os.path.realpath(skip_folder) if skip_folder else None
    found: dict[str, str] = {}
    for path in paths:
        for source in _search(path, skipped) if path != STDIN and os.path.isdir(path) else [path]:
            found.setdefault(_identity(source), source)
    # A shell's `dump/*` names the options along with their kernels.
    companions = {options_path(path) for path in found if is_source(path)}
    return [path for identity, path in found.items() if identity not in companions]


def _identity(path: str) -> str:
    """A link to a file stays apart from that file: it has options and neighbours of its own."""
    folder, name = os.path.split(path)
    return path if path == STDIN else os.path.join(os.path.realpath(folder), name)


def _search(folder: str, skipped: str | None) -> list[str]:
    sources = list(_walk(folder, skipped))
    if not sources:
        raise ClfixerError(f"{folder}: no kernel sources ({', '.join(SOURCE_SUFFIXES)}) in this folder")
    ignored = _ignored_by_git(folder)
    # Where git ignores them all, as in a folder of dumps, they are what the user means.
    return [path for path in sources if path not in ignored] or sources


def _walk(top: str, skipped: str | None) -> Iterator[str]:
    for folder, folders, names in os.walk(top, onerror=_unreadable):
        if folder != top and ("pyvenv.cfg" in names or os.path.realpath(folder) == skipped):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.join(folder, name)
            # Hidden ones are editors' locks and macOS's `._` files. A dangling link is kept, to be reported.
            if is_source(name) and name[0] != "." and (os.path.isfile(path) or not os.path.exists(path)):
                yield path


def _unreadable(error: OSError) -> None:
    raise error


def _ignored_by_git(folder: str) -> set[str]:
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "-o", "-i", "--exclude-standard"]
    try:
        listing = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).stdout
    except FileNotFoundError:
        return set()
    return {os.path.join(folder, name) for name in os.fsdecode(listing).split("\0") if is_source(name)}
