"""Checks a target file's keys against the fields of `Target`, so that a typo is an error."""

from typing import Any, Literal, get_args, get_origin

from clfixer.core.errors import ClfixerError
from clfixer.core.wording import did_you_mean
from clfixer.targets.target import Target

_KINDS = {key: kind for key, kind in Target.__annotations__.items() if key != "name"} | {"extends": str}
_WORDING = {
    bool: "true or false",
    int: "a positive integer",
    str: "a string",
    _KINDS["other_versions"]: "a list of 'CL1.1', 'CL2.0' or 'CL3.0'",
    _KINDS["lanes"]: "a list of 32, 64 or both",
    tuple[str, ...]: "a list of strings",
    tuple[int, int, int]: "a list of three positive integers",
}


def checked_keys(table: dict[str, Any], file: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in _KINDS:
            hint = did_you_mean(key, _KINDS, f"the keys are {', '.join(sorted(_KINDS))}")
            raise ClfixerError(f"{file}: unknown key {key!r}; {hint}")
        if not _fits(value, _KINDS[key]) or (key == "lanes" and not value):
            wanted = _WORDING.get(_KINDS[key]) or " or ".join(map(repr, get_args(_KINDS[key])))
            raise ClfixerError(f"{file}: {key} must be {wanted}, not {value!r}")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _fits(value: object, kind: Any) -> bool:
    parts = get_args(kind)
    if get_origin(kind) is Literal:
        return type(value) is type(parts[0]) and value in parts
    if get_origin(kind) is tuple:
        return (
            isinstance(value, list)
            and (parts[-1] is ... or len(value) == len(parts))
            and all(_fits(item, parts[0]) for item in value)
        )
    if kind is int:
        return type(value) is int and value > 0
    return type(value) is kind
