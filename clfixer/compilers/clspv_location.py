"""Finds clspv where clvk does, since a build of clvk leaves it off PATH."""

import mmap
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from clfixer.core.errors import ClfixerError

_VARIABLE = "CLVK_CLSPV_PATH"
_SYSTEM_FILES = ("/usr/local/etc/clvk.conf", "/etc/clvk.conf")


def locate_clspv() -> str | None:
    """The one that clvk is told to use, or else the one on PATH, or else the one that came with clvk."""
    for origin, name in _settings():
        if path := shutil.which(name):
            return os.path.abspath(path)
        raise ClfixerError(f"{origin} names {name!r} as clspv, and that is not an executable file")
    found = shutil.which("clspv") or next(filter(None, map(shutil.which, _with_clvk())), None)
    return os.path.abspath(found) if found else None


def configuration(environment: Mapping[str, str], folder: str) -> list[str]:
    """The lines of every file that clvk reads in a process with this environment and working directory."""
    files = *_SYSTEM_FILES, "clvk.conf", environment.get("CLVK_CONFIG_FILE", "")
    return [line for file in files for line in _lines(os.path.join(folder, file))]


def named_in(environment: Mapping[str, str], lines: list[str]) -> Iterator[str]:
    """Each command that is set as clspv, the one that counts first."""
    return filter(None, (environment.get(_VARIABLE), *values_of("clspv_path", lines)))


def values_of(setting: str, lines: Sequence[str]) -> Iterator[str]:
    """From the lines of a configuration, the one that counts first."""
    pairs = (line.partition("=") for line in reversed(lines))
    return (value.strip() for key, _, value in pairs if key.strip() == setting)


def _settings() -> Iterator[tuple[str, str]]:
    """Where clspv is named, and how, in the order of precedence of clvk's src/config.cpp."""
    if name := os.environ.get(_VARIABLE):
        yield _VARIABLE, name
    if (file := os.environ.get("CLVK_CONFIG_FILE")) and (name := _configured_in(file)):
        yield file, name
    # The working directory may be someone else's checkout, which must not choose what runs.
    if name := _configured_in("clvk.conf"):
        path = Path(os.path.realpath(name))
        if os.path.isabs(name) and path.name == "clspv" and not path.is_relative_to(Path.cwd()):
            yield "clvk.conf", name
    for file in _SYSTEM_FILES:
        if name := _configured_in(file):
            yield file, name


def _configured_in(file: str) -> str | None:
    return next(named_in({}, _lines(file)), None)


def _with_clvk() -> Iterator[str]:
    for library in _libraries():
        yield str(library.with_name("clspv"))
        if library.name.startswith("libOpenCL") or "clvk" in library.name:
            yield from built_in_path(library)


def _libraries() -> Iterator[Path]:
    """Those that the ICD loader would load, and then each libOpenCL on the library path."""
    vendors = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    files = [vendors] if vendors.suffix == ".icd" else sorted(vendors.glob("*.icd"))
    names = [*_listed("OCL_ICD_FILENAMES"), *(line.strip() for file in files for line in _lines(file)[:1])]
    folders = [*_listed("LD_LIBRARY_PATH"), "/usr/local/lib"]
    for name in (*names, str(vendors), "libOpenCL.so.1", "libOpenCL.so"):
        paths = (os.path.join(folder, name) for folder in folders)
        if path := next(filter(os.path.isfile, paths), None):
            yield Path(path).resolve()


def built_in_path(library: Path) -> Iterator[str]:
    """clvk's default is the place where clspv was built, which the library holds as a string."""
    with (
        suppress(OSError, ValueError),
        library.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if (end := data.find(b"/clspv\0")) >= 0:
            yield os.fsdecode(data[data.rfind(b"\0", 0, end) + 1 : end]) + "/clspv"


def _listed(variable: str) -> list[str]:
    return [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _lines(file: str | Path) -> list[str]:
    with suppress(OSError):
        if os.path.isfile(file):
            return os.fsdecode(Path(file).read_bytes().replace(b"\0", b"")).splitlines()
    return []
