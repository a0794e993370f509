"""Lowers a program for `fix`, and sorts its faults into those that this cured and those that are left."""

from contextlib import ExitStack

from clfixer.core.findings import Finding, FixSummary, Note
from clfixer.core.results import Printing, VerifyResult
from clfixer.driver.findings import finding_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.repair import CompileTest, Repair
from clfixer.driver.repair.loop import render_and_repair
from clfixer.driver.repair.rechecking import kernels_reaching, recheck
from clfixer.driver.repair.rendering import Assumes, Needless, Renderer
from clfixer.driver.repair.signatures import with_signatures
from clfixer.driver.settings import Settings
from clfixer.frontend import Node
from clfixer.lowering import NEW_ARGUMENTS, PADDED_ARGUMENTS, PADDED_BUFFERS, SMALL_INDICES, Plan
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.rules.rule import Report

_REPAIR = "lower the program, as the compiler's failure asks"
_STILL_THERE = "the printed program still has this fault"


def cure(
    inspection: Inspection, reports: list[Report], settings: Settings, verify: CompileTest, given: Plan | None
) -> Repair:
    """Unless a plan is given, the printed program is used only if it cures a fault or compiles better."""
    before = verify(inspection.program)
    with ExitStack() as stack:
        try:
            renderer = Renderer(inspection, settings, stack)
            plan = (given or Plan())._replace(
                opaque_idioms=True,
                small_indices=settings.allows(SMALL_INDICES),
                padded_arguments=PADDED_ARGUMENTS in settings.guarantees,
                plain_small_data=given is not None and settings.allows(PADDED_BUFFERS),
                new_arguments=NEW_ARGUMENTS in settings.guarantees,
            )
            reached = (kernels_reaching(each.span, renderer.unit) for each in reports if each.lowering)
            rendering, after = render_and_repair(renderer, plan, verify, set().union(*reached))
        except Unsupported as reason:
            return _unprinted(reports, before, reason)
        remaining, introduced = recheck(inspection, rendering)
        left, fixed = [], []
        for report in reports:
            kernels = kernels_reaching(report.span, renderer.unit) if report.lowering else []
            refusals = [renderer.refusals[each] for each in kernels if each in renderer.refusals]
            if report.lowering is None:
                left.append(report)
            elif refusals:
                left.append(_refused(report, refusals[0]))
            elif report.identity in remaining:
                left.append(report._replace(lowering=None).without_fix(_STILL_THERE))
            else:
                summary = FixSummary(report.lowering.description, _assumed(renderer, kernels))
                fixed.append(finding_of(report)._replace(fix=summary))
        is_wanted = given is not None and len(renderer.refusals) < len(renderer.unit.kernels)
        if not is_wanted and _is_worse(fixed, introduced):
            rules = ", ".join(sorted({finding.rule for finding in introduced}))
            return _unprinted(reports, before, Unsupported(f"this program: the result would draw {rules}"))
        if not fixed and _is_better(after, before):
            summary = FixSummary(_REPAIR, _assumed(renderer, renderer.unit.kernels))
            fixed = [finding._replace(fix=summary) for finding in before.findings]
        first_refusal = next(iter(renderer.refusals.values()), None)
        if not fixed and not is_wanted:
            return Repair(left, _explained(before, first_refusal), refusal=_worded(first_refusal))
        after = after.with_findings(lambda finding: finding.relocated(rendering.on_original_line))
        printing = Printing(frozenset().union(*renderer.assumptions.values()))
        if plan.new_arguments:
            printing = with_signatures(printing, renderer.unit, rendering)
        source = rendering.inspection.program.source
        return Repair(left, after, source, fixed, introduced, printing, _worded(first_refusal))


def _unprinted(reports: list[Report], verified: VerifyResult, reason: Unsupported) -> Repair:
    left = [_refused(report, reason) for report in reports]
    refusal = None if isinstance(reason, Needless) else _worded(reason)
    return Repair(left, _explained(verified, reason), refusal=refusal)


def _assumed(renderer: Renderer, kernels: list[Node]) -> str | None:
    return "; ".join(sorted({each for kernel in kernels for each in renderer.assumptions[kernel]})) or None


def _is_worse(fixed: list[Finding], introduced: list[Finding]) -> bool:
    """A program that may fail is not traded for one that will."""
    is_sure_to_fail = any(each.severity == "error" for each in introduced)
    return is_sure_to_fail and {each.severity for each in fixed} == {"warning"}


def _is_better(after: VerifyResult, before: VerifyResult) -> bool:
    """A crash names no kernel, so any failure that names some is better than that."""
    was, now = before.failed_kernels, after.failed_kernels
    return not before.passed and (after.passed or (bool(now) and (now < was or not was)))


def _refused(report: Report, reason: Unsupported) -> Report:
    if report.lowering is None:
        return report
    if isinstance(reason, Assumes):
        return report._replace(lowering=report.lowering._replace(assumption=str(reason)))
    return report._replace(lowering=None).without_fix(f"cannot lower {reason}")


def _worded(reason: Unsupported | None) -> str | None:
    why = "--unsafe lowers it, assuming that" if isinstance(reason, Assumes) else "cannot lower"
    return f"{why} {reason}" if reason else None


def _explained(result: VerifyResult, reason: Unsupported | None) -> VerifyResult:
    notes = (Note(f"not fixed: {_worded(reason)}"),) if reason else ()
    return result.with_findings(lambda finding: finding._replace(notes=(*finding.notes, *notes)))
