"""Works out from a kernel's source what can be known of its work-group size, which only the host sets."""

from typing import NamedTuple

from clfixer.analysis.concurrency.shared_accesses import local_memory
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import Node, Unit
from clfixer.frontend.attribute_values import integer_arguments
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import LOCAL_ID_NAMES, Query

_WIDEST_SUB_GROUP = 64


class Launch(NamedTuple):
    size: tuple[int, ...] = (0, 0, 0)
    """0 for an extent that is not known."""
    sub_group: int = _WIDEST_SUB_GROUP
    """A multiple of the sub-group's size."""

    @property
    def is_required(self) -> bool:
        return all(self.size)

    def extent(self, dimension: int | None) -> int:
        if dimension is None:
            return 0
        return self.size[dimension] if 0 <= dimension < len(self.size) else 1


def launches(unit: Unit, functions: set[Node]) -> dict[Launch, list[Node]]:
    """The kernels among the functions, and those that nothing here calls, by how they are launched."""
    calls = unit.analysis(CallGraph)
    found: dict[Launch, list[Node]] = {}
    for function in unit.functions:
        if function in functions and (function.is_kernel or not calls.calls_to[function]):
            found.setdefault(_launch(unit, function) if function.is_kernel else Launch(), []).append(function)
    return found


def _launch(unit: Unit, kernel: Node) -> Launch:
    size = integer_arguments(kernel, work_items.GROUP_SIZE_ATTRIBUTE) or _implied_size(unit, kernel)
    (width,) = integer_arguments(kernel, work_items.SUB_GROUP_SIZE_ATTRIBUTE) or (_WIDEST_SUB_GROUP,)
    return Launch(tuple(size), width)


def _implied_size(unit: Unit, kernel: Node) -> tuple[int, ...]:
    """Work-items that share local memory need an id in each dimension in which the group extends."""
    bounds = integer_arguments(kernel, "launch_bounds") if unit.has_references else None
    has_local_memory = any(variable.owner is kernel for variable in unit.analysis(local_memory))
    if not bounds and not has_local_memory:
        return Launch().size
    reached = unit.analysis(CallGraph).reachable_from([kernel], among=unit.analysis(_leading_to_ids))
    dimensions = {
        work_items.dimension_of(node)
        for function in reached
        for node in unit.search(LOCAL_ID_NAMES, function)
        if (builtin := work_items.builtin_of(node)) and builtin.query == Query.LOCAL_ID
    }
    # A HIP or CUDA kernel is nearly always launched with as many threads as its launch bounds allow.
    if dimensions == {0} and bounds:
        return bounds[0], 1, 1
    if not dimensions or None in dimensions or not has_local_memory:
        return Launch().size
    return tuple(int(dimension not in dimensions) for dimension in range(3))


def _leading_to_ids(unit: Unit) -> set[Node]:
    return unit.analysis(CallGraph).may_lead_to(f for f in unit.functions if unit.may_hold(LOCAL_ID_NAMES, f))
