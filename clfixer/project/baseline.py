"""Findings that a team has accepted for now. Users keep these files: version 1 must always open.

A finding is known by its file, its rule and the text of its line. Line numbers move, and messages change
between releases.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding
from clfixer.project.inputs import read_text_file
from clfixer.project.writing import Change

VERSION = 1
CODE_CHARACTERS = 200
MAX_BYTES = 256 << 20


class Key(NamedTuple):
    path: str
    """Relative to the baseline's folder."""
    rule: str
    code: str


class Baseline:
    def __init__(self, path: str, *, may_be_new: bool = False) -> None:
        self.path = path
        self._folder = os.path.realpath(os.path.dirname(path))
        self._data = None
        self._known: Counter[Key] = Counter()
        if os.path.lexists(path):
            self._data = read_text_file(path, MAX_BYTES)
            self._known = parse_baseline(self._data, path)
        elif not may_be_new:
            raise ClfixerError(f"{path}: no such baseline; `clfixer check --write-baseline` makes it")

    def known(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        room = self._known.copy()
        for finding in findings:
            if room[key := self._key(finding)]:
                room[key] -= 1
                yield finding

    def updated(self, findings: Iterable[Finding], was_checked: Callable[[str, str], bool]) -> Change:
        """Entries for files or rules that this run did not look at stay."""
        kept: Counter[Key] = Counter()
        for key, count in self._known.items():
            path = os.path.join(self._folder, key.path)
            if os.path.exists(path) and not was_checked(path, key.rule):
                kept[key] = count
        entries = sorted((kept | Counter(map(self._key, findings))).items())
        lines = ",".join(f"\n    {json.dumps(key._asdict() | {'count': count})}" for key, count in entries)
        text = f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
        quoted = {os.path.join(self._folder, key.path) for key, _ in entries}
        return Change(self.path, text.encode(), self._data, tuple(quoted))

    def _key(self, finding: Finding) -> Key:
        path = os.path.relpath(os.path.realpath(finding.path), self._folder)
        return Key(path, finding.rule, " ".join(finding.location.source_line.split())[:CODE_CHARACTERS])


def parse_baseline(data: bytes, path: str) -> Counter[Key]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ClfixerError(f"{path} is not a baseline: {error}") from None
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise ClfixerError(f"{path} is a version {version} baseline, which needs a newer clfixer")
    if version != VERSION or not isinstance(document.get("findings"), list):
        needs = f'"version": {VERSION} and a list of "findings"'
        raise ClfixerError(f"{path} is not a baseline: it needs {needs}")
    known: Counter[Key] = Counter()
    for entry in document["findings"]:
        match entry:
            case {"path": str(name), "rule": str(rule), "code": str(code), "count": int(count)} if count > 0:
                known[Key(name, rule, code)] += count
            case _:
                raise ClfixerError(f"{path}: an entry needs a path, a rule, code and a count: {entry!r:.200}")
    return known
