"""The options of `clfixer run` and `clfixer.hook`, checked before the program starts."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import Settings
from clfixer.driver.workers import time_limit
from clfixer.targets import Target

DEFAULT_SECONDS = 120


class Config(NamedTuple):
    targets: tuple[Target, ...]
    """If empty, each program is fixed for the devices that it is built for."""
    select: tuple[str, ...] | None
    extend_select: tuple[str, ...]
    ignore: tuple[str, ...]
    unsafe: bool
    dump: str | None
    as_target: bool
    cache: bool
    seconds: int
    """The time limit for fixing one program."""
    record: str | None = None
    sees_every_buffer: bool = False
    """True where the shim is in place before the program starts."""

    @classmethod
    def create(
        cls,
        targets: Iterable[str | Target],
        select: Iterable[str] | None,
        extend_select: Iterable[str],
        ignore: Iterable[str],
        *,
        unsafe: bool,
        dump: str | os.PathLike[str] | None,
        as_target: bool,
        cache: bool,
        record: str | os.PathLike[str] | None = None,
    ) -> "Config":
        """Raises for every mistake now: once the program runs, clfixer must not get in its way."""
        named = list(targets)
        if as_target and not named:
            raise ClfixerError("--as-target needs a --target to report")
        config = cls(
            (),
            None if select is None else tuple(select),
            tuple(extend_select),
            tuple(ignore),
            unsafe,
            None if dump is None else os.path.abspath(dump),
            as_target,
            cache,
            time_limit(DEFAULT_SECONDS),
            None if record is None else os.path.abspath(record),
        )
        loaded = config.settings(named).targets
        if config.dump:
            _make_folder(os.path.join(config.dump, "fixed"), 0o777, f"the dump folder {dump}")
        if config.record:
            _make_folder(config.record, 0o700, f"the folder {record}")
        return config._replace(targets=tuple(loaded) if named else ())

    def settings(self, targets: Iterable[str | Target]) -> Settings:
        return Settings.create(list(targets), self.select, self.extend_select, self.ignore, self.unsafe)


def _make_folder(path: str, mode: int, description: str) -> None:
    try:
        os.makedirs(path, mode, exist_ok=True)
    except OSError as error:
        raise ClfixerError(f"cannot make {description}: {error.strerror}") from None
