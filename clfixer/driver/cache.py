"""Keeps results between runs, so that unchanged files are not parsed again. Any failure is a miss."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Generic, TypeVar, cast

from clfixer.core.language import is_python
from clfixer.core.permissions import make_folders, write_owner_only
from clfixer.core.results import Include, Parsed
from clfixer.frontend import Program
from clfixer.frontend.includes import mentions, reach, reading_once
from clfixer.version import VERSION

LIMIT_BYTES = 256 << 20
SHARDS = 64
"""Each shard is trimmed to its share of the limit, so that a write never lists the whole cache."""
BLOCK_BYTES = 4096

Value = TypeVar("Value")


def cached(key: Callable[[Program], object], task: Callable[[Program], Parsed], program: Program) -> Parsed:
    """The result of `task`, which may depend on the program, its headers and the `repr` of its key."""
    with reading_once():
        entry = ProgramEntry[Parsed](program, key(program))
        result = entry.load()
        if result is None:
            result = task(program)
            entry.store(result, result.includes)
    return result


def cache_folder() -> str:
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "clfixer")


def write_private(path: str, data: bytes) -> None:
    """Writes a file in the cache folder, whole or not at all."""
    make_folders(cache_folder())
    if os.stat(cache_folder()).st_uid != os.geteuid():
        raise PermissionError("the cache folder is another user's")
    write_owner_only(path, data)


def read_private(path: str) -> bytes:
    with open(path, "rb") as file:
        # These files hold pickles and code: as root with a user's $HOME, we must not run theirs.
        if os.fstat(file.fileno()).st_uid != os.geteuid():
            raise PermissionError("the cache entry is another user's")
        return file.read()


class Entry(Generic[Value]):
    """The cache file of one value, which depends on nothing but clfixer's code, `content` and `repr(key)`."""

    def __init__(self, key: object, *content: bytes) -> None:
        hasher = hashlib.sha256(_code_version())
        hasher.update(ascii((key, [len(part) for part in content])).encode())
        for part in content:
            hasher.update(part)
        self._digest = hasher.digest()
        self.path = os.path.join(cache_folder(), f"{self._digest[0] % SHARDS:02}", self._digest.hex())

    def load(self) -> Value | None:
        try:
            data = memoryview(read_private(self.path))
        except OSError:
            return None
        if data[:4] != self._checksum(data[4:]):
            return None
        with suppress(OSError):
            os.utime(self.path)
        return cast(Value, pickle.loads(data[4:]))

    def store(self, value: Value) -> None:
        data = pickle.dumps(value)
        room = LIMIT_BYTES // SHARDS - len(data) - BLOCK_BYTES
        if room >= 0:
            _trim(os.path.dirname(self.path), room)
            with suppress(OSError):
                write_private(self.path, self._checksum(data) + data)

    def load_or(self, compute: Callable[[], Value]) -> Value:
        if (value := self.load()) is None:
            self.store(value := compute())
        return value

    def _checksum(self, data: bytes | memoryview) -> bytes:
        return zlib.crc32(data, zlib.crc32(self._digest)).to_bytes(4)


class ProgramEntry(Generic[Value]):
    """An `Entry` for a value that also depends on a program and on every header that it might include.

    Enabled or not, it refuses a program that includes a pipe or a device.
    """

    def __init__(self, program: Program, key: object, *, is_enabled: bool = True) -> None:
        found = reach(program)
        self._headers = [*program.headers, *found.headers]
        names, contents = [name for name, _ in self._headers], [data for _, data in self._headers]
        key = key, program._replace(source=b"", headers=()), names, found.system_headers
        # Python source can give include folders in its own text, where no search here would look.
        is_known = found.is_complete and not (is_python(program.path) and mentions(program.source).names)
        self._entry = Entry[Value](key, program.source, *contents) if is_known and is_enabled else None

    def load(self) -> Value | None:
        return self._entry.load() if self._entry else None

    def store(self, value: Value, includes: tuple[Include, ...]) -> None:
        """`includes` were read to compute the value. If one is not in the key, nothing is stored."""
        known = {(os.path.realpath(path), data) for path, data in self._headers}
        if self._entry and all((os.path.realpath(path), data) in known for path, data in includes):
            self._entry.store(value)


def _trim(shard: str, room: int) -> None:
    """Removes the least recently used files until the rest fit."""
    files = []
    with suppress(OSError), os.scandir(shard) as listing:
        for file in listing:
            with suppress(OSError):
                status = file.stat()
                files.append((status.st_mtime_ns, status.st_size, file.path))
    for _, size, path in sorted(files, reverse=True):
        room -= size + BLOCK_BYTES
        if room < 0:
            with suppress(OSError):
                os.unlink(path)


@cache
def _code_version() -> bytes:
    """Changes when clfixer or libclang is upgraded or edited."""
    clang = find_spec("clang")
    paths = list(clang.submodule_search_locations or ()) if clang else []
    for folder, subfolders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        paths += [os.path.join(folder, name) for name in sorted(names)]
    stamps = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            stamps.append((path, status.st_mtime_ns, status.st_size))
    return hashlib.sha256(ascii((VERSION, stamps)).encode()).digest()
