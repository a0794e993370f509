"""Drops the reports that a comment such as `// clfixer: ignore[int64]` covers, and flags idle comments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.driver.settings import Settings
from clfixer.frontend import CodeFile, Span, Unit, lexer
from clfixer.rules import rule_names, unknown_rule
from clfixer.rules.rule import Report, line_of

UNUSED = "unused-suppression"
WHOLE_FILE = 0
_COMMENT = re.compile(
    rb"(?://|/\*+)[ \t]*(clfixer:[ \t]*(?:((?:ignore|disable|noqa)[\w-]*)(?:[ \t]*\[([^][\r\n]*)\])?))"
)
_FORMS = (b"ignore", b"ignore-next-line", b"ignore-file")
_MALFORMED = "this suppresses nothing: write `ignore[RULE]`, `ignore-next-line[RULE]` or `ignore-file[RULE]`"


class Suppression(NamedTuple):
    span: Span
    rule: str
    """Empty if the comment is malformed."""
    line: int = WHOLE_FILE

    @property
    def key(self) -> tuple[str, int, str]:
        return self.span.file.path, self.line, self.rule


def unsuppressed(reports: list[Report], units: Sequence[Unit], settings: Settings) -> list[Report]:
    files = {file.path: file for unit in reversed(units) for file in unit.files}
    found = [each for file in files.values() for each in _suppressions(file)]
    keys = {each.key for each in found}
    if not keys:
        return reports
    used: set[tuple[str, int, str]] = set()
    kept, declined = [], set()
    for report in reports:
        if covering := _covering(*line_of(report.span), report.rule) & keys:
            used |= covering
            declined.add(report.fix)
        else:
            kept.append(report)
    reason = "it would also change a finding that a comment suppresses"
    kept = [each.without_fix(reason) if each.fix and each.fix in declined else each for each in kept]
    if UNUSED not in settings.rules:
        return kept
    idle = (each for each in found if each.key not in used and not keys & _covering(*each.key[:2], UNUSED))
    return kept + [
        Report(each.span, "warning", message, rule=UNUSED, unit=units[0])
        for each in idle
        if (message := _complaint(each, units, settings))
    ]


def is_suppressed(file: CodeFile, line: int, rule: str) -> bool:
    return any(each.key in _covering(file.path, line, rule) for each in _suppressions(file))


def _covering(path: str, line: int, rule: str) -> set[tuple[str, int, str]]:
    return {(path, line, rule), (path, WHOLE_FILE, rule)}


def _suppressions(file: CodeFile) -> Iterator[Suppression]:
    for start, end in lexer.comments(file.data, file.dialect) if b"clfixer:" in file.data else ():
        for match in _COMMENT.finditer(file.data, start, end):
            span = Span(file, *match.span(1))
            if match[2] not in _FORMS:
                yield Suppression(span, "")
                continue
            lines = (file.line_of(span.start), file.line_of(end - 1) + 1, WHOLE_FILE)
            for name in (match[3] or b"").decode("utf-8", "replace").split(","):
                yield Suppression(span, name.strip(), lines[_FORMS.index(match[2])])


def _complaint(idle: Suppression, units: Sequence[Unit], settings: Settings) -> str | None:
    if not idle.rule:
        return _MALFORMED
    if idle.rule not in rule_names():
        return f"this names an {unknown_rule(idle.rule)}"
    if idle.rule == "compile-failed":
        return "a comment cannot suppress a failed compile test"
    if idle.rule == UNUSED or idle.rule not in settings.rules or not _was_checked(idle, units):
        return None
    targets = ", ".join(target.name for target in settings.targets)
    return f"there is no {idle.rule} finding to suppress here on {targets}"


def _was_checked(idle: Suppression, units: Sequence[Unit]) -> bool:
    """Whether the comment is surely idle: in a header or in skipped code, another build may need it."""
    if idle.span.file is not units[0].main or any(unit.errors for unit in units):
        return False
    if idle.line == WHOLE_FILE:
        return not any(gap.file is unit.main for unit in units for gap in unit.skipped)
    return not all(is_skipped(unit, idle.span._replace(file=unit.main)) for unit in units)
