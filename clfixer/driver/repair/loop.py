"""Compiles the printed program, and for each kernel that fails tries the optional passes that may cure it."""

import re
from collections.abc import Iterator

from clfixer.core.results import VerifyResult
from clfixer.driver.repair import CompileTest
from clfixer.driver.repair.rendering import Renderer, Rendering
from clfixer.frontend import Node
from clfixer.lowering import Plan
from clfixer.lowering.ir.nodes import Unsupported

_SYMPTOMS = {
    "loop_nests": re.compile(r"[Bb]lock|construct|[Ss]tructured|merge"),
    "private_arrays": re.compile(r"VariablePointers|AccessChain|[Pp]ointer|crashed|by bytes|of an index"),
    "opaque_masks": re.compile(r"Int8|Int16|Int64|bit width|8-bit"),
}
"""For each optional pass, by its field of `Plan`, the compiler's messages that it may cure."""


def render_and_repair(
    renderer: Renderer, plan: Plan, verify: CompileTest, faulty: set[Node]
) -> tuple[Rendering, VerifyResult]:
    """A `faulty` kernel is never left unlowered, since it might then compile and be wrong."""

    def alone(kernel: Node, plan: Plan | None) -> VerifyResult | None:
        refusals = dict(renderer.refusals)
        try:
            return verify(renderer.render({kernel: plan}).inspection.program)
        except Unsupported:
            return None
        finally:
            renderer.refusals = refusals

    def plan_for(kernel: Node) -> Plan | None:
        """The first plan under which the kernel passes, or else the given one."""
        failure = None if kernel in renderer.refusals else alone(kernel, plan)
        if failure is None or failure.passed:
            return plan
        messages = " ".join(each.message for each in failure.findings)
        others = [*_alternatives(plan, messages), *([] if kernel in faulty else [None])]
        return next((other for other in others if (result := alone(kernel, other)) and result.passed), plan)

    plans: dict[Node, Plan | None] = dict.fromkeys(renderer.unit.kernels, plan)
    untried = [*plans]
    while True:
        rendering = renderer.render(plans)
        result = verify(rendering.inspection.program)
        # A crash names no kernel, and a validator stops at the first one that it rejects.
        named = result.failed_kernels
        suspects = [kernel for kernel in untried if kernel.name in named or not named]
        if result.passed or not suspects:
            return rendering, result
        plans |= {kernel: plan_for(kernel) for kernel in suspects}
        untried = [kernel for kernel in untried if kernel not in suspects]
        if all(plans[kernel] == plan for kernel in suspects):
            plans |= {kernel: plan_for(kernel) for kernel in untried}
            untried = []


def _alternatives(plan: Plan, messages: str) -> Iterator[Plan]:
    for field, pattern in _SYMPTOMS.items():
        if pattern.search(messages) and not getattr(plan, field):
            yield plan._replace(**{field: True})
    yield plan.with_every_pass()
