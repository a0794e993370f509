"""Runs the compile test after the local edits, and decides whether the program should be lowered."""

from clfixer.driver.inspection import Inspection
from clfixer.driver.repair import CompileTest, Repair
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.lowering import Plan
from clfixer.rules.rule import Report

_IN_PLACE = "not fixed: this replaces the source with its printed form; use --output-dir, or --unsafe"
_ONE_BUILD = "not fixed: a printed form would hold the prelude, or only one set of defines; use `clfixer run`"


def repaired(
    inspection: Inspection,
    reports: list[Report],
    settings: Settings,
    verify: CompileTest,
    plan: Plan | None,
    *,
    may_print: bool,
) -> Repair:
    """A passed compile test disproves no report, since clspv also makes valid modules that are wrong."""
    # Headers are not inlined yet, so the compilers' messages have the user's own files and lines.
    program = inspection.program
    verified = verify(program)
    is_called_for = plan is not None or any(report.lowering for report in reports)
    if not (is_called_for or _fails_on_vulkan(program, settings, verify)):
        return Repair(reports, verified)
    if not may_print or not program.stands_alone:
        reason = _IN_PLACE if program.stands_alone else _ONE_BUILD
        return Repair([each.with_note(reason) if each.lowering else each for each in reports], verified)
    from clfixer.driver.repair.curing import cure  # Loading the passes takes time.

    return cure(inspection, reports, settings, verify, plan)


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
