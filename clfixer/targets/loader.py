"""Reads a target from its TOML file and from those that it extends."""

from functools import cache
from pathlib import Path
from typing import Any

from clfixer.core.errors import ClfixerError, errors_about
from clfixer.targets.implied import with_implied
from clfixer.targets.keys import checked_keys
from clfixer.targets.target import Target

FOLDER = Path(__file__).parent


def load_target(name: str) -> Target:
    """A built-in target by name, or a user's by the path of its TOML file."""
    return _load(name) if name.endswith(".toml") else _load_once(name)


def _load(name: str) -> Target:
    path = _locate(name, Path())
    return with_implied(Target(path.stem, **_read(path, ())))


_load_once = cache(_load)


def builtin_targets() -> list[Target]:
    return [load_target(name) for name in target_names()]


@cache
def target_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _locate(name: str, folder: Path, context: str = "") -> Path:
    if name.endswith(".toml"):
        return folder / name
    if name not in target_names():
        known = ", ".join(target_names())
        raise ClfixerError(f"{context}unknown target {name!r}; choose from {known}, or name a .toml file")
    return FOLDER / f"{name}.toml"


def _read(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    import tomllib  # `run` has its default target from the cache, and starts faster without this.

    try:
        with errors_about(f"cannot read the target file {path}"):
            table = tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ClfixerError(f"{path} is not valid TOML: {error}") from None
    if path.resolve() in extended_by:
        raise ClfixerError(f"{path} extends itself")
    keys = checked_keys(table, str(path))
    if "extends" not in keys:
        return keys
    base = _locate(keys.pop("extends"), path.parent, f"{path}: extends ")
    return _read(base, (*extended_by, path.resolve())) | {"description": ""} | keys
