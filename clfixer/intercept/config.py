"""The options of `clfixer run` and `clfixer.hook`, checked before the program starts."""

import os
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Limits, configured_limits

Folder = str | os.PathLike[str] | None


class Config(NamedTuple):
    settings: Settings
    """If it has no targets, each program is fixed for the devices that it is built for."""
    dump: str | None
    record: str | None
    as_target: bool
    cache: bool
    limits: Limits
    sees_every_buffer: bool = False
    """True where the shim is in place before the program starts."""

    @classmethod
    def create(
        cls,
        settings: Settings,
        names_targets: bool,
        dump: Folder,
        record: Folder,
        *,
        as_target: bool,
        cache: bool,
    ) -> "Config":
        """Raises for every mistake now: once the program runs, clfixer must not get in its way."""
        if as_target and not names_targets:
            raise ClfixerError("--as-target needs a --target to report")
        settings = settings if names_targets else settings._replace(targets=())
        dumps, recordings = (None if each is None else os.path.abspath(each) for each in (dump, record))
        config = cls(settings, dumps, recordings, as_target, cache, configured_limits())
        if dumps:
            _make_folder(os.path.join(dumps, "fixed"), 0o777, f"the dump folder {dump}")
        if recordings:
            _make_folder(recordings, 0o700, f"the folder {record}")
        return config


def _make_folder(path: str, mode: int, description: str) -> None:
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise ClfixerError(f"cannot make {description}: {error.strerror}") from None
