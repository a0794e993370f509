"""Finds the inputs to check again when a header, prelude, options file or configuration has changed."""

import os
from collections.abc import Callable, Iterable
from functools import cache

from clfixer.core.errors import ClfixerError
from clfixer.core.paths import is_within, options_path
from clfixer.frontend import Program
from clfixer.frontend.includes import reach, read_header, reading_once
from clfixer.project.config import OWN_NAME, SHARED_NAME


def dependents(changed: Iterable[str], paths: Iterable[str], read: Callable[[str], Program]) -> list[str]:
    """Those of `paths` that depend on a changed file."""
    real = cache(os.path.realpath)
    files = set(map(real, changed))
    configured = [os.path.dirname(path) for path in files if _is_configuration(path)]
    with reading_once():
        return [
            path
            for path in paths
            if any(is_within(real(path), folder) for folder in configured)
            or real(options_path(path)) in files
            or not files.isdisjoint(map(real, _headers(path, read, with_preludes=True)))
        ]


def included_by(paths: Iterable[str], read: Callable[[str], Program]) -> set[str]:
    """The real paths of all that these files include."""
    real = cache(os.path.realpath)
    with reading_once():
        return {real(name) for path in paths for name in _headers(path, read) if real(name) != real(path)}


def _headers(path: str, read: Callable[[str], Program], *, with_preludes: bool = False) -> list[str]:
    """A file that cannot be read has none."""
    try:
        program = read(path)
        return [*(name for name, _ in reach(program).headers), *(program.prelude if with_preludes else ())]
    except ClfixerError:
        return []


def _is_configuration(path: str) -> bool:
    name = os.path.basename(path)
    return name == OWN_NAME or (name == SHARED_NAME and b"clfixer" in (read_header(path) or b""))
