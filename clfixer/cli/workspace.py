"""Holds the edits of an in-place `fix` in memory, because several inputs may edit one header."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from clfixer.cli.console import complain
from clfixer.core.errors import ClfixerError
from clfixer.core.paths import is_within
from clfixer.core.results import FixResult, Include
from clfixer.frontend.includes import reach
from clfixer.frontend.program import Program
from clfixer.project.discovery import STDIN, Search
from clfixer.project.writing import Change

MOST_EDITS_BY_ONE_INPUT = 8


class Workspace:
    def __init__(
        self,
        paths: Iterable[str],
        search: Search,
        dependents: Iterable[str],
        is_included: Callable[[str], bool],
    ) -> None:
        """`dependents` are the inputs that `--with-dependents` added, which must not be edited."""
        self._search = search
        self._is_included = is_included
        self._dependents = set(dependents)
        self._real = cache(lambda path: path if path == STDIN else os.path.realpath(path))
        self._roots = set(map(self._real, paths))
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

    def fix_until_stable(
        self, programs: Sequence[Program], fix_all: Callable[[list[Program]], dict[str, FixResult]]
    ) -> dict[str, FixResult]:
        """Fix all inputs side by side, then again each one that read a file which another has edited."""
        inputs = {program.path: program for program in programs}
        results: dict[str, FixResult] = {}
        edits = dict.fromkeys(inputs, 0)
        read: dict[str, list[Include]] = {}
        pending = list(programs)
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
                read[path] = [
                    Include(path, result.data),
                    *(Include(name, edited.get(self._real(name), data)) for name, data in result.includes),
                ]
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

    def _changed_though_included(
        self, programs: Sequence[Program], results: dict[str, FixResult]
    ) -> list[Program]:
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

    def _take(self, program: Program, result: FixResult) -> FixResult:
        if result.changed and not self.is_editable(program.path):
            role = (
                "only checked, as it depends on a given file"
                if program.path in self._dependents
                else "a link that leads out of the given paths"
            )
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
        source, *headers = files
        return program._replace(
            source=self._current(source),
            headers=tuple((header.path, self._current(header)) for header in headers),
        )
