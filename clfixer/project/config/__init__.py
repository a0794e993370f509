"""Finds the configuration file that holds for each input."""

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from clfixer.project.config.patterns import matches
from clfixer.project.config.profile import Profile

if TYPE_CHECKING:
    from clfixer.project.config.file import ConfigFile

OWN_NAME, SHARED_NAME = "clfixer.toml", "pyproject.toml"


class Configuration:
    def __init__(self, path: str | None = None, *, search: bool = True, exclude: Sequence[str] = ()) -> None:
        """The file at `path` holds for every input. Without one, each has the nearest above it.

        `exclude` has more patterns, from the working directory.
        """
        self._exclude = exclude
        self._given = None if path is None else _read(path, required=True)
        self._nearest = cache(self._find) if search and path is None else lambda folder: self._given

    def profile(self, path: str) -> Profile:
        return file.profile(path) if (file := self._file_for(path)) else Profile()

    def excludes(self, path: str) -> bool:
        file = self._file_for(path)
        return matches(self._exclude, path, "") or (file is not None and file.excludes(path))

    def is_prelude(self, path: str) -> bool:
        file = self._file_for(path)
        return file is not None and os.path.realpath(path) in file.preludes

    def _file_for(self, path: str) -> "ConfigFile | None":
        return self._nearest(os.path.dirname(os.path.abspath(path)))

    def _find(self, folder: str) -> "ConfigFile | None":
        for name in (OWN_NAME, SHARED_NAME):
            path = os.path.join(folder, name)
            if os.path.lexists(path) and (file := _read(os.path.relpath(path), required=False)):
                return file
        parent = os.path.dirname(folder)
        return None if parent == folder else self._nearest(parent)


def _read(path: str, *, required: bool) -> "ConfigFile | None":
    from clfixer.project.config.file import read_config  # A run with no configuration starts faster.

    return read_config(path, is_shared=os.path.basename(path) == SHARED_NAME, required=required)
