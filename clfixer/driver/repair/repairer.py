"""What `fix` does after the local edits: the compile test, and lowering if a fault is left that it cures."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from clfixer.core.findings import Finding
from clfixer.core.results import VerifyResult
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program
from clfixer.lowering import OPAQUE_OPERANDS
from clfixer.rules.rule import Report

_IN_PLACE = "not fixed: this replaces the source with its printed form; use --output-dir, or --unsafe"
_ONE_BUILD = "not fixed: a printed form would hold the prelude, or only one set of defines; use `clfixer run`"


class Repair(NamedTuple):
    printed: bytes | None
    """None if the program is not lowered."""
    left: list[Report]
    fixed: list[Finding]
    verified: VerifyResult


class Repairer:
    def __init__(
        self, settings: Settings, verify: Callable[[Program], VerifyResult], may_print: bool
    ) -> None:
        self._settings = settings
        self._verify = cache(verify)
        self._may_print = may_print

    def is_sound(self, inspection: Inspection) -> bool:
        """Whether the compile test passes although edits are on offer that only serve to pass it."""
        offers = [fault for fault in inspection.faults if fault.is_prediction and fault.fix]
        # That analysis is exact enough to save compiling each clFFT kernel twice more.
        is_certain = any(each.severity == "error" and each.lowering == OPAQUE_OPERANDS for each in offers)
        return bool(offers) and not is_certain and self._verify(inspection.program).is_proof

    def repair(self, inspection: Inspection, faults: list[Report]) -> Repair:
        # The compilers get headers apart from the source, so that their lines are the user's.
        program = inspection.program
        verified = self._verify(program)
        if verified.is_proof:
            faults = [fault for fault in faults if not fault.is_prediction]
        is_on_vulkan = program.language == "opencl" and any(
            target.compiler == "clspv" for target in self._settings.targets
        )
        has_failed = is_on_vulkan and not verified.passed and "compile-failed" in self._settings.rules
        # A warning that -Werror made an error is the author's to see, not ours to print away.
        flags = tuple(flag for flag in program.options.flags if flag != "-Werror")
        lenient = program._replace(options=program.options._replace(flags=flags))
        has_failed = has_failed and not self._verify(lenient).passed
        if not (has_failed or any(fault.lowering for fault in faults)):
            return Repair(None, faults, [], verified)
        if not self._may_print or not program.stands_alone:
            reason = _IN_PLACE if program.stands_alone else _ONE_BUILD
            return Repair(None, [_withheld(fault, reason) for fault in faults], [], verified)
        from clfixer.driver.repair.curing import cure

        return cure(
            inspection, faults, self._settings, lambda data: self._verify(program._replace(source=data))
        )


def _withheld(fault: Report, reason: str) -> Report:
    return fault.with_note(reason) if fault.lowering else fault
