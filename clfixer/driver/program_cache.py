"""Cache entries that depend on a program and its headers."""

import os
from collections.abc import Callable
from typing import Generic

from clfixer.core.language import is_python
from clfixer.core.results import Include, Parsed
from clfixer.driver.cache import Entry, Value
from clfixer.frontend import Program
from clfixer.frontend.includes import mentions, reach, reading_once


def cached(key: Callable[[Program], object], task: Callable[[Program], Parsed], program: Program) -> Parsed:
    """The result of `task`, which may depend on the program, its headers and the `repr` of its key."""
    with reading_once():
        entry = ProgramEntry[Parsed](program, key(program))
        result = entry.load()
        if result is None:
            result = task(program)
            entry.store(result, result.includes)
    return result


class ProgramEntry(Generic[Value]):
    """An `Entry` for a value that also depends on a program and on every header that it might include.

    Enabled or not, it refuses a program that includes a pipe or a device.
    """

    def __init__(self, program: Program, key: object, *, is_enabled: bool = True) -> None:
        found = reach(program)
        self._headers = [*program.headers, *found.headers]
        names, contents = [name for name, _ in self._headers], [data for _, data in self._headers]
        key = key, program._replace(source=b"", headers=()), names, found.system_headers
        # Python source can give include folders in its own text, where no search here would look.
        is_known = found.is_cacheable and not (is_python(program.path) and mentions(program.source).names)
        self._entry = Entry[Value](key, program.source, *contents) if is_known and is_enabled else None

    @property
    def digest(self) -> bytes | None:
        """The hash of the key. None if the value is not to be cached."""
        return self._entry.digest if self._entry else None

    def load(self) -> Value | None:
        return self._entry.load() if self._entry else None

    def store(self, value: Value, includes: tuple[Include, ...]) -> None:
        """`includes` were read to compute the value. If one is not in the key, nothing is stored."""
        known = {(os.path.realpath(path), data) for path, data in self._headers}
        if self._entry and all((os.path.realpath(path), data) in known for path, data in includes):
            self._entry.store(value)
