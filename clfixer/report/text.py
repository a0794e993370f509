"""The `text` format, for people: each finding with its source line, and many alike only counted."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from clfixer.core.findings import Finding, Location
from clfixer.core.wording import counted
from clfixer.report import Listing
from clfixer.report.snippet import snippet
from clfixer.report.terminal import harmless, paint

MOST_UNGROUPED = 3
MOST_EXAMPLES = 2
MOST_LINE_RUNS = 10
GUTTER = 6


def render(listing: Listing) -> str:
    blocks: list[Iterable[str]] = []
    for group in _groups(listing.findings):
        shown = group if listing.show_all or len(group) <= MOST_UNGROUPED else _examples(group)
        blocks += (_finding(finding, listing.colour) for finding in shown)
        if len(shown) < len(group):
            blocks.append(_others([f for f in group if not any(f is each for each in shown)], listing.colour))
    return "".join("\n".join(block) + "\n\n" for block in blocks)


def _groups(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Fixable findings are grouped apart, so that they never hide one that needs a person."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        key = finding.path, finding.rule, finding.severity, finding.fix and finding.fix.safe
        groups.setdefault(key, []).append(finding)
    # Errors come last, where they are still on the screen when the command ends.
    return sorted(groups.values(), key=lambda group: group[0].severity == "error")


def _examples(group: list[Finding]) -> list[Finding]:
    by_message: dict[str, Finding] = {}
    for finding in group:
        by_message.setdefault(finding.message, finding)
    # The reader has to deal with findings that have no fix, so more of those are shown.
    return list(by_message.values())[: MOST_EXAMPLES if group[0].fix else MOST_UNGROUPED]


def _finding(finding: Finding, colour: bool) -> Iterator[str]:
    unnamed = [target for target in finding.targets if target not in finding.message]
    where = harmless(f" on {', '.join(finding.targets)}") if unnamed else ""
    yield (
        f"{paint(_position(finding.location) + ':', 'bold', colour)} "
        f"{paint(finding.severity + ':', finding.severity, colour)} {_prose(finding.message)} "
        f"{paint(f'[{finding.rule}]{where}', 'dim', colour)}"
    )
    yield from _source(finding.location, finding.severity, colour)
    for note in finding.notes:
        position = f"{_position(note.location)}: " if note.location else ""
        yield f"  {paint('note:', 'note', colour)} {position}{_prose(note.message)}"
        if note.location:
            yield from _source(note.location, "note", colour)
    if fix := finding.fix:
        label = "fix:" if fix.safe else "fix with --unsafe:"
        yield f"  {paint(label, 'good', colour)} {_prose(fix.description)}"
        if fix.assumption:
            yield f"  {paint('assumes:', 'warning', colour)} {_prose(fix.assumption)}"


def _position(location: Location) -> str:
    return f"{harmless(location.path)}:{location.line}:{location.column}"


def _prose(message: str) -> str:
    return "\n    ".join(harmless(line.expandtabs()) for line in message.rstrip().split("\n"))


def _source(location: Location, style: str, colour: bool) -> Iterator[str]:
    if location.source_line.strip():
        text, offset, width = snippet(location)
        number = f"{location.line:>{GUTTER}}"
        yield f"{paint(number + ' |', 'dim', colour)} {text}"
        carets = " " * offset + paint("^" * width, style, colour)
        yield f"{paint(' ' * len(number) + ' |', 'dim', colour)} {carets}"


def _others(findings: list[Finding], colour: bool) -> Iterator[str]:
    first = findings[0]
    fixes = "" if not first.fix else ", all fixable" if first.fix.safe else ", all fixable with --unsafe"
    count = paint(counted(len(findings), f"more {first.severity}"), first.severity, colour)
    yield f"{paint(harmless(first.path) + ':', 'bold', colour)} {count} of [{first.rule}]{fixes}"
    yield f"  on {_lines(finding.line for finding in findings)}"


def _lines(numbers: Iterable[int]) -> str:
    lines = sorted(set(numbers))
    # Within a run, a line and its index grow alike.
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda each: each[1] - each[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:MOST_LINE_RUNS])
    unlisted = sum(map(len, runs[MOST_LINE_RUNS:]))
    more = f" and {unlisted} more" if unlisted else ""
    return f"line{'s' if lines[1:] else ''} {listed}{more} (--show-all shows each)"
