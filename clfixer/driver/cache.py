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

from clfixer.core.permissions import make_folders, write_owner_only
from clfixer.version import VERSION

LIMIT_BYTES = 256 << 20
"""Half is for small entries, and half for large ones."""
SHARDS = 64
"""For small entries. Each is trimmed to its share, so that a write never lists the whole cache."""
LARGE_BYTES = 256 << 10
"""Larger entries would crowd a shard. They are few, and share one folder."""
BLOCK_BYTES = 4096

Value = TypeVar("Value")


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
        self.digest = hasher.digest()
        self.path = os.path.join(cache_folder(), f"{self.digest[0] % SHARDS:02}", self.digest.hex())
        self._path_if_large = os.path.join(cache_folder(), "large", self.digest.hex())

    def load(self) -> Value | None:
        for path in (self.path, self._path_if_large):
            try:
                data = memoryview(read_private(path))
            except OSError:
                continue
            if data[:4] == self._checksum(data[4:]):
                with suppress(OSError):
                    os.utime(path)
                return cast(Value, pickle.loads(data[4:]))
        return None

    def store(self, value: Value) -> None:
        data = pickle.dumps(value)
        path, other, share = self.path, self._path_if_large, LIMIT_BYTES // 2 // SHARDS
        if len(data) > LARGE_BYTES:
            path, other, share = other, path, LIMIT_BYTES // 2
        with suppress(OSError):
            os.unlink(other)
        if (room := share - len(data) - BLOCK_BYTES) >= 0:
            trim(os.path.dirname(path), room)
            with suppress(OSError):
                write_private(path, self._checksum(data) + data)

    def load_or(self, compute: Callable[[], Value]) -> Value:
        if (value := self.load()) is None:
            self.store(value := compute())
        return value

    def _checksum(self, data: bytes | memoryview) -> bytes:
        return zlib.crc32(data, zlib.crc32(self.digest)).to_bytes(4)


def trim(folder: str, room: int) -> None:
    """Removes the least recently used files until the rest fit."""
    files = []
    with suppress(OSError), os.scandir(folder) as listing:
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
