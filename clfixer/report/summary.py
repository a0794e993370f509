"""The lines that sum up a run: counts, what can be fixed and how, and what was not checked."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from clfixer.core.findings import Finding, Reach
from clfixer.core.missing import ALSO_MISSING, NO_HEADER, NO_NAME
from clfixer.core.results import CheckResult, Compilation, FixResult, Unchecked, VerifyResult
from clfixer.core.wording import counted

FEWEST_FILES_FOR_TABLE = 4
MOST_SKIPPED_LISTED = 3
MOST_MISSING_LISTED = 8
_WAYS_TO_FIX: dict[Reach, str] = {
    "input": "`clfixer fix{}`",
    "header": "`clfixer fix{}`, if its paths hold the headers too",
    "copy": "`clfixer fix{} --output-dir DIR`",
    "build": "`clfixer run{}`",
}


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    parts = [counted(count, severity) for severity, count in sorted(counts.items())]
    return " and ".join(parts) or "no findings"


def by_rule(findings: Sequence[Finding]) -> Iterator[str]:
    """A table of counts, for a run with so many findings that the first have scrolled away."""
    if len({finding.path for finding in findings}) >= FEWEST_FILES_FOR_TABLE:
        for rule, count in Counter(finding.rule for finding in findings).most_common():
            paths = {finding.path for finding in findings if finding.rule == rule}
            yield f"{count:>7}  {rule}, in {counted(len(paths), 'file')}"


def fixable(findings: Iterable[Finding]) -> Iterator[str]:
    counts = Counter((finding.fix.safe, finding.fix.reach) for finding in findings if finding.fix)
    more = ""
    for safe in (True, False):
        for reach, way in _WAYS_TO_FIX.items():
            if count := counts[safe, reach]:
                yield f"{count}{more} fixable with {way.format('' if safe else ' --unsafe')}."
                more = " more"


def unchecked(hidden: Iterable[Unchecked]) -> Iterator[str]:
    distinct = {(os.path.realpath(directive.path), directive.line): lines for directive, lines in hidden}
    if distinct:
        lines = counted(sum(distinct.values()), "line")
        files = counted(len({path for path, _ in distinct}), "file")
        yield f"`#if` hid {lines} in {files} from the check; `--extend-select unchecked-code` shows where."


def skipped(results: Iterable[CheckResult | FixResult | VerifyResult], show_all: bool) -> Iterator[str]:
    notes = [note for result in results for note in result.skipped]
    listed = notes if show_all else notes[:MOST_SKIPPED_LISTED]
    yield from (f"{place.path}:{place.line}: skipped: {reason}." for reason, place in listed if place)
    if len(listed) < len(notes):
        more = counted(len(notes) - len(listed), "more kernel")
        yield f"Skipped {more} in host source; `--show-all` lists them."


def compile_tests(compilations: Iterable[Compilation]) -> Iterator[str]:
    outcomes: dict[str, list[bool]] = {}
    for compilation in compilations:
        outcomes.setdefault(compilation.compiler, []).append(compilation.passed)
    for compiler, passed in outcomes.items():
        failed = f", {passed.count(False)} failed" if not all(passed) else ""
        yield f"Compile test with {compiler}: {sum(passed)} passed{failed}."


def most_missing(findings: Iterable[Finding]) -> Iterator[str]:
    """The headers and names that many files lack, since one line of configuration would supply them."""
    headers: dict[str, set[str]] = defaultdict(set)
    names: dict[str, set[str]] = defaultdict(set)
    for finding in findings:
        if header := NO_HEADER.search(finding.message):
            headers[header[1]].add(finding.path)
        elif finding.rule == "syntax-error" and (name := NO_NAME.match(finding.message)):
            lists = (note.message.partition(ALSO_MISSING)[2] for note in finding.notes)
            for each in (name[1], *re.findall(r"\w+", " ".join(lists))):
                names[each].add(finding.path)
    yield from _lacking("Headers", headers, "`include-dirs`")
    yield from _lacking("Names", names, "`defines` or `prelude`")


def _lacking(kind: str, files: dict[str, set[str]], cure: str) -> Iterator[str]:
    counts = Counter({name: len(files[name]) for name in sorted(files)}).most_common(MOST_MISSING_LISTED)
    if listed := ", ".join(f"{name} ({count})" for name, count in counts if count >= FEWEST_FILES_FOR_TABLE):
        yield f"{kind} that many files lack, for {cure} in clfixer.toml: {listed}."
