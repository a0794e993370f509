"""Runs the compile test after the local edits, and decides whether the program should be lowered."""

from clfixer.driver.inspection import Inspection
from clfixer.driver.repair import CompileTest, Repair
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.lowering import OPAQUE_OPERANDS
from clfixer.rules.rule import Report

_IN_PLACE = "not fixed: this replaces the source with its printed form; use --output-dir, or --unsafe"
_ONE_BUILD = "not fixed: a printed form would hold the prelude, or only one set of defines; use `clfixer run`"


def disproves_predictions(inspection: Inspection, verify: CompileTest) -> bool:
    """Whether the compile test passes, so that the edits on offer that only serve to pass it can go."""
    offers = [report for report in inspection.reports if report.is_prediction and report.fix]
    # An error of narrowed-division is reliable, and trusting it saves compiling each clFFT kernel twice.
    is_certain = any(each.severity == "error" and each.lowering == OPAQUE_OPERANDS for each in offers)
    return bool(offers) and not is_certain and verify(inspection.program).is_proof


def repaired(
    inspection: Inspection, reports: list[Report], settings: Settings, verify: CompileTest, *, may_print: bool
) -> Repair:
    # Headers are not inlined yet, so the compilers' messages have the user's own files and lines.
    program = inspection.program
    verified = verify(program)
    if verified.is_proof:
        reports = [report for report in reports if not report.is_prediction]
    if not (_fails_on_vulkan(program, settings, verify) or any(report.lowering for report in reports)):
        return Repair(reports, verified)
    if not may_print or not program.stands_alone:
        reason = _IN_PLACE if program.stands_alone else _ONE_BUILD
        return Repair([each.with_note(reason) if each.lowering else each for each in reports], verified)
    from clfixer.driver.repair.curing import cure  # Loading the passes takes time.

    return cure(inspection, reports, settings, verify)


def _fails_on_vulkan(program: Program, settings: Settings, verify: CompileTest) -> bool:
    # Printing would hide a warning that -Werror made an error, and the author has asked to see it.
    flags = tuple(flag for flag in program.options.flags if flag != "-Werror")
    return (
        program.language == "opencl"
        and any(target.compiler == "clspv" for target in settings.targets)
        and "compile-failed" in settings.rules
        and not verify(program).passed
        and not verify(program._replace(options=program.options._replace(flags=flags))).passed
    )
