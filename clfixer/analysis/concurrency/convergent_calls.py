"""Finds the barriers, and the other calls that all the work-items of a group must make together."""

from clfixer.frontend import Node, Unit, by_function
from clfixer.frontend.builtins import work_items


def convergent_calls(unit: Unit) -> dict[Node, list[Node]]:
    """By function. Get them with `unit.analysis`."""
    return by_function(
        node
        for node in unit.search(work_items.CONVERGENT_NAMES)
        if (builtin := work_items.builtin_of(node)) and builtin.convergence is not None
    )


def uniform_arguments(call: Node) -> list[Node]:
    """Those that must have the same value in every work-item that makes the call."""
    builtin = work_items.builtin_of(call)
    return call.arguments[builtin.uniform_arguments] if builtin else []


def may_omit_fence(call: Node, space: str) -> bool:
    """Whether it is a work-group's barrier whose flags are not known to name the address space."""
    builtin = work_items.builtin_of(call)
    if not builtin or not builtin.is_group_barrier or not call.arguments:
        return False
    return not (call.arguments[0].constant or 0) & work_items.FENCES[space].bit
