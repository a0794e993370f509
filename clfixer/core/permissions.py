"""Makes files and folders that are at no moment more open than the text in them."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

OWNER_ONLY = 0o600
_ACCESS_LIST, _DEFAULT_LIST = "system.posix_acl_access", "system.posix_acl_default"


def create(path: str, mode: int) -> BinaryIO:
    """Opens a new file. Folders that it needs are open to those who may read it. The umask applies."""
    make_folders(os.path.dirname(path), mode)
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def make_folders(path: str, file_mode: int = OWNER_ONLY) -> None:
    # `os.makedirs` gives its mode to the last folder only.
    for folder in (*reversed(Path(path).parents), Path(path)):
        if not folder.is_dir():
            folder.mkdir(file_mode | (file_mode & 0o444) >> 2, exist_ok=True)


def write_owner_only(path: str, data: bytes) -> None:
    """Writes the file whole or not at all."""
    partial = f"{path}.{os.urandom(8).hex()}"
    try:
        with create(partial, OWNER_ONLY) as file:
            file.write(data)
        os.replace(partial, path)
    finally:
        with suppress(OSError):
            os.unlink(partial)


def mode_of_copy(path: str, sources: Iterable[str], group: int | None = None) -> int:
    """The most open mode that lets nobody but its owner do more with `path` than with each of the sources.

    `group` is the file's, by default the one that a new file gets there.
    """
    around = Path(os.path.realpath(path)).parents
    if group is None:
        group = _group_of_new_file(next(each for each in around if os.path.exists(each)))
    files = {Path(os.path.realpath(each)) for each in sources}
    mode = 0o666
    # A closed folder hides what is in it. One that also holds the copy hides both.
    for each in files | {folder for file in files for folder in file.parents}.difference(around):
        mode &= _granted(each, group)
    return mode | OWNER_ONLY


def drop_access_list(file: BinaryIO) -> None:
    """Takes away what a new file inherited from its folder's default access control list."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.removexattr(file.fileno(), _ACCESS_LIST)


def _group_of_new_file(folder: Path) -> int | None:
    """None if the group's bits would also let in the users of an inherited access control list."""
    if _has_attribute(folder, _DEFAULT_LIST):
        return None
    status = folder.stat()
    return status.st_gid if status.st_mode & stat.S_ISGID or sys.platform != "linux" else os.getegid()


def _granted(path: Path, group: int | None) -> int:
    """The bits for group and others. Text that is in no file, such as standard input, grants none."""
    try:
        status = path.stat()
    except OSError:
        return 0
    mode = (status.st_mode & 0o011) * 6 if stat.S_ISDIR(status.st_mode) else status.st_mode
    everyone = mode & mode >> 3 & 0o6
    # With an access control list, the group's bits are only a limit for the users that it names.
    return mode if status.st_gid == group and not _has_attribute(path, _ACCESS_LIST) else everyone * 0o011


def _has_attribute(path: Path, name: str) -> bool:
    with suppress(OSError):
        return sys.platform == "linux" and name in os.listxattr(path)
    return False
