"""The options of `clfixer run` and `clfixer.hook`, checked before the program starts."""

import os
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import Settings


class Config(NamedTuple):
    settings: Settings
    has_targets: bool
    """If the user named none, each program is fixed for the devices that it is built for."""
    as_target: bool
    cache: bool
    dump: str | None
    record: str | None = None
    program_pid: int = 0
    """The process that `run` becomes. Unlike under `hook`, the shim is in place there from the start."""

    def prepared(self) -> "Config":
        """Raises for every mistake now: once the program runs, clfixer must not get in its way."""
        if self.as_target and not self.has_targets:
            raise ClfixerError("--as-target needs a --target to report")
        dump, record = (None if each is None else os.path.abspath(each) for each in (self.dump, self.record))
        if dump:
            _make_folder(os.path.join(dump, "fixed"), 0o777, f"the dump folder {self.dump}")
        if record:
            _make_folder(record, 0o700, f"the folder {self.record}")
        return self._replace(dump=dump, record=record)


def _make_folder(path: str, mode: int, description: str) -> None:
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise ClfixerError(f"cannot make {description}: {error.strerror}") from None
