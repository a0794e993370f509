"""The forms in which a program is offered to a driver, best first, where clfixer chooses the build options.

For clvk no form rests on a model of the optimiser: the program is lowered whatever the rules predict, and
built with the optimiser off. The Vulkan driver optimises the module anyway.
"""

import codecs
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clfixer.compilers import Compiler
from clfixer.core.findings import Finding
from clfixer.core.results import FixResult
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.lowering import Plan
from clfixer.rules import is_cured_by_lowering, load_rule
from clfixer.rules.vulkan.byte_offset import HANG


class _Recipe(NamedTuple):
    plan: Plan | None = None
    """None: lower only if a rule asks for it."""
    level: str | None = None
    """clspv's optimisation level, unless the program names its own."""
    avoids_small_integers: bool = False
    """Lower 8- and 16-bit integers even on a device that has them."""


_CLSPV_RECIPES = (
    _Recipe(Plan(loop_shapes=True), "0"),
    _Recipe(Plan(loop_shapes=True), "0", avoids_small_integers=True),
    _Recipe(Plan().with_every_pass(), "0", avoids_small_integers=True),
    _Recipe(Plan().with_every_pass(), "1", avoids_small_integers=True),
    _Recipe(None, "0"),
    _Recipe(),
)
ORIGINAL = len(_CLSPV_RECIPES)
"""The number of the last form, which is the program as it was given."""


class Form(NamedTuple):
    number: int
    program: Program
    """With the options that the target's driver gets."""
    result: FixResult


def is_for_clspv(program: Program, settings: Settings) -> bool:
    """Whether the program is lowered and built at `-O0`. A selection of other rules turns that off."""
    return (
        program.language == "opencl"
        and program.is_whole
        and any(target.compiler == "clspv" for target in settings.targets)
        and any(rule == "compile-failed" or is_cured_by_lowering(rule) for rule in settings.rules)
    )


def forms(program: Program, settings: Settings, first: int = 0) -> Iterator[Form]:
    """Those from number `first` on. But for form 0, none is known to compute wrongly or to hang clspv."""
    recipes = _CLSPV_RECIPES if is_for_clspv(program, settings) else (_Recipe(),)
    # The last recipe runs the rules with the program's own options, so it also judges the original.
    for number, recipe in list(enumerate(recipes))[min(first, len(recipes) - 1) :]:
        form = _made(number, recipe, program, settings)
        if number == 0 == first or (number >= first and not _is_known_wrong(form.result.findings)):
            yield form
    last = original(program, form)
    if not _is_known_wrong(last.result.findings):
        yield last._replace(program=_shell_safe(program, last.result)) if len(recipes) > 1 else last


def reasons_to_refuse(form: Form) -> list[Finding]:
    """The faults left in it on which clspv never finishes, or from which it builds wrong kernels."""
    errors = [each for each in form.result.findings if each.severity == "error"]
    # If the build fails by itself, the application needs the driver's log.
    may_build = not form.result.is_rejected
    return [each for each in errors if each.message == HANG or (may_build and _is_known_wrong([each]))]


def original(program: Program, other: Form) -> Form:
    """The program as it was given, with the faults that another form has fixed or left."""
    faults = (*other.result.fixed, *other.result.findings)
    return Form(ORIGINAL, program, FixResult(program.source, False, faults, (), other.result.includes))


def first_that_compiles(program: Program, settings: Settings, compilers: Sequence[Compiler]) -> Form:
    """The compile test stands in for the driver. If it takes no form, this is form 0 with its errors."""
    failures: dict[Program, Form] = {}
    for form in forms(program, settings):
        if form.program not in failures:
            verified = pipeline.verify(form.program, compilers)
            findings = (*form.result.findings, *verified.findings)
            result = form.result._replace(findings=findings, compilations=verified.compilations)
            if verified.passed:
                return form._replace(result=result)
            failures[form.program] = form._replace(result=result)
    return next(iter(failures.values()))


def _made(number: int, recipe: _Recipe, program: Program, settings: Settings) -> Form:
    if recipe.level and not program.options.level:
        program = program._replace(options=program.options.at_level(recipe.level))
    if recipe.avoids_small_integers:
        # A device that has `half` needs 16-bit integers for its bits.
        targets = (each._replace(int8=False, int16=each.int16 and each.fp16) for each in settings.targets)
        settings = settings._replace(targets=tuple(targets))
    result = _fixed(program, settings, recipe.plan)
    changed = program._replace(source=result.data)
    is_for_shell = is_for_clspv(program, settings)
    return Form(number, _shell_safe(changed, result) if is_for_shell else changed, result)


def _fixed(program: Program, settings: Settings, plan: Plan | None) -> FixResult:
    if plan is not None:
        others = tuple(rule for rule in settings.rules if not is_cured_by_lowering(rule))
        result = pipeline.fix(program, settings._replace(rules=others), inline_headers=True, plan=plan)
        if result.printing and not result.refusal:
            return result
    # What cannot be lowered may have local edits, and needs its findings.
    return pipeline.fix(program, settings, inline_headers=True, plan=plan)


def _shell_safe(program: Program, result: FixResult) -> Program:
    """clvk runs clspv through a shell, to which `-DN=(1<<4)` is a syntax error. So such macros go inside."""
    options = program.options
    if result.printing and any(shlex.quote(folder) != folder for folder in options.include_dirs):
        options = options._replace(include_dirs=())  # A printed program includes nothing.
    if all(shlex.quote(macro) == macro for macro in options.macros):
        return program._replace(options=options)
    head = b"" if result.printing else os.fsencode(f"{options.directives()}#line 1\n")
    source = head + program.source.removeprefix(codecs.BOM_UTF8)
    return program._replace(source=source, options=options._replace(macros=()))


def _is_known_wrong(findings: Iterable[Finding]) -> bool:
    return any(each.severity == "error" and load_rule(each.rule).miscompiles for each in findings)
