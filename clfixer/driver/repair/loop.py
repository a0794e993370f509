"""Compiles the printed program, and for each kernel that fails tries the optional passes that may cure it."""

import re
from collections.abc import Callable, Iterator

from clfixer.core.results import VerifyResult
from clfixer.driver.repair.rendering import Renderer, Rendering
from clfixer.frontend.tree import Node
from clfixer.lowering import Plan
from clfixer.lowering.ir.nodes import Unsupported

_SYMPTOMS = {
    "loop_nests": re.compile(r"[Bb]lock|construct|[Ss]tructured|merge"),
    "private_arrays": re.compile(r"VariablePointers|AccessChain|[Pp]ointer|crashed|by bytes"),
    "opaque_masks": re.compile(r"Int8|Int16|Int64|bit width|8-bit"),
}
"""For each optional pass, by its field of `Plan`, the compiler's messages that it may cure."""


class RepairLoop:
    def __init__(self, renderer: Renderer, verify: Callable[[bytes], VerifyResult]) -> None:
        self._renderer = renderer
        self._verify = verify

    def run(self, plan: Plan) -> tuple[Rendering, VerifyResult]:
        plans: dict[Node, Plan | None] = dict.fromkeys(self._renderer.unit.kernels, plan)
        untried = [*plans]
        while True:
            rendering = self._renderer.render(plans)
            result = self._verify(rendering.source)
            # A crash names no kernel, and a validator stops at the first one that it rejects.
            named = result.failed_kernels
            suspects = [kernel for kernel in untried if kernel.name in named or not named]
            if result.passed or not suspects:
                return rendering, result
            for kernel in suspects:
                untried.remove(kernel)
                plans[kernel] = self._repaired(kernel, plan)
            if all(plans[kernel] == plan for kernel in suspects):
                plans |= {kernel: self._repaired(kernel, plan) for kernel in untried}
                untried = []

    def _repaired(self, kernel: Node, plan: Plan) -> Plan | None:
        """The first plan under which the kernel passes, or else the given one."""
        failure = None if kernel in self._renderer.refusals else self._alone(kernel, plan)
        if failure is None or failure.passed:
            return plan
        for other in _alternatives(plan, " ".join(each.message for each in failure.findings)):
            result = self._alone(kernel, other)
            if result and result.passed:
                return other
        return plan

    def _alone(self, kernel: Node, plan: Plan | None) -> VerifyResult | None:
        refusals = dict(self._renderer.refusals)
        try:
            return self._verify(self._renderer.render({kernel: plan}).source)
        except Unsupported:
            return None
        finally:
            self._renderer.refusals = refusals


def _alternatives(plan: Plan, messages: str) -> Iterator[Plan | None]:
    for field, pattern in _SYMPTOMS.items():
        if pattern.search(messages) and not getattr(plan, field):
            yield plan._replace(**{field: True})
    yield plan._replace(**dict.fromkeys(_SYMPTOMS, True))
    yield None
