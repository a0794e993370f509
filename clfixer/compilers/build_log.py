"""Reads the errors and their places out of a compiler's log, so that they can become findings."""

import re

from clfixer.compilers.diagnostics import CompilerError, Position
from clfixer.compilers.process import Outcome

_POSITION = r"(?P<file>\S.*?):(?P<line>\d{1,10}):(?P<column>\d{1,10})"
_KIND = r"(?:fatal )?(?P<kind>error|warning|note)"
_FORMATS = (
    # PoCL puts the kind first, and adds where a macro's text was spelled.
    re.compile(rf"{_KIND}: {_POSITION}(?: <Spelling=.*?>)?: (?P<text>.*)"),
    re.compile(rf"{_POSITION}: {_KIND}: (?P<text>.*)"),
)
_NOISE = re.compile(r"\s|$|In file included from |warning: |\d+ (warning|error)s? .*generated")
_LINES_QUOTED = 4


def says_something(log: str) -> bool:
    """Whether it holds more than warnings."""
    found = ((_diagnostic(line), line) for line in log.splitlines())
    return any(match["kind"] == "error" if match else not _NOISE.match(line) for match, line in found)


def _diagnostic(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(line) for pattern in _FORMATS)), None)


def failure(compiler: str, outcome: Outcome, log: str) -> list[CompilerError]:
    """The errors of a failed build. There is at least one, whatever the log holds."""
    errors: list[CompilerError] = []
    other = []
    in_error = False
    for line in log.splitlines():
        match = _diagnostic(line)
        if match is None:
            other += [] if _NOISE.match(line) else [line.strip()[:300]]
            continue
        position = Position(match["file"], int(match["line"]), int(match["column"]))
        if match["kind"] != "note":
            in_error = match["kind"] == "error"
            errors += [CompilerError(f"{compiler}: {match['text']}", position)] if in_error else []
        elif in_error:
            errors[-1] = errors[-1]._replace(notes=(*errors[-1].notes, (match["text"], position)))

    quoted = other[:_LINES_QUOTED]
    if outcome.breakdown:
        notes = tuple((line, None) for line in quoted)
        return [*errors, CompilerError(f"{compiler} {outcome.breakdown}", notes=notes)]
    return errors or [CompilerError(f"{compiler}: {' '.join(quoted) or 'the build failed with no message'}")]
