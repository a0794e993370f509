"""Writing files so that a kill or a full disk leaves each one old or new, never in between."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.core.permissions import OWNER_ONLY, create, drop_access_list, mode_of_copy


class Change(NamedTuple):
    path: str
    data: bytes
    original: bytes | None = None
    """What the file must still hold. None for an output, which is made, with its folders, or replaced."""
    sources: tuple[str, ...] = ()
    """The other files that its text comes from. It becomes no more open than any of them."""


def write_all(changes: Iterable[Change]) -> None:
    """Replace no file until all are ready: a fix can span a kernel and its header."""
    staged: dict[str, Change] = {}
    modes = {change: mode_of_copy(change.path, change.sources) for change in changes}
    try:
        # The most open go first, since a new folder gets the mode of its first file.
        for change in sorted(modes, key=lambda each: -(modes[each] & 0o044)):
            folder = os.path.dirname(os.path.realpath(change.path))
            temporary = os.path.join(folder, f".clfixer-{os.urandom(8).hex()}.tmp")
            staged[temporary] = change
            _stage(change, temporary, modes[change])
        for change in staged.values():
            if change.original is not None and Path(change.path).read_bytes() != change.original:
                raise ClfixerError(f"{change.path}: changed while clfixer worked; nothing was written")
        for temporary, change in staged.items():
            os.replace(temporary, os.path.realpath(change.path))
    except OSError as error:
        raise ClfixerError(f"{change.path}: cannot write it: {error.strerror}") from None
    finally:
        for temporary in staged:
            with suppress(OSError):
                os.unlink(temporary)


def _stage(change: Change, temporary: str, mode: int) -> None:
    status = os.stat(change.path) if os.path.exists(change.path) else None
    if status and not stat.S_ISREG(status.st_mode):
        raise ClfixerError(f"{change.path}: cannot write it: not a regular file")
    if status and not os.access(change.path, os.W_OK):
        raise ClfixerError(f"{change.path}: cannot write it: the file is read-only")
    with create(temporary, OWNER_ONLY if status else mode) as file:
        if status:
            drop_access_list(file)
            # A user who may not give the file away may still keep its group.
            for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(PermissionError):
                    os.fchown(file.fileno(), owner, group)
        if status and change.sources:
            group = os.fstat(file.fileno()).st_gid
            os.fchmod(file.fileno(), mode_of_copy(change.path, (change.path, *change.sources), group))
        elif status:
            # The mode, and extended attributes such as an access control list. Writing sets the time anew.
            shutil.copystat(change.path, temporary)
        file.write(change.data)
        if change.original is not None:
            file.flush()
            os.fsync(file.fileno())
