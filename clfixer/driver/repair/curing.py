"""Lowering as a step of `fix`: whether a program is printed, and what that does to its findings."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import reduce

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.extensions import has_fp64_fallback
from clfixer.compilers.workspace import whole_line
from clfixer.core.findings import FixSummary, Location, Note
from clfixer.core.results import VerifyResult
from clfixer.driver.findings import finding_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.repair.loop import RepairLoop
from clfixer.driver.repair.rendering import Assumes, Renderer
from clfixer.driver.repair.repairer import Repair
from clfixer.driver.settings import Settings
from clfixer.frontend.parser import parse
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Node
from clfixer.frontend.unit import Unit
from clfixer.lowering import NARROW_SIZES, SMALL_INDICES
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.lowering.ir.printer.programs import BANNER, Printed, print_program
from clfixer.lowering.plan import Plan
from clfixer.rules.rule import Report
from clfixer.targets import Target
from clfixer.targets.implied import with_implied

_REPAIR = "lower the program, as the compiler's failure asks"
_MAY_TELL_WIDTH = Prefilter.pattern(
    rb"sizeof|[Aa]lignof|offsetof|size_t|ptr(?:diff)?_t|SIZE|PTR|POINTER|LP\d|SPIR\d"
)


def cure(
    inspection: Inspection, faults: list[Report], settings: Settings, verify: Callable[[bytes], VerifyResult]
) -> Repair:
    before = verify(inspection.program.source)
    with ExitStack() as stack:
        try:
            renderer = _renderer(inspection, settings, stack)
            plan = Plan(small_indices=settings.allows(SMALL_INDICES))
            printed, after = RepairLoop(renderer, verify).run(plan)
        except Unsupported as reason:
            return Repair(None, [_refused(fault, reason) for fault in faults], [], _explained(before, reason))
        left, fixed = [], []
        for fault in faults:
            kernels = _kernels_of(fault, renderer.unit) if fault.lowering else []
            refusals = [renderer.refusals[kernel] for kernel in kernels if kernel in renderer.refusals]
            if refusals or not fault.lowering:
                left.append(_refused(fault, refusals[0]) if refusals else fault)
            else:
                summary = FixSummary(fault.lowering.description, _assumed(renderer, kernels))
                fixed.append(finding_of(fault)._replace(fix=summary))
        if not fixed and _is_better(after, before):
            summary = FixSummary(_REPAIR, _assumed(renderer, renderer.unit.kernels))
            fixed = [finding._replace(fix=summary) for finding in before.findings]
        if not fixed:
            return Repair(None, left, [], _explained(before, next(iter(renderer.refusals.values()), None)))
        return Repair(printed.source, left, fixed, _on_original_lines(after, printed, renderer.unit))


def _renderer(inspection: Inspection, settings: Settings, stack: ExitStack) -> Renderer:
    program, unit, target = inspection.program, inspection.units[0], settings.targets[0]
    if BANNER in program.source:
        raise Unsupported("a program that is already printed")
    if not program.stands_alone:
        raise Unsupported("text that is built in several ways, or after other text")
    if unit.errors and len(settings.targets) == 1 and not target.fp64 and not has_fp64_fallback(unit):
        # Kernels that need `double` stay as they are, and do not stop the others.
        target = _with_fp64(target)
        unit = stack.enter_context(parse(program, target))
    if unit.errors:
        raise Unsupported("a program that clang rejects")
    if not program.is_whole or not unit.kernels:
        raise Unsupported("a part of a program, whose functions others may call")
    others = set(inspection.units[1:]) - {unit}
    if others and len({_plain(each, target) for each in (unit, *others)}) > 1:
        raise Unsupported("for these targets at once, as they see different code")
    given = {NARROW_SIZES} if _holds_width(unit, target) else set()
    return Renderer(unit, reduce(_weaker, settings.targets), target, settings, given)


def _holds_width(unit: Unit, target: Target) -> bool:
    """Whether printing alone fixes the width of `size_t`: through a `sizeof`, an `#if` or a constant."""
    if target.size_t_bits != 32 or not unit.may_contain(_MAY_TELL_WIDTH):
        return False
    with parse(unit.program, target._replace(size_t_bits=64)) as wide:
        # What does not build there has no results there.
        return not wide.errors and _plain(wide, target) != _plain(unit, target)


def _weaker(one: Target, other: Target) -> Target:
    return one._replace(
        int8=one.int8 and other.int8,
        int16=one.int16 and other.int16,
        int64=one.int64 and other.int64,
        fp64=one.fp64 and other.fp64,
        local_memory_bytes=min(one.local_memory_bytes, other.local_memory_bytes),
    )


def _with_fp64(target: Target) -> Target:
    given = tuple(option for option in target.parse_options if "-cl-ext=" not in option)
    return with_implied(target._replace(fp64=True, parse_options=given))


def _plain(unit: Unit, target: Target) -> bytes:
    return print_program([lift(unit, unit.kernels)], unit, target).source


def _kernels_of(fault: Report, unit: Unit) -> list[Node]:
    """All of them for a fault that lies in no function."""
    span = fault.span
    around = [
        function
        for function in unit.functions
        if function.span.file.path == span.file.path and function.start <= span.start < function.span.end
    ]
    callers = unit.analysis(CallGraph).leading_to(around)
    return [kernel for kernel in unit.kernels if kernel in callers or not around]


def _assumed(renderer: Renderer, kernels: list[Node]) -> str | None:
    return "; ".join(sorted({each for kernel in kernels for each in renderer.assumptions[kernel]})) or None


def _is_better(after: VerifyResult, before: VerifyResult) -> bool:
    was, now = before.failed_kernels, after.failed_kernels
    return not before.passed and (after.passed or (bool(now) and (now < was or not was)))


def _why(reason: Unsupported) -> str:
    return (
        f"--unsafe lowers it, assuming that {reason}"
        if isinstance(reason, Assumes)
        else f"cannot lower {reason}"
    )


def _refused(fault: Report, reason: Unsupported) -> Report:
    lowering = fault.lowering
    if lowering is None:
        return fault
    if isinstance(reason, Assumes):
        return fault._replace(lowering=lowering._replace(assumption=str(reason)))
    return fault._replace(lowering=None).without_fix(_why(reason))


def _explained(result: VerifyResult, reason: Unsupported | None) -> VerifyResult:
    notes = (Note(f"not fixed: {_why(reason)}"),) if reason else ()
    return result.with_findings(lambda finding: finding._replace(notes=(*finding.notes, *notes)))


def _on_original_lines(result: VerifyResult, printed: Printed, unit: Unit) -> VerifyResult:
    def moved(location: Location) -> Location:
        origins = printed.origins[location.line - 1 : location.line]
        return whole_line(*(origins[0] if origins and origins[0] else (unit.main, 1)))

    return result.with_findings(
        lambda finding: finding._replace(
            location=moved(finding.location),
            notes=tuple(Note(text, location and moved(location)) for text, location in finding.notes),
        )
    )
