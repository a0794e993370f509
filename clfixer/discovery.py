"""From the paths that the user gave to the files that they mean."""

import os
from collections.abc import Callable, Iterable, Iterator

from clfixer import embedded
from clfixer.errors import ClfixerError
from clfixer.intercept_layer import is_by_product
from clfixer.language import CPP_SUFFIXES, HEADER_SUFFIXES, HIP_SUFFIXES, OPENCL_SUFFIXES, includes_runtime
from clfixer.paths import options_path, steps_down

STDIN = "-"
STDIN_FILE_NAME = "stdin.cl"
SOURCE_SUFFIXES = OPENCL_SUFFIXES + HIP_SUFFIXES
_LONGEST_HEAD = 1 << 20


def is_source(path: str) -> bool:
    """As opposed to a header."""
    name = path.lower()
    return name.endswith(SOURCE_SUFFIXES + CPP_SUFFIXES) and not name.endswith(HEADER_SUFFIXES)


def _holds_kernels(path: str) -> bool:
    name = path.lower()
    if name.endswith(CPP_SUFFIXES + embedded.HOST_SUFFIXES) and os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(_LONGEST_HEAD)
        return (name.endswith(CPP_SUFFIXES) and includes_runtime(head)) or embedded.holds_kernels(path, head)
    # A dangling link is kept, to be reported.
    return name.endswith(SOURCE_SUFFIXES) and (os.path.isfile(path) or not os.path.exists(path))


def find_sources(
    paths: Iterable[str],
    *,
    skip_folder: str | None = None,
    excludes: Callable[[str], bool] = lambda path: False,
    filter_named: bool = False,
) -> list[str]:
    """Each file once, spelled as it was given. What is named is taken as it is, unless `filter_named`."""
    skipped = os.path.realpath(skip_folder) if skip_folder else None
    found: dict[str, str] = {}
    for path in paths:
        is_there = path != STDIN and os.path.exists(path)
        if filter_named and is_there and _is_left_out(path, excludes):
            continue
        is_excluded = is_there and excludes(path)
        is_folder = is_there and os.path.isdir(path)
        for source in _search(path, skipped, None if is_excluded else excludes) if is_folder else [path]:
            found.setdefault(_identity(source), source)
    # A shell's `dump/*` names the options along with their kernels.
    companions = {options_path(path) for path in found if is_source(path)}
    sources = [path for identity, path in found.items() if identity not in companions]
    return [path for path in sources if not is_by_product(path)] or sources


def _is_left_out(path: str, excludes: Callable[[str], bool]) -> bool:
    # An excluded folder may have a configuration of its own, which knows nothing of that.
    steps = steps_down(os.getcwd(), os.path.abspath(path)) or [path]
    return any(map(excludes, steps)) or not (os.path.isdir(path) or _holds_kernels(path))


def _identity(path: str) -> str:
    """A link to a file stays apart from that file: it has options and neighbours of its own."""
    folder, name = os.path.split(path)
    return path if path == STDIN else os.path.join(os.path.realpath(folder), name)


def _search(folder: str, skipped: str | None, excludes: Callable[[str], bool] | None) -> list[str]:
    sources = list(_walk(folder, skipped, excludes or (lambda path: False)))
    if not sources:
        raise ClfixerError(f"{folder}: no kernel sources ({', '.join(SOURCE_SUFFIXES)}) in this folder")
    ignored = _ignored_by_git(folder)
    # Where git ignores them all, as in a folder of dumps, they are what the user means.
    return [path for path in sources if path not in ignored] or sources


def _walk(top: str, skipped: str | None, excludes: Callable[[str], bool]) -> Iterator[str]:
    for folder, folders, names in os.walk(top, onerror=_unreadable):
        if folder != top and ("pyvenv.cfg" in names or os.path.realpath(folder) == skipped):
            folders.clear()
            continue
        # Hidden files are editors' locks and macOS's `._` files.
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not excludes(os.path.join(folder, name))
        )
        paths = (os.path.join(folder, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if not excludes(path) and _holds_kernels(path))


def _unreadable(error: OSError) -> None:
    raise error


def _ignored_by_git(folder: str) -> set[str]:
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "-o", "-i", "--exclude-standard"]
    try:
        listing = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).stdout
    except FileNotFoundError:
        return set()
    return {os.path.join(folder, name) for name in os.fsdecode(listing).split("\0")}
