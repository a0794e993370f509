"""The one include resolver, for all who need a program's headers and have no clang to ask.

`Resolver` picks the header that a compiler would. `reach` lists all that any build might read.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from os.path import basename, dirname, realpath
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.frontend import lexer
from clfixer.frontend.program import Program
from clfixer.frontend.text import HeaderName

# clang looks in the folders of these variables, and then in the system's.
_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_SYSTEM_FOLDERS = ("/usr/local/include", "/usr/include")

# These match inside quotes too, since a host's source has its kernels there.
_HASH = rb"(?:#|%:)" + lexer.GAP
_OPERAND = lexer.GAP + rb'(?:"([^"\r\n]*)"|<([^>\r\n]*)>|([^\r\n]*))'
_DIRECTIVE = re.compile(_HASH + rb"(?:include(?:_next|_macros)?|import|embed)\b" + _OPERAND)
_PROBE = re.compile(rb"__has_(?:include(?:_next)?|embed)" + lexer.GAP + rb"\(" + _OPERAND)
_DEFINITION = re.compile(_HASH + rb"define" + lexer.GAP + rb"(\w+)([^\r\n]*)")
_CLOCK = re.compile(rb"__(?:DATE|TIME|TIMESTAMP)__")
_PATH_OR_WORD = re.compile(rb'"([^"]*)"|([\w./+-]+)')

File = tuple[str, bytes]


class Mentions(NamedTuple):
    """The headers that one text may ask for."""

    names: list[str]
    hidden: list[bytes]
    """Operands with macros, whose names only the preprocessor can tell."""


class Reach(NamedTuple):
    headers: list[File]
    """Every file on the search path that is named, whether or not it is the one chosen."""
    system_headers: list[tuple[str, int]]
    """Paths and times of change. These are not followed."""
    is_cacheable: bool
    """False if a macro hides a name, for which `headers` has only guesses, or if a text reads the clock."""


class _Reader:
    def __init__(self) -> None:
        self.read, self.scan = cache(read_header), cache(mentions)
        self.reached: dict[Program, Reach] = {}


_reader: ContextVar[_Reader | None] = ContextVar("reader", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """Inside, `reach` reads and scans each file once. It is for one task: later changes go unseen."""
    outer = _reader.set(_reader.get() or _Reader())
    try:
        yield
    finally:
        _reader.reset(outer)


class Resolver:
    """Finds headers as a compiler does, with `stand_ins` in the place of those files on disk."""

    def __init__(self, include_dirs: Sequence[str] = (), stand_ins: Iterable[File] = ()) -> None:
        self._include_dirs = include_dirs
        self._stand_ins = {realpath(path): data for path, data in stand_ins}

    def resolve(self, header: HeaderName, includer: str) -> File | None:
        beside = () if header.is_angled else (dirname(includer),)
        return self.find(header.name, (*beside, *self._include_dirs))

    def find(self, name: str, folders: Iterable[str]) -> File | None:
        """In the first of the folders that has it."""
        paths = (os.path.join(folder, name) for folder in folders)
        return next(((path, data) for path in paths if (data := self.read(path)) is not None), None)

    def read(self, path: str) -> bytes | None:
        data = self._stand_ins.get(realpath(path))
        return read_header(path) if data is None and os.access(path, os.R_OK) else data


def mentions(text: bytes) -> Mentions:
    code = lexer.joined_lines(text)
    has_probe = b"__has_" in code
    found = [*_DIRECTIVE.finditer(code), *(_PROBE.finditer(code) if has_probe else ())]
    hidden = [match[3] for match in found if match[3] is not None]
    if has_probe:
        # In a macro, the search starts from the folder of each file that uses the macro.
        hidden += (body for _, body in _DEFINITION.findall(code) if re.search(rb"__has_(?:incl|embed)", body))
    return Mentions([os.fsdecode(name) for match in found if (name := match[1] or match[2])], hidden)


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


def reach(program: Program) -> Reach:
    reader = _reader.get() or _Reader()
    if program not in reader.reached:
        reader.reached[program] = _reach(program, reader)
    return reader.reached[program]


def _reach(program: Program, reader: _Reader) -> Reach:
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
        for folder in (dirname(includer), *folders):
            path = os.path.join(folder, name)
            if path not in headers:
                headers[path] = data = reader.read(path)
                # Two paths to one file are alike if its own includes are looked for in the same folder.
                if data is not None and (place := (realpath(dirname(path)), basename(path))) not in places:
                    places.add(place)
                    texts.append((path, data))

    for done, (includer, text) in enumerate(texts, 1):  # It grows.
        found = reader.scan(text)
        hidden += ((includer, operand) for operand in found.hidden)
        for name in found.names:
            look_up(includer, name)
        if hidden and done == len(texts):
            for guess in list(_guesses(hidden, texts)):
                look_up(*guess)
    files = [(path, data) for path, data in headers.items() if data is not None]
    system = (os.path.join(folder, name) for name in sorted(names) for folder in _SYSTEM_FOLDERS)
    times = [(path, os.stat(path).st_mtime_ns) for path in system if os.path.isfile(path)]
    return Reach(files, times, not hidden and not any(_CLOCK.search(text) for _, text in texts))


def refuse_endless_headers(program: Program) -> None:
    """Raises an error if a header is a pipe or a device, on which clang would hang."""
    reach(program)


def _guesses(hidden: Sequence[tuple[str, bytes]], texts: Sequence[File]) -> Iterator[tuple[str, str]]:
    """For each includer, whatever looks like a path in the operand or in the macros that it leads to."""
    bodies: dict[bytes, list[bytes]] = {}
    for _, text in texts:
        for macro, body in _DEFINITION.findall(lexer.joined_lines(text)):
            bodies.setdefault(macro, []).append(body)
    for includer, operand in hidden:
        pending, seen = [operand], set()
        while pending:
            for quoted, word in _PATH_OR_WORD.findall(pending.pop()):
                if quoted or re.search(rb"\w[./]|[./]\w", word):
                    name = os.fsdecode(quoted or word)
                    yield from ((includer, name), (includer, basename(name)))
                elif word not in seen:
                    seen.add(word)
                    pending += bodies.get(word, ())
