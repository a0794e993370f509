"""Decides where `fix --output-dir` puts each input, so that no file is lost or overwritten."""

import os
from collections.abc import Iterable, Mapping, Sequence

from clfixer.core.errors import ClfixerError
from clfixer.core.paths import is_within, options_path, relative_name
from clfixer.core.results import FixResult
from clfixer.frontend import Program
from clfixer.project.discovery import STDIN, STDIN_FILE_NAME
from clfixer.project.inputs import read_options_files
from clfixer.project.writing import Change


class OutputDir:
    """Raises at once for a layout that would lose a file, before any work is done."""

    def __init__(self, folder: str, programs: Sequence[Program]) -> None:
        if not folder or (os.path.lexists(folder) and not os.path.isdir(folder)):
            raise ClfixerError(f"--output-dir {folder!r} is not a folder")
        self._folder = folder
        self._options = {program.path: read_options_files(program.path) for program in programs}
        self._sources: dict[str, str] = {}
        for program in programs:
            self._claim(self._output(program.path), program.path)
            self._claim(options_path(self._output(program.path)), options_path(program.path))
            for name in self._options[program.path]:
                self._claim(self._output(name), name)
        self._protect(self._sources.values())

    def changes(self, results: Mapping[str, FixResult]) -> list[Change]:
        self._protect(header.path for result in results.values() for header in result.includes)
        changes = []
        for path, result in results.items():
            output, options = self._output(path), self._options[path]
            # A changed copy may hold text from any header, and the values of options.
            others = (*(header.path for header in result.includes), *options) if result.changed else ()
            changes.append(Change(output, result.data, sources=(path, *others)))
            copies = {self._output(name): data for name, data in options.items()}
            # Options left by an earlier run are emptied, or the output would be built with them.
            if os.path.exists(options_path(output)):
                copies.setdefault(options_path(output), b"")
            changes += (Change(*copy, sources=(path, *options)) for copy in copies.items())
        return changes

    def _output(self, path: str) -> str:
        return os.path.join(self._folder, STDIN_FILE_NAME if path == STDIN else relative_name(path))

    def _claim(self, output: str, source: str) -> None:
        real = os.path.realpath(output)
        other = self._sources.setdefault(real, source)
        if os.path.abspath(other) != os.path.abspath(source):
            raise ClfixerError(f"{other} and {source} would both be written to {output}")
        if not is_within(real, os.path.realpath(self._folder)):
            raise ClfixerError(f"{output} leads out of the output folder through a link")

    def _protect(self, inputs: Iterable[str]) -> None:
        for path in inputs:
            if os.path.realpath(path) in self._sources:
                raise ClfixerError(f"--output-dir {self._folder} would overwrite the input {path}")
