"""The pipeline for rocFFT's log of the kernels that it compiles: one run for each kernel in the file."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from clfixer.compilers import Compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult, FixResult, VerifyResult, joined
from clfixer.core.source import spliced
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend import Program

_MARK = re.compile(rb"^// ROCFFT_RTC_(BEGIN|END) .*\n?", re.MULTILINE)


def check(log: Program, settings: Settings) -> CheckResult:
    return joined(CheckResult(()), [pipeline.check(program, settings) for program, _, _ in _kernels(log)])


def fix(log: Program, settings: Settings, *, compilers: Sequence[Compiler] = (), **_: object) -> FixResult:
    """Only the log itself is edited."""
    results, splices = [], []
    for program, start, end in _kernels(log):
        results.append(pipeline.fix(program, settings, compilers=compilers))
        padding = len(program.source) - (end - start)
        splices.append((start, end, results[-1].data[padding:]))
    data = spliced(log.source, splices)
    return joined(FixResult(data, data != log.source, ()), results)


def verify(log: Program, compilers: Sequence[Compiler]) -> VerifyResult:
    return VerifyResult(tuple(each.compile(program) for each in compilers for program, _, _ in _kernels(log)))


def _kernels(log: Program) -> Iterator[tuple[Program, int, int]]:
    """Each with its range in the log. Blank lines in front give its findings the log's line numbers."""
    source, options = log.source, log.options._replace(language="hip")
    for mark, following in pairwise([*_MARK.finditer(source), None]):
        if mark and mark[1] == b"BEGIN":
            line = source.count(b"\n", 0, mark.end())
            if following is None or following[1] != b"END":
                raise ClfixerError(f"{log.path}: the kernel that begins on line {line} has no ROCFFT_RTC_END")
            start, end = mark.end(), following.start()
            yield log._replace(source=b"\n" * line + source[start:end], options=options), start, end
