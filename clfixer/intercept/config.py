"""The options of `clfixer run` and `clfixer.hook`, checked before the program starts."""

import os
from typing import TYPE_CHECKING, NamedTuple

from clfixer.core.errors import ClfixerError, errors_about
from clfixer.core.permissions import make_folders
from clfixer.driver.settings import Settings

if TYPE_CHECKING:
    from clfixer.replay.reference_platform import ReferencePlatform

MOST_LOCAL_KIB = 256
"""More than any GPU has, and less than a size in bytes."""


class Config(NamedTuple):
    settings: Settings
    has_targets: bool = False
    """If the user named none, each program is fixed for the devices that it is built for."""
    as_target: bool = False
    cache: bool = True
    dump: str | None = None
    record: str | None = None
    program_pid: int = 0
    """The process that `run` becomes. Unlike under `hook`, the shim is in place there from the start."""
    local_memory: int | None = None
    """In KiB: what devices report in place of their own size."""
    reference: "ReferencePlatform | None" = None
    """For `--compare`."""

    def prepared(self) -> "Config":
        """Raises for every mistake now: once the program runs, clfixer must not get in its way."""
        if self.as_target and not self.has_targets:
            raise ClfixerError("--as-target needs a --target to report")
        if self.local_memory is not None and not 1 <= self.local_memory <= MOST_LOCAL_KIB:
            raise ClfixerError(
                f"--local-memory takes KiB, from 1 to {MOST_LOCAL_KIB}, not {self.local_memory}"
            )
        dump, record = (None if each is None else os.path.abspath(each) for each in (self.dump, self.record))
        if dump:
            with errors_about(f"cannot make the dump folder {self.dump}"):
                make_folders(os.path.join(dump, "fixed"))
        if record:
            with errors_about(f"cannot make the folder {self.record}"):
                make_folders(record)
        return self._replace(dump=dump, record=record)
