"""The inputs whose findings may change with other files: headers, preludes, options, configuration."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache

from clfixer.core.errors import ClfixerError
from clfixer.core.language import is_python
from clfixer.core.paths import is_within, options_path
from clfixer.frontend.includes import mentions, reach, read_header
from clfixer.frontend.program import Program
from clfixer.project.config import CONFIG_NAMES


def may_have_dependents(path: str) -> bool:
    return os.path.isfile(path) and not is_python(path)


def dependents(changed: Iterable[str], paths: Iterable[str], read: Callable[[str], Program]) -> Iterator[str]:
    """Those of `paths` that depend on a changed file. One that cannot be read counts only by its place."""
    real, header, scan = cache(os.path.realpath), cache(read_header), cache(mentions)
    files = set(map(real, changed))
    configured = [os.path.dirname(path) for path in files if _is_configuration(path)]

    def reads_one(path: str) -> bool:
        try:
            program = read(path)
            headers = (*program.headers, *reach(program, header, scan).headers)
        except ClfixerError:
            return False
        return any(real(name) in files for name, _ in headers)

    for path in paths:
        is_configured = any(is_within(real(path), folder) for folder in configured)
        if is_configured or real(options_path(path)) in files or reads_one(path):
            yield path


def included_by(paths: Iterable[str], read: Callable[[str], Program]) -> set[str]:
    """The real paths of all that these files include. A file that cannot be read includes nothing."""
    header, scan = cache(read_header), cache(mentions)
    found: set[str] = set()
    for path in paths:
        with suppress(ClfixerError):
            names = (name for name, _ in reach(read(path), header, scan).headers)
            found |= set(map(os.path.realpath, names)) - {os.path.realpath(path)}
    return found


def _is_configuration(path: str) -> bool:
    own, shared = CONFIG_NAMES
    name = os.path.basename(path)
    return name == own or (name == shared and b"clfixer" in (read_header(path) or b""))
