"""The functions in `helpers/` that printed code calls."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("helpers")
# A comment of one line, the signature on one line, and the body.
_DEFINITION = re.compile(r"^(?:/\*.*\*/\n)?(\w.* (clfixer_\w+)\(.*\))\n\{\n(?: .*\n)*\}\n", re.M)
_NAME = re.compile(r"\bclfixer_\w+(?=\()")


@cache
def _library() -> dict[str, re.Match[str]]:
    files = sorted(_FOLDER.glob("*.cl"))
    return {match[2]: match for file in files for match in _DEFINITION.finditer(file.read_text("ascii"))}


@cache
def reserved_names() -> frozenset[str]:
    """The helpers, and the built-ins that they call."""
    return frozenset(name for match in _library().values() for name in re.findall(r"(\w+)\(", match[0]))


def helpers_called(called: Iterable[str]) -> list[tuple[str, str]]:
    """The prototype and definition of each helper among these names, and of those that it needs."""
    library = _library()
    names = [name for name in dict.fromkeys(called) if name in library]
    for name in names:
        names += [callee for callee in dict.fromkeys(_NAME.findall(library[name][0])) if callee not in names]
    return [(" ".join(library[name][1].split()) + ";", library[name][0]) for name in names]
