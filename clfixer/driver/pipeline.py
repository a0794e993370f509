"""The one way through: source, front end, analyses, rules, rewriter, compilers. It touches no file."""

import gc
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult, FixResult, VerifyResult
from clfixer.driver import kernel_log
from clfixer.driver.findings import findings_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.driver.sharing import UnseenUsers, without_harm_to_parts
from clfixer.frontend.program import Program

if TYPE_CHECKING:
    from clfixer.compilers import Compiler

P = ParamSpec("P")
R = TypeVar("R")

# Analyses recurse along an expression, and generators write sums of thousands of terms.
_RECURSION_LIMIT = 50_000


def _with_room_to_work(
    step: "Callable[Concatenate[Program, P], R]",
) -> "Callable[Concatenate[Program, P], R]":
    @wraps(step)
    def run(program: Program, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        # Threads may be in here together, so the limit is only ever raised.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        # Collecting while a tree is alive only walks it again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return step(program, *arguments, **keywords)
        except RecursionError:
            raise ClfixerError(f"{program.path}: nested too deeply to analyse") from None
        finally:
            if was_collecting:
                gc.enable()

    return run


@_with_room_to_work
def check(program: Program, settings: Settings) -> CheckResult:
    if logged := kernel_log.entries(program):
        results = [check(entry.program, settings) for entry in logged]
        return CheckResult(*(sum(column, ()) for column in zip(*results, strict=True)))
    with closing(Inspection(program, settings)) as inspection:
        # It offers just the fixes that `fix` would make in place.
        others = UnseenUsers(inspection, settings)
        reports = [others.weighed(without_harm_to_parts(report)) for report in inspection.reports]
        return CheckResult(
            findings_of(reports, program.path, spells_out_fixes=settings.spells_out_fixes),
            inspection.includes,
            inspection.unchecked,
        )


@_with_room_to_work
def fix(
    program: Program,
    settings: Settings,
    *,
    compilers: "Sequence[Compiler]" = (),
    inline_headers: bool = False,
    editable: Callable[[str], bool] | None = None,
) -> FixResult:
    """Headers that must change are inlined with `inline_headers`, or else edited if they are `editable`.

    Lowering prints the program anew, so it needs `inline_headers`, which says that the result is a copy,
    or else `settings.unsafe`.
    """
    from clfixer.driver.fixing import Fixer
    from clfixer.driver.repair.repairer import Repairer
    from clfixer.edits.edit import SAME_OPTIONS
    from clfixer.edits.inlining import with_headers_inlined

    if logged := kernel_log.entries(program):
        parts = [fix(entry.program, settings, compilers=compilers) for entry in logged]
        data = kernel_log.joined(program, logged, [part.data for part in parts])
        columns = list(zip(*parts, strict=True))[2:]
        return FixResult(data, data != program.source, *(sum(column, ()) for column in columns))
    if inline_headers:
        settings = settings._replace(guarantees=(*settings.guarantees, SAME_OPTIONS))
    fixer = Fixer(
        program,
        settings,
        lambda path, fix: (
            (inline_headers and program.stands_alone)
            or (fix.is_local and editable is not None and editable(path))
        ),
    )
    repairer = Repairer(settings, lambda each: verify(each, compilers), inline_headers or settings.unsafe)
    with closing(fixer):
        reports = fixer.run(
            skips_predictions=bool(compilers) and repairer.disproves_predictions(fixer.inspection)
        )
        final = fixer.inspection
        repair = repairer.repair(final, reports)
        findings, verified = (
            findings_of(repair.left, program.path, spells_out_fixes=settings.spells_out_fixes),
            repair.verified,
        )
        before = dict(fixer.includes)
        edited = tuple(header for header in final.includes if header.data != before.get(header.path))
        data = final.program.source
        if repair.printed:
            data, edited = repair.printed, () if inline_headers else edited
        elif inline_headers:
            data, edited = with_headers_inlined(final.units, {header.path for header in edited}), ()
    return FixResult(
        data,
        data != program.source,
        fixer.on_input_lines((*findings, *repair.introduced, *verified.findings)),
        (*fixer.fixed, *fixer.on_input_lines(repair.fixed)),
        fixer.includes,
        edited,
        verified.compilations,
    )


def verify(program: Program, compilers: "Sequence[Compiler]") -> VerifyResult:
    builds = [entry.program for entry in kernel_log.entries(program)] or program.builds()
    return VerifyResult(tuple(each.compile(build) for each in compilers for build in builds))
