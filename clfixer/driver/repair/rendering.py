"""A program printed with each kernel lowered by a plan of its own, or left as it is."""

from collections.abc import Mapping

from clfixer.driver.settings import Settings
from clfixer.frontend.parser import parse
from clfixer.frontend.tree import Node
from clfixer.frontend.unit import Unit
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.nodes import Module, Unsupported
from clfixer.lowering.ir.printer.programs import Printed, print_program
from clfixer.lowering.plan import Plan, lower
from clfixer.targets import Target

Plans = Mapping[Node, Plan | None]
"""By kernel. None: print it with no pass applied."""


class Assumes(Unsupported):
    """Lowering would rest on this assumption, which is not allowed."""


class Renderer:
    def __init__(
        self, unit: Unit, target: Target, parsed_for: Target, settings: Settings, given: set[str]
    ) -> None:
        """`given` are the assumptions that any printed form rests on."""
        self.unit = unit
        self.refusals: dict[Node, Unsupported] = {}
        """Why a kernel cannot be lowered."""
        self.assumptions: dict[Node, set[str]] = {}
        self._target = target
        self._parsed_for = parsed_for
        self._settings = settings
        self._given = given

    def render(self, plans: Plans) -> Printed:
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
        with parse(self.unit.program._replace(source=printed.source), self._parsed_for) as unit:
            if unit.errors:
                raise Unsupported(f"this program: clang would reject the result ({unit.errors[0].message})")
        return printed

    def _module(self, kernels: list[Node], plan: Plan | None) -> Module:
        module = lift(self.unit, kernels)
        if any(each.declaration.variable.space == "global" for each in module.globals):
            raise Unsupported("a program-scope variable that kernels can write")
        module.assumptions |= self._given
        if plan is not None:
            lower(module, self._target, plan)
        for assumption in sorted(module.assumptions):
            if not self._settings.allows(assumption):
                raise Assumes(assumption)
        self.assumptions |= dict.fromkeys(kernels, module.assumptions)
        return module

    def _find_refusals(self, kernels: list[Node], plan: Plan, reason: Unsupported) -> bool:
        if len(kernels) == 1:
            self.refusals[kernels[0]] = reason
            return True
        for kernel in kernels:
            try:
                self._module([kernel], plan)
            except Unsupported as own:
                self.refusals[kernel] = own
        return any(kernel in self.refusals for kernel in kernels)
