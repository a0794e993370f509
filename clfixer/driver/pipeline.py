"""`check`, `fix` and `verify` for one program: every door comes through here, and no file is written."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache

from clfixer.compilers import Compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult, FixResult, VerifyResult
from clfixer.driver.findings import findings_of
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.driver.sharing import UnseenUsers, without_harm_to_includers
from clfixer.edits.edit import Fix
from clfixer.frontend import Program
from clfixer.lowering import NEW_ARGUMENTS, Plan

# Analyses recurse along an expression, and generators write sums of thousands of terms.
_RECURSION_LIMIT = 50_000


@contextmanager
def _interpreter_tuned(program: Program) -> Iterator[None]:
    # Several threads may be in here, so the limit is only ever raised.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    # While a tree is alive, the cycle collector walks it again and again and frees nothing.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    except RecursionError:
        raise ClfixerError(f"{program.path}: nested too deeply to analyse") from None
    finally:
        if was_collecting:
            gc.enable()


def check(program: Program, settings: Settings) -> CheckResult:
    with _interpreter_tuned(program), closing(Inspection(program, settings)) as inspection:
        # Offer only the fixes that `fix` would make in place.
        others = UnseenUsers(inspection, settings)
        reports = [others.with_safe_fix(without_harm_to_includers(report)) for report in inspection.reports]
        findings = findings_of(reports, program.path, settings.spells_out_fixes)
        return CheckResult(findings, inspection.includes, inspection.unchecked)


def fix(
    program: Program,
    settings: Settings,
    *,
    compilers: Sequence[Compiler] = (),
    inline_headers: bool = False,
    editable: Callable[[str], bool] | None = None,
    plan: Plan | None = None,
) -> FixResult:
    """Headers that must change are inlined with `inline_headers`, or else edited if they are `editable`.

    Lowering prints the program anew, so it needs `inline_headers`, which says that the result is a copy,
    or else `settings.unsafe`. With a `plan` the program is lowered whatever the rules say.
    """
    # `check` starts faster without these.
    from clfixer.driver.fixing import Fixer
    from clfixer.driver.repair.repairer import repaired
    from clfixer.edits.inlining import with_headers_inlined
    from clfixer.edits.pinning import pinned
    from clfixer.frontend.conditions import Conditions
    from clfixer.frontend.signatures import signature_of

    def may_edit(path: str, fix: Fix) -> bool:
        return (inline_headers and program.stands_alone) or bool(fix.is_local and editable and editable(path))

    @cache
    def compile_test(each: Program) -> VerifyResult:
        # `unquoted-option` reports what clvk's shell would misread, and no repair of the source cures that.
        return verify(each._replace(options=each.options._replace(unquoted=())), compilers)

    with (
        _interpreter_tuned(program),
        closing(Fixer(program, settings, may_edit, is_copy=inline_headers)) as fixer,
    ):
        first = fixer.inspection.units[0]
        is_declared = NEW_ARGUMENTS in settings.guarantees and not first.errors
        declared = [signature_of(kernel) for kernel in first.kernels] if is_declared else []
        reports = fixer.run()
        final = fixer.inspection
        is_rejected = bool(final.units[0].errors)
        may_print = inline_headers or settings.unsafe
        repair = repaired(final, reports, settings, compile_test, plan, may_print=may_print)
        findings = findings_of(repair.left, program.path, settings.spells_out_fixes)
        before = dict(fixer.includes)
        edited = tuple(header for header in final.includes if header.data != before.get(header.path))
        data = final.program.source
        if repair.printed:
            data, edited = repair.printed, () if inline_headers else edited
        elif inline_headers:
            data, edited = with_headers_inlined(final.units[0], {header.path for header in edited}), ()
        if (repair.printed or inline_headers) and SAME_OPTIONS not in settings.guarantees:
            unit = final.units[0]
            baked_in = unit.analysis(Conditions).all_inputs if repair.printed else frozenset()
            data = pinned(data, unit, baked_in | fixer.inputs)
    return FixResult(
        data,
        data != program.source,
        fixer.on_input_lines((*findings, *repair.introduced, *repair.verified.findings)),
        (*fixer.fixed, *fixer.on_input_lines(repair.fixed)),
        fixer.includes,
        edited,
        repair.verified.compilations,
        refusal=repair.refusal,
        is_rejected=is_rejected,
        printing=repair.printing and repair.printing.as_declared(declared),
    )


def verify(program: Program, compilers: Sequence[Compiler]) -> VerifyResult:
    return VerifyResult(tuple(each.compile(build) for each in compilers for build in program.builds()))
