"""Holds the edits of an in-place `fix` in memory, because several inputs may edit one header."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from clfixer.cli.console import complain
from clfixer.cli.sources import Sources
from clfixer.core.errors import ClfixerError
from clfixer.core.paths import is_within
from clfixer.core.results import FixResult, Include
from clfixer.frontend import Program
from clfixer.frontend.includes import reach
from clfixer.project.dependents import included_by
from clfixer.project.discovery import STDIN
from clfixer.project.writing import Change

MOST_EDITS_BY_ONE_INPUT = 8
Results = dict[str, FixResult]


class Workspace:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._search = sources, sources.search
        self._real = cache(lambda path: path if path == STDIN else os.path.realpath(path))
        self._included = cache(self._included_in)
        self._roots = {
            self._real(sources.stdin if path == STDIN else path)
            for path in sources.inputs.paths
            if path == STDIN or not (sources.inputs.force_exclude and self._search.is_excluded(path))
        }
        self._changes: dict[str, Change] = {}

    def is_editable(self, path: str) -> bool:
        real = self._real(path)
        folders = (root for root in self._roots if is_within(real, root))
        return real in self._roots or any(self._search.reaches(folder, real) for folder in folders)

    def editable_headers(self, program: Program) -> list[str]:
        headers = (*program.headers, *reach(program).headers)
        return [path for path, _ in headers if self.is_editable(path)]

    def changes(self) -> list[Change]:
        return [change for change in self._changes.values() if change.data != change.original]

    def fix_until_stable(self, fix_all: Callable[[list[Program]], Results]) -> Results:
        """Fix all inputs side by side, then again each one that read a file which another has edited."""
        pending = self._sources.programs
        inputs = {program.path: program for program in pending}
        results: Results = {}
        edits = dict.fromkeys(inputs, 0)
        read: dict[str, list[Include]] = {}
        while pending:
            fresh = fix_all(pending)
            if included := self._changed_though_included(pending, fresh):
                inputs |= {each.path: each for each in included}
                fresh = {path: result for path, result in fresh.items() if inputs[path] not in included}
                fresh |= fix_all(included)
            for program in pending:
                path, result = program.path, fresh.get(program.path)
                if result is None:
                    read.pop(path, None)
                    continue
                read[path] = [Include(path, program.source), *result.includes]
                if self._is_stale(read[path]):
                    continue
                result = self._take(program, result)
                edited = {self._real(header.path): header.data for header in result.edited_headers}
                read[path] = [Include(path, result.data)]
                read[path] += (Include(n, edited.get(self._real(n), data)) for n, data in result.includes)
                earlier = results[path].fixed if path in results else ()
                results[path] = result._replace(fixed=earlier + result.fixed)
                edits[path] += result.changed or bool(result.edited_headers)
                if edits[path] > MOST_EDITS_BY_ONE_INPUT:
                    raise ClfixerError(
                        f"{path}: it and another input need different fixes in a file that they share; "
                        "use --output-dir"
                    )
            pending = [
                self._as_edited(inputs[path], files) for path, files in read.items() if self._is_stale(files)
            ]
        return {path: results[path] for path in inputs if path in results}

    def _changed_though_included(self, programs: Sequence[Program], results: Results) -> list[Program]:
        """Edited inputs that another file includes. Their fixes must be redone to hold for any includer."""
        done = [(each, results[each.path]) for each in programs if each.path in results]
        included = {
            self._real(header.path)
            for each, result in done
            for header in result.includes
            if self._real(header.path) not in map(self._real, (each.path, *each.prelude))
        }
        return [
            each.shared("header")
            for each, result in done
            if result.changed and each.shared_as != "header"
            if self._real(each.path) in included or (each.path != STDIN and self._is_included(each.path))
        ]

    def _is_included(self, path: str) -> bool:
        """Whether any kernel in its git repository includes it; outside a repository, any in its folder."""
        folders = Path(self._real(path)).parents
        root = next((each for each in folders if os.path.lexists(each / ".git")), None)
        return self._real(path) in self._included(str(root or folders[0]), root is not None)

    def _included_in(self, folder: str, is_repository: bool) -> set[str]:
        paths: list[str] = []
        with suppress(OSError):  # A folder that was not given may be unreadable.
            paths.extend(self._search.walk(folder, is_deep=is_repository))
        given = {self._real(each.path): each for each in self._sources.programs}
        return included_by(paths, lambda path: given.get(path) or self._sources.read(path))

    def _take(self, program: Program, result: FixResult) -> FixResult:
        if result.changed and not self.is_editable(program.path):
            role = "a link that leads out of the given paths"
            if program.path in self._sources.dependents:
                role = "only checked, as it depends on a given file"
            complain(f"{program.path}: {role}; name it to fix it", "warning")
            return FixResult(program.source, False, result.fixed + result.findings, includes=result.includes)
        if result.changed:
            self._edit(program.path, program.source, result.data)
        before = {self._real(header.path): header.data for header in result.includes}
        for header in result.edited_headers:
            self._edit(header.path, before[self._real(header.path)], header.data)
        return result

    def _edit(self, path: str, old: bytes, new: bytes) -> None:
        real = self._real(path)
        self._changes[real] = self._changes.get(real, Change(path, old, old))._replace(data=new)

    def _current(self, file: Include) -> bytes:
        change = self._changes.get(self._real(file.path))
        return change.data if change else file.data

    def _is_stale(self, files: Iterable[Include]) -> bool:
        return any(self._current(file) != file.data for file in files)

    def _as_edited(self, program: Program, files: Sequence[Include]) -> Program:
        source, *headers = (file._replace(data=self._current(file)) for file in files)
        return program._replace(source=source.data, headers=tuple((path, data) for path, data in headers))
