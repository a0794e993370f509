"""The pipeline for rocFFT's log of the kernels that it compiles: one run for each kernel in the file."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult, FixResult, VerifyResult, joined_checks, joined_fixes
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program

if TYPE_CHECKING:
    from clfixer.compilers import Compiler

_MARK = re.compile(rb"^// ROCFFT_RTC_(BEGIN|END) .*\n?", re.MULTILINE)


class _Entry(NamedTuple):
    program: Program
    """It starts with `padding` blank lines, so that findings have the log's line numbers."""
    start: int
    end: int
    padding: int


def check(log: Program, settings: Settings) -> CheckResult:
    return joined_checks([pipeline.check(entry.program, settings) for entry in _entries(log)])


def fix(log: Program, settings: Settings, *, compilers: "Sequence[Compiler]" = (), **_: object) -> FixResult:
    """Only the log itself is edited."""
    results, pieces, at = [], [], 0
    for entry in _entries(log):
        results.append(pipeline.fix(entry.program, settings, compilers=compilers))
        pieces += [log.source[at : entry.start], results[-1].data[entry.padding :]]
        at = entry.end
    return joined_fixes(results, log.source, b"".join([*pieces, log.source[at:]]))


def verify(log: Program, compilers: "Sequence[Compiler]") -> VerifyResult:
    programs = [entry.program for entry in _entries(log)]
    return VerifyResult(tuple(each.compile(program) for each in compilers for program in programs))


def _entries(log: Program) -> list[_Entry]:
    source, options = log.source, log.options._replace(language="hip")
    entries = []
    for mark, following in pairwise([*_MARK.finditer(source), None]):
        if mark and mark[1] == b"BEGIN":
            lines = source.count(b"\n", 0, mark.end())
            if following is None or following[1] != b"END":
                raise ClfixerError(
                    f"{log.path}: the kernel that begins on line {lines} has no ROCFFT_RTC_END"
                )
            text = b"\n" * lines + source[mark.end() : following.start()]
            program = log._replace(source=text, options=options)
            entries.append(_Entry(program, mark.end(), following.start(), lines))
    return entries
