"""Identifies a driver's compiler, which version strings do not: clvk's names neither its build nor clspv."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers import clspv_location
from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry
from clfixer.intercept.devices import CLVK_VERSION, Device
from clfixer.intercept.wire import Reply, Request

POCL_VERSION = "PoCL HSTR"

_VARIABLES = ("CLVK_", "POCL_", "PATH=")
"""How the entries of the program's environment begin that the shim sends."""
_WITHOUT_EFFECT = re.compile(r"PATH|\w+_(?:CACHE_DIR|TEMP_DIR|DEBUG|LOG\w*)")


class Stamp(NamedTuple):
    path: str
    size: int
    modified: int
    changed: int
    """Unlike the time of modification, an installer cannot set this."""


class Driver(NamedTuple):
    """All that decides what a source and its options are compiled to."""

    device: Device
    files: tuple[Stamp, ...]
    """The driver's library, and each clspv that it may run."""
    settings: tuple[str, ...]
    """Environment variables, the size of the context's `printf` buffer, and lines of configuration files."""


def driver_queries() -> Reply:
    """What the shim is to report with a build: the library of these drivers, and these variables."""
    drivers = [("identify-driver", part.encode()) for part in (CLVK_VERSION, POCL_VERSION)]
    variables = [("driver-variable", start.encode()) for start in _VARIABLES]
    return [*drivers, *variables, ("report-printf-size", CLVK_VERSION.encode())]


def identify(device: Device, request: Request, *, use_cache: bool) -> Driver | None:
    """None for a driver whose workings clfixer does not know."""
    folder = os.fsdecode(request["folder"][0])
    files = [*_stamps(os.path.join(folder, os.fsdecode(each)) for each in request["driver-library"])]
    if not files:
        return None
    environment = dict(os.fsdecode(each).partition("=")[::2] for each in request["driver-variable"])
    settings = sorted(f"{name}={v}" for name, v in environment.items() if not _WITHOUT_EFFECT.fullmatch(name))
    if device.is_clvk:
        lines = clspv_location.configuration(environment, folder)
        settings += lines
        commands = [*clspv_location.named_in(environment, lines), *_default_clspv(files[0], use_cache)]
        # A shell runs the command, so it may be an interpreter and its script.
        words = {word for command in commands for word in (command, *command.split())}
        files += _stamps(_found(word, folder, environment.get("PATH")) for word in sorted(words))
    return Driver(device, tuple(files), tuple(settings))


def clspv_options(request: Request, driver: Driver | None) -> str:
    """From `CLVK_CLSPV_OPTIONS`, or else from clvk's configuration files."""
    configured = clspv_location.values_of("clspv_options", driver.settings if driver else ())
    return os.fsdecode(b" ".join(request["clspv-options"])) or next(configured, "")


@cache
def installed_tools() -> tuple[tuple[str, int], ...]:
    """The paths and dates of clspv and spirv-val, for the cache's key. Empty unless both are found."""
    try:
        paths = [path for path in (clspv_location.locate_clspv(), shutil.which("spirv-val")) if path]
    except ClfixerError:  # A wrong setting for clvk must not stop the fixes for another driver.
        return ()
    return tuple((path, os.stat(path).st_mtime_ns) for path in paths) if len(paths) == 2 else ()


def _found(word: str, folder: str, search_path: str | None) -> str:
    return ("/" not in word and shutil.which(word, path=search_path)) or os.path.join(folder, word)


@cache
def _default_clspv(library: Stamp, use_cache: bool) -> list[str]:
    def search() -> list[str]:
        return list(clspv_location.built_in_path(Path(library.path)))

    # A clvk that has clspv inside is over 100 MB, and the search reads all of it.
    return Entry[list[str]](("default clspv", library)).load_or(search) if use_cache else search()


def _stamps(paths: Iterator[str]) -> Iterator[Stamp]:
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            yield Stamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
