"""Reports a missing header or name once, and hides the errors that follow from it.

clang drops the statements that have such errors, so their text is all there is to go by. No error is hidden
without a note that counts it, on an error that stays.
"""

import re
from collections import defaultdict

from clfixer.core.missing import ALSO_MISSING, NO_HEADER, NO_NAME
from clfixer.core.wording import counted
from clfixer.frontend import Span, Unit, lexer
from clfixer.rules.rule import Report

_STATEMENT_END = re.compile(rb"[;{}]|\Z")
MOST_NAMES_LISTED = 20
MOST_SEPARATE_NAMES = 3
"""A few unknown names may be typos. More mean that a part of the program is missing."""


def without_follow_on_errors(reports: list[Report]) -> list[Report]:
    errors: dict[Unit, list[Report]] = defaultdict(list)
    for report in reports:
        if report.rule == "syntax-error":
            errors[report.unit].append(report)
    causes: list[Report] = []
    for unit, each in errors.items():
        causes += _missing_headers(each) or _missing_names(each, unit)
    # With a header missing, what another rule makes of clang's errors is a guess too.
    lacking_header = {cause.unit for cause in causes if NO_HEADER.match(cause.message)}
    return causes + [
        report
        for report in reports
        if report.rule != "syntax-error" and not (report.unit in lacking_header and report.explains)
    ]


def _missing_headers(errors: list[Report]) -> list[Report]:
    missing: dict[str, Report] = {}
    for error in errors:
        if match := NO_HEADER.match(error.message):
            missing.setdefault(match[1], error)
    if not missing:
        return []
    first, *others = missing.values()
    earlier = errors[: errors.index(first)]
    advice = "give its folder with `-I DIR`, or under `include-dirs` in clfixer.toml"
    return [*earlier, _with_advice(first, advice, len(errors) - len(earlier) - len(missing)), *others]


def _missing_names(errors: list[Report], unit: Unit) -> list[Report]:
    unknown: set[bytes] = set()
    missing: dict[str, Report] = {}
    kept = []
    for error in errors:
        span = error.span
        if match := NO_NAME.match(error.message):
            name = match[1].encode()
            if name not in unknown and not (unknown and _was_declared(name, span, unit, unknown)):
                missing[match[1]] = error
                kept.append(error)
            unknown |= unit.macros.leading_to({name}) if name not in unknown else set()
        elif not unknown or unknown.isdisjoint(_words_around(span)):
            kept.append(error)
    if not missing:
        return errors
    name, *others = missing
    if len(missing) > MOST_SEPARATE_NAMES:
        listed = {id(missing[other]) for other in others}
        kept = [error for error in kept if id(error) not in listed]
    advice = (
        f"if the host defines it, give `-D {name}=VALUE`, or set `defines` or `prelude` in clfixer.toml"
        + (ALSO_MISSING + ", ".join(others[:MOST_NAMES_LISTED]) if others else "")
        + (", ..." if others[MOST_NAMES_LISTED:] else "")
    )
    advised = _with_advice(missing[name], advice, len(errors) - len(kept))
    return [advised if error is missing[name] else error for error in kept]


def _was_declared(name: bytes, use: Span, unit: Unit, unknown: set[bytes]) -> bool:
    """Whether an earlier statement, which clang gave up on, may have declared the name."""
    return any(
        not file.directive_at(at) and not unknown.isdisjoint(_words_around(Span(file, at, at), until=at))
        for file in unit.files
        for at in lexer.mentions(file.code, name, 0, use.start if file is use.file else None)
    )


def _words_around(span: Span, until: int | None = None) -> list[bytes]:
    """The words of the statement that the span is in."""
    code = span.file.code
    start = max(code.rfind(mark, 0, span.start) for mark in (b";", b"{", b"}")) + 1
    if until is None and (end := _STATEMENT_END.search(code, span.start)):
        until = end.start()
    return lexer.WORD.findall(code[start:until])


def _with_advice(error: Report, advice: str, left_out: int) -> Report:
    count = f"not shown: {counted(left_out, 'error')} that may follow from this"
    return error.with_note(advice).with_note(count) if left_out else error.with_note(advice)
