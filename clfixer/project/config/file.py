"""Reading `clfixer.toml` or `[tool.clfixer]`. Users keep these files, so a key never changes its meaning."""

import os
import re
import tomllib
from collections.abc import Callable
from functools import reduce
from typing import Any

from clfixer.core.errors import ClfixerError, errors_about
from clfixer.core.options import BuildOptions
from clfixer.core.wording import did_you_mean
from clfixer.driver.settings import known_rule
from clfixer.project.config.patterns import matches
from clfixer.project.config.profile import Profile
from clfixer.project.inputs import read_text_file
from clfixer.targets import load_target

_DEFINE = re.compile(r"[A-Za-z_]\w*(?:\([\w\s,.]*\))?(?:=.*)?")
_TOP_LEVEL_ONLY = ("exclude", "overrides", "baseline")

_FOR_RUFF_USERS = {
    "tool": "`[tool.clfixer]` is for pyproject.toml; here the keys go at the top level",
    "lint": "its keys go at the top level",
    "extend-exclude": "use `exclude`",
    "per-file-ignores": "use `[[overrides]]` with `paths` and `ignore`",
}


class ConfigFile:
    def __init__(self, table: object, path: str) -> None:
        self._folder = os.path.dirname(path)
        keys = self._checked(table, without=("paths",))
        self._exclude = keys.pop("exclude", ())
        self._overrides = keys.pop("overrides", ())
        self._base = Profile(**keys)
        layers = [self._base, *(profile for _, profile in self._overrides)]
        self.preludes = {os.path.realpath(each) for layer in layers for each in layer.prelude or ()}

    def profile(self, path: str) -> Profile:
        layers = (profile for patterns, profile in self._overrides if matches(patterns, path, self._folder))
        return reduce(Profile.then, layers, self._base)

    def excludes(self, path: str) -> bool:
        return matches(self._exclude, path, self._folder)

    def _checked(self, table: object, without: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise ClfixerError(f"expected a table, not {table!r}")
        readers: dict[str, Callable[[object], object]] = {
            "targets": _list_of(self._target),
            "select": _list_of(_rule),
            "extend-select": _list_of(_rule),
            "ignore": _list_of(_rule),
            "fail-on": _severity,
            "std": _std,
            "defines": _list_of(_define),
            "define-sets": _list_of(_list_of(_define)),
            "include-dirs": _list_of(self._path),
            "build-options": _flags,
            "prelude": _list_of(self._path),
            "baseline": self._path,
            "exclude": _list_of(_pattern),
            "overrides": _list_of(self._override),
            "paths": _list_of(_pattern),
        }
        known = sorted(set(readers) - set(without))
        keys = {}
        for key, value in table.items():
            if key in without:
                place = "at the top level" if key in _TOP_LEVEL_ONLY else "in an override"
                raise ClfixerError(f"the key {key!r} belongs {place}")
            if key not in known:
                hint = did_you_mean(key, known, f"the keys are {', '.join(known)}")
                raise ClfixerError(f"unknown key {key!r}; {_FOR_RUFF_USERS.get(key, hint)}")
            with errors_about(key):
                keys[key.replace("-", "_")] = readers[key](value)
        return keys

    def _override(self, table: object) -> tuple[tuple[str, ...], Profile]:
        keys = self._checked(table, without=_TOP_LEVEL_ONLY)
        if not keys.get("paths"):
            raise ClfixerError("each needs `paths`, the files that it is for")
        return keys.pop("paths"), Profile(**keys)

    def _path(self, value: object) -> str:
        return os.path.normpath(os.path.join(self._folder, _string(value)))

    def _target(self, value: object) -> str:
        name = self._path(value) if _string(value).endswith(".toml") else _string(value)
        load_target(name)
        return name


def read_config(path: str, *, is_shared: bool, required: bool) -> ConfigFile | None:
    """None for a `pyproject.toml`, which `is_shared`, that has no table of ours."""
    data = read_text_file(path)
    # A pyproject.toml that never names us is not parsed, so its mistakes cannot stop a run.
    if is_shared and not required and b"clfixer" not in data:
        return None
    try:
        table: Any = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ClfixerError(f"{path} is not valid TOML: {error}") from None
    if is_shared:
        tools = table.get("tool")
        table = tools.get("clfixer") if isinstance(tools, dict) else None
        if table is None and required:
            raise ClfixerError(f"{path} has no [tool.clfixer]")
    with errors_about(path):
        return None if table is None else ConfigFile(table, path)


def _list_of(read: Callable[[object], object]) -> Callable[[object], tuple[Any, ...]]:
    def read_list(value: object) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise ClfixerError(f"expected a list, not {value!r}")
        return tuple(map(read, value))

    return read_list


def _string(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ClfixerError(f"expected some text in quotes, not {value!r}")
    return value


def _rule(value: object) -> str:
    return known_rule(_string(value))


def _severity(value: object) -> object:
    if value not in ("warning", "error"):
        raise ClfixerError(f"expected 'warning' or 'error', not {value!r}")
    return value


def _std(value: object) -> str:
    BuildOptions.of(std=_string(value))
    return _string(value)


def _define(value: object) -> str:
    if not _DEFINE.fullmatch(_string(value)):
        raise ClfixerError(f"expected NAME or NAME=VALUE, not {value!r}")
    return _string(value)


def _flags(value: object) -> tuple[str, ...]:
    words = _list_of(_string)(value)
    if BuildOptions.from_words(words).flags != words:
        raise ClfixerError("macros, folders and the version go under `defines`, `include-dirs` and `std`")
    return words


def _pattern(value: object) -> str:
    if _string(value).startswith("!"):
        raise ClfixerError(f"a pattern cannot be negated, as {value!r} is")
    return _string(value)
