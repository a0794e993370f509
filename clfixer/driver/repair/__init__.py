"""The step of `fix` that follows the local edits: the compile test, and lowering."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clfixer.core.findings import Finding
from clfixer.core.results import Printing, VerifyResult
from clfixer.frontend import Program
from clfixer.rules.rule import Report

CompileTest = Callable[[Program], VerifyResult]


class Repair(NamedTuple):
    """The outcome of that step. All lines are those of the program before it was printed."""

    left: list[Report]
    verified: VerifyResult
    printed: bytes | None = None
    """None if the program is not lowered."""
    fixed: Sequence[Finding] = ()
    introduced: Sequence[Finding] = ()
    """What the printed program draws, and the original did not."""
    printing: Printing | None = None
    refusal: str | None = None
