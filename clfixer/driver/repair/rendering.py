"""Prints a program with each kernel lowered by a plan of its own, and parses what was printed."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

from clfixer.analysis.syntax.extensions import has_fp64_fallback
from clfixer.compilers.workspace import whole_line
from clfixer.core.findings import Location
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.frontend import CodeFile, Node, Span, Unit
from clfixer.frontend.parser import parse
from clfixer.lowering import NARROW_SIZES, Plan
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.nodes import Module, Unsupported
from clfixer.lowering.ir.printer.programs import BANNER, print_program
from clfixer.lowering.pass_manager import lower
from clfixer.rules import subject_of
from clfixer.targets import Target
from clfixer.targets.implied import with_implied

Plans = Mapping[Node, Plan | None]
"""By kernel. None: print it with no pass applied."""


class Assumes(Unsupported):
    """Lowering would rest on this assumption, which is not allowed."""


class Needless(Unsupported):
    """There is nothing to lower."""


class Rendering(NamedTuple):
    origins: list[tuple[CodeFile, int]]
    """For each line, the file and line that it came from."""
    inspection: Inspection
    """Of the printed program. It is valid until the next one is rendered."""
    modules: list[Module]

    def origin(self, span: Span) -> tuple[CodeFile, int]:
        return self.origins[span.file.line_of(span.start) - 1]

    def on_original_line(self, location: Location) -> Location:
        # A compiler may point past the last line.
        return whole_line(*self.origins[min(location.line, len(self.origins)) - 1])


class Renderer:
    def __init__(self, original: Inspection, settings: Settings, stack: ExitStack) -> None:
        """Raises `Unsupported` for a program that cannot be printed. `stack` gets the parses to close."""
        self.unit, self._parsed_for = _printable(original, settings.targets, stack)
        self.refusals: dict[Node, Unsupported] = {}
        """Why a kernel cannot be lowered."""
        self.assumptions: dict[Node, set[str]] = {}
        self._settings = settings
        self._weakest = _weakest(settings.targets)
        is_in_doubt = NARROW_SIZES not in settings.guarantees
        is_assumed = is_in_doubt and _depends_on_size_width(self.unit, self._parsed_for)
        self._given = {NARROW_SIZES} if is_assumed else set()
        self._latest = stack.enter_context(ExitStack())
        # No `#if` is left in a printed program, and it is written for one version of OpenCL C.
        targets = (self._parsed_for, *settings.targets[1:])
        self._for_printed = settings._replace(
            targets=tuple(each._replace(other_versions=()) for each in targets),
            rules=tuple(filter(_is_changed_by_lowering, settings.rules)),
        )

    def render(self, plans: Plans) -> Rendering:
        """Only the given kernels. Those that cannot be lowered join `refusals` and stay as they are."""
        groups: dict[Plan | None, list[Node]] = {}
        for kernel, plan in plans.items():
            groups.setdefault(None if kernel in self.refusals else plan, []).append(kernel)
        modules = []
        for plan, kernels in groups.items():
            try:
                modules.append(self._module(kernels, plan))
            except Unsupported as reason:
                if plan is None or not self._find_refusals(kernels, plan, reason):
                    raise
                return self.render(plans)
        printed = print_program(modules, self.unit, self._parsed_for)
        self._latest.close()
        inspection = Inspection(self.unit.program._replace(source=printed.source), self._for_printed)
        self._latest.callback(inspection.close)
        if errors := inspection.units[0].errors:
            raise Unsupported(f"this program: clang would reject the result ({errors[0].message})")
        origins = [origin or (self.unit.main, 1) for origin in printed.origins]
        return Rendering(origins, inspection, modules)

    def _module(self, kernels: list[Node], plan: Plan | None) -> Module:
        module = lift(self.unit, kernels)
        if any(each.declaration.variable.space == "global" for each in module.globals):
            raise Unsupported("a program-scope variable that kernels can write")
        module.assumptions |= self._given
        if plan is not None:
            lower(module, self._weakest, plan)
        for assumption in sorted(module.assumptions):
            if not self._settings.allows(assumption):
                raise Assumes(assumption)
        self.assumptions |= dict.fromkeys(kernels, module.assumptions)
        return module

    def _find_refusals(self, kernels: list[Node], plan: Plan, reason: Unsupported) -> bool:
        """Whether some kernel is to blame for `reason`."""
        if len(kernels) == 1:
            self.refusals[kernels[0]] = reason
            return True
        for kernel in kernels:
            try:
                self._module([kernel], plan)
            except Unsupported as own:
                self.refusals[kernel] = own
        return any(kernel in self.refusals for kernel in kernels)


def _is_changed_by_lowering(rule: str) -> bool:
    """Lowering keeps what a program means. It changes what clspv sees, and how much memory is used."""
    return subject_of(rule) == "vulkan" or rule.endswith("-limit")


def _printable(original: Inspection, targets: tuple[Target, ...], stack: ExitStack) -> tuple[Unit, Target]:
    """The parse to print from, and the target that it was made for."""
    program, unit, target = original.program, original.units[0], targets[0]
    if BANNER in program.source:
        raise Needless("a program that is already printed")
    if unit.errors and len(targets) == 1 and not target.fp64 and not has_fp64_fallback(unit):
        # Kernels that need `double` stay as they are, and do not stop the others.
        options = tuple(option for option in target.parse_options if "-cl-ext=" not in option)
        target = with_implied(target._replace(fp64=True, parse_options=options))
        unit = stack.enter_context(parse(program, target))
    if unit.errors:
        raise Unsupported("a program that clang rejects")
    if not program.is_whole or not unit.kernels:
        raise Needless("a part of a program, whose functions others may call")
    others = set(original.units[1:]) - {unit}
    if others and len({_unlowered(each, target) for each in (unit, *others)}) > 1:
        raise Unsupported("for these targets at once, as they see different code")
    return unit, target


def _depends_on_size_width(unit: Unit, target: Target) -> bool:
    """Whether printing alone fixes the width of `size_t`: through a `sizeof`, an `#if` or a constant."""
    if target.size_t_bits != 32:
        return False
    with parse(unit.program, target._replace(size_t_bits=64)) as wide:
        # A program that does not build with 64 bits has no results there that could change.
        return not wide.errors and _unlowered(wide, target) != _unlowered(unit, target)


def _unlowered(unit: Unit, target: Target) -> bytes:
    return print_program([lift(unit, unit.kernels)], unit, target).source


def _weakest(targets: tuple[Target, ...]) -> Target:
    limits = ("int8", "int16", "int64", "fp64", "image_writes", "local_memory_bytes")
    first = next((each for each in targets if each.compiler == "clspv"), targets[0])
    return first._replace(**{name: min(getattr(each, name) for each in targets) for name in limits})
