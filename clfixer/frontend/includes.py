"""The headers that a program may read, told from its text. A cached run has no clang to ask."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.frontend.program import Program

# clang looks in the folders of these variables, and then in the system's.
_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_SYSTEM_FOLDERS = ("/usr/local/include", "/usr/include")

_SPLICE = re.compile(rb"\\[ \t\f\v]*(?:\r\n?|\n)")
_GAP = rb"(?:[ \t\f\v]|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*+"
_OPERAND = _GAP + rb'(?:"([^"\r\n]*)"|<([^>\r\n]*)>|([^\r\n]*))'
_DIRECTIVE = re.compile(rb"#" + _GAP + rb"(?:include(?:_next|_macros)?|import|embed)\b" + _OPERAND)
_PROBE = re.compile(rb"__has_(?:include(?:_next)?|embed)" + _GAP + rb"\(" + _OPERAND)
_DEFINITION = re.compile(rb"#" + _GAP + rb"define" + _GAP + rb"(\w+)([^\r\n]*)")
_PATH_OR_WORD = re.compile(rb'"([^"]*)"|([\w./+-]+)')

File = tuple[str, bytes]


class Mentions(NamedTuple):
    """What one text asks for, in code or not."""

    names: list[str]
    hidden: list[bytes]
    """What stands for a name that only the preprocessor can tell."""


class Reach(NamedTuple):
    headers: list[File]
    """Every file on the search path that is named, whether or not it is the one chosen."""
    system_headers: list[tuple[str, int]]
    """Paths and times of change. These are not followed."""
    is_complete: bool
    """False if a macro hides a name, so that `headers` holds only guesses for it."""


def included_names(text: bytes) -> list[str]:
    return mentions(text).names


def mentions(text: bytes) -> Mentions:
    code = _plain(text)
    found = [
        match for pattern in (_DIRECTIVE, _PROBE) for match in pattern.finditer(code) if b"\0" not in match[0]
    ]
    hidden = [match[3] for match in found if match[3] is not None]
    if b"__has_" in code:
        # In a macro, the search starts from the folder of each file that uses the macro.
        hidden += (body for _, body in _DEFINITION.findall(code) if re.search(rb"__has_(?:incl|embed)", body))
    return Mentions([os.fsdecode(name) for match in found if (name := match[1] or match[2])], hidden)


def _plain(text: bytes) -> bytes:
    """With trigraphs, spliced lines and the digraph for `#` undone."""
    return _SPLICE.sub(b"", text.replace(b"??/", b"\\").replace(b"??=", b"#")).replace(b"%:", b"#")


def read_header(path: str) -> bytes | None:
    """None where clang finds no header. One that clang would wait for, or read without end, is refused."""
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISREG(mode):
            with open(path, "rb") as file:
                return file.read()
    except PermissionError:
        return b""  # It still ends clang's search.
    except OSError:
        return None
    if stat.S_ISDIR(mode) or os.path.samefile(path, os.devnull):
        return None
    kind = "pipe" if stat.S_ISFIFO(mode) else "socket" if stat.S_ISSOCK(mode) else "device"
    raise ClfixerError(f"it includes {path}, which is a {kind} and not a file")


def reach(
    program: Program,
    read: Callable[[str], bytes | None] = read_header,
    scan: Callable[[bytes], Mentions] = mentions,
) -> Reach:
    """A caller with many programs may pass `read` and `scan` in a form that remembers."""
    builds = [build.options for build in program.builds()]
    given = [folder for options in builds for folder in options.include_dirs]
    for variable in filter(None, map(os.environ.get, _PATH_VARIABLES)):
        given += variable.split(os.pathsep)
    folders = list(dict.fromkeys(given))
    words = (word for options in builds for word in options.macros if word.startswith("-D"))
    defines = os.fsencode("".join(f"#define {word[2:].replace('=', ' ', 1)}\n" for word in words))
    texts = [(program.path, program.source), (program.path, defines), *program.headers]
    headers: dict[str, bytes | None] = {}
    places: set[tuple[str, str]] = set()
    names: set[str] = set()
    hidden: list[tuple[str, bytes]] = []

    def look_up(includer: str, name: str) -> None:
        names.add(name)
        for folder in (os.path.dirname(includer), *folders):
            path = os.path.join(folder, name)
            if path not in headers:
                headers[path] = data = read(path)
                if data is not None and _place(path) not in places:
                    places.add(_place(path))
                    texts.append((path, data))

    done = 0
    while done < len(texts):
        includer, text = texts[done]
        done += 1
        found = scan(text)
        hidden += ((includer, operand) for operand in found.hidden)
        for name in found.names:
            look_up(includer, name)
        if hidden and done == len(texts):
            for includer, name in list(_guesses(hidden, texts)):
                look_up(includer, name)
    files = [(path, data) for path, data in headers.items() if data is not None]
    return Reach(files, list(_system_headers(sorted(names))), not hidden)


def refuse_endless_headers(program: Program) -> None:
    reach(program)


def _place(path: str) -> tuple[str, str]:
    return os.path.realpath(os.path.dirname(path)), os.path.basename(path)


def _guesses(hidden: Sequence[tuple[str, bytes]], texts: Sequence[File]) -> Iterator[tuple[str, str]]:
    """For each includer, whatever looks like a path in the operand or in the macros that it leads to."""
    bodies: dict[bytes, list[bytes]] = {}
    for _, text in texts:
        for macro, body in _DEFINITION.findall(_plain(text)):
            bodies.setdefault(macro, []).append(body)
    for includer, operand in hidden:
        pending, seen = [operand], set()
        while pending:
            for quoted, word in _PATH_OR_WORD.findall(pending.pop()):
                if (quoted or re.search(rb"\w[./]|[./]\w", word)) and b"\0" not in quoted:
                    name = os.fsdecode(quoted or word)
                    yield from ((includer, name), (includer, os.path.basename(name)))
                elif word not in seen:
                    seen.add(word)
                    pending += bodies.get(word, ())


def _system_headers(names: Sequence[str]) -> Iterator[tuple[str, int]]:
    for path in (os.path.join(folder, name) for name in names for folder in _SYSTEM_FOLDERS):
        if os.path.isfile(path):
            yield path, os.stat(path).st_mtime_ns
