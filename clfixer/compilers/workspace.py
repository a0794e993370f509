"""A program laid out in a temporary folder, and the way back from there to the user's files.

The input and each header that it reaches are copied under plain names, with `#include` lines that point at
the copies. So unwritten headers take effect, and no user's path has to survive a driver's option parser.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clfixer.compilers.diagnostics import Position
from clfixer.core.findings import Location
from clfixer.core.source import SourceFile, display
from clfixer.frontend import CodeFile, Program
from clfixer.frontend.includes import Resolver

_LINE_MARK = re.compile(rb'#\s*(?:line\s+)?(?P<line>\d{1,9})\b(?:\s*"(?P<name> *)")?')
_ALIAS = re.compile(r"(?:\./)?(clfixer-file-\d+\.cl|clfixer-folder-\d+/)")


class Origin(NamedTuple):
    file: SourceFile
    include: Location | None = None
    """For a header, the input's `#include` that leads to it."""
    line_shift: int = 0
    """Added to the compiler's line number, it gives the line in the file."""


class Workspace:
    def __init__(self, program: Program, folder: Path) -> None:
        self.folder = folder
        self._program = program
        self._resolver = Resolver(program.options.include_dirs, program.headers)
        self._copies: dict[str, str] = {}
        self._origins: dict[str, Origin] = {}
        self._spellings: dict[str, str] = {}
        self._waiting: list[str] = []

        self.input = SourceFile(program.path, program.source)
        self.input_name = self._copy(Origin(self.input, line_shift=-len(program.prelude)))
        prelude = (SourceFile(path, self._resolver.read(path) or b"") for path in program.prelude)
        copies = [self._copy(Origin(file, whole_line(self.input, 1))) for file in prelude]
        self._opening = {self.input_name: "".join(f'#include "{name}"\n' for name in copies).encode()}
        # Breadth first, so that a header which the input names itself is blamed on that line.
        for name in self._waiting:
            self._write(name)
        searched = (os.path.dirname(program.path), *program.options.include_dirs)
        self.include_options = [f"-I{name}" for folder in searched for name in self._expose(folder)]

    def scrub(self, text: str) -> str:
        """A compiler's text, with the user's paths in place of ours."""
        relative = text.replace(f"{self.folder}/", "")
        return _ALIAS.sub(lambda alias: self._spellings.get(alias[1], alias[0]), relative)

    def locate(self, position: Position | None) -> tuple[Location | None, Location | None]:
        """The place in the user's files and, for a header, the `#include` in the input."""
        if position is None or not (origin := self._origin(position.file)):
            return None, None
        line = position.line + origin.line_shift
        if position.column:
            return origin.file.locate(origin.file.offset_of(line, position.column)), origin.include
        return whole_line(origin.file, line), origin.include

    def _origin(self, name: str) -> Origin | None:
        if origin := self._origins.get(os.path.basename(name)):
            return origin
        # A header that was named through a macro, which only the compiler can follow.
        path = self.scrub(name)
        data = self._resolver.read(path) if _ALIAS.match(name.removeprefix(f"{self.folder}/")) else None
        return None if data is None else Origin(SourceFile(path, data), whole_line(self.input, 1))

    def _alias(self, origin: Origin, spelling: str) -> str:
        name = f"clfixer-file-{len(self._origins)}.cl"
        self._origins[name] = origin
        self._spellings[name] = spelling
        return name

    def _copy(self, origin: Origin) -> str:
        identity = os.path.realpath(origin.file.path)
        if identity not in self._copies:
            self._copies[identity] = self._alias(origin, origin.file.path)
            self._waiting.append(self._copies[identity])
        return self._copies[identity]

    def _write(self, name: str) -> None:
        origin = self._origins[name]
        # The OpenCL adapter puts text in front, where a byte-order mark would be a stray character.
        file = CodeFile(origin.file.path, origin.file.data.removeprefix(BOM_UTF8), self._program.dialect)
        pieces, done = [self._opening.get(name, b"")], 0
        for start, end, text in self._redirections(file, origin._replace(file=file)):
            # Splices in what is replaced are kept, so that later lines keep their numbers.
            breaks = b"\\\n" * (file.line_of(end) - file.line_of(start))
            pieces += [file.data[done:start], breaks, text.encode()]
            done = end
        (self.folder / name).write_bytes(b"".join([*pieces, file.data[done:]]) or b"\n")

    def _redirections(self, file: CodeFile, origin: Origin) -> Iterator[tuple[int, int, str]]:
        """The ranges in `#include` and `#line` that are to name one of our files, and the new text."""
        for directive in file.directives:
            if directive.name == b"include" and (header := file.header_of(directive)):
                if found := self._resolver.resolve(header, file.path):
                    include = origin.include or file.locate(header.start, header.end)
                    yield header.start, header.end, f'"{self._copy(Origin(SourceFile(*found), include))}"'
            elif mark := _LINE_MARK.match(file.code, directive.start, directive.end):
                # Each marked stretch gets a name of its own, to tell apart lines that claim the same number.
                shift = file.line_of(directive.end) + 1 - int(mark["line"])
                spelling = display(file.data[slice(*mark.span("name"))]) or file.path
                alias = self._alias(origin._replace(line_shift=shift), spelling)
                yield mark.end("line"), mark.end(), f' "{alias}"'

    def _expose(self, folder: str) -> tuple[str, str]:
        """For includes through macros: the folder's stand-ins, then the folder itself."""
        real = Path(os.path.realpath(folder))
        overlay, link = (f"clfixer-folder-{len(self._spellings) + step}" for step in (0, 1))
        self._spellings[f"{overlay}/"] = self._spellings[f"{link}/"] = os.path.join(folder, "")
        (self.folder / link).symlink_to(real)
        for name, data in self._program.headers:
            if (path := Path(os.path.realpath(name))).is_relative_to(real):
                copy = self.folder / overlay / path.relative_to(real)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(data)
        return overlay, link


def whole_line(file: SourceFile, line: int) -> Location:
    start = file.offset_of(line)
    text = file.data[start : file.offset_of(line, len(file.data) + 1)]
    return file.locate(start + len(text) - len(text.lstrip()), start + len(text.rstrip()))


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="clfixer-") as folder:
        yield Path(folder).resolve()
