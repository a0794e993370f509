"""Leaves the known findings of a baseline out of a run, or writes the run's findings to it."""

import os
from collections.abc import Iterator, Mapping, Sequence

from clfixer.cli.options import Selection
from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Finding
from clfixer.core.paths import is_within
from clfixer.core.wording import counted
from clfixer.driver.settings import Settings
from clfixer.project.baseline import Baseline
from clfixer.project.config.profile import Profile
from clfixer.project.discovery import STDIN
from clfixer.project.writing import write_all
from clfixer.report import merge
from clfixer.rules import rule_names


class Baselines:
    def __init__(self, given: Sequence[str], profiles: Mapping[str, Profile], *, writes: bool) -> None:
        self._writes = writes
        self._roots = [os.path.realpath(path) for path in given]
        self._paths = {path: profile.baseline for path, profile in profiles.items()}
        if self._writes and STDIN in given:
            raise ClfixerError("--write-baseline needs files, not standard input")
        if self._writes and not any(self._paths.values()):
            raise ClfixerError("--write-baseline needs `baseline` in clfixer.toml, or --baseline FILE")
        paths = dict.fromkeys(filter(None, self._paths.values()))
        self._files = {path: Baseline(path, may_be_new=self._writes) for path in paths}
        self._known: dict[str, list[Finding]] = {}

    def new(self, findings: Mapping[str, Sequence[Finding]]) -> list[Finding]:
        """The findings that their inputs' baselines do not hold, without repeats."""
        known: set[int] = set()
        for path, baseline in self._files.items():
            own = merge(each for name, each in findings.items() if self._paths[name] == path)
            self._known[path] = own if self._writes else list(baseline.known(own))
            known.update(map(id, self._known[path]))
        return [finding for finding in merge(findings.values()) if id(finding) not in known]

    def write(self, given: Selection) -> None:
        """Entries stay for the files and the rules that this run did not check."""
        asked = Settings.create((), given.select or rule_names(), given.extend_select, given.ignore).rules
        left_out = set(rule_names()).difference(asked)

        def was_checked(path: str, rule: str) -> bool:
            real = os.path.realpath(path)
            return rule not in left_out and any(is_within(real, root) for root in self._roots)

        write_all(baseline.updated(self._known[path], was_checked) for path, baseline in self._files.items())

    def summary(self) -> Iterator[str]:
        for path, known in self._known.items():
            count = counted(len(known), "known finding")
            if self._writes:
                yield f"Wrote {count} to {path}."
            elif known:
                yield f"Left out {count} of {path}; `--no-baseline` shows all."
            if broken := {finding.path for finding in known if finding.rule == "syntax-error"}:
                yield f"Known syntax errors keep {counted(len(broken), 'file')} from being checked in full."
