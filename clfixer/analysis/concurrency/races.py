"""Finds where one work-item reads what another writes, tracing only the kernels in which that may happen."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.barrier_intervals import BarrierIntervals
from clfixer.analysis.concurrency.convergent_calls import convergent_calls
from clfixer.analysis.concurrency.events import Access
from clfixer.analysis.concurrency.launch import launches
from clfixer.analysis.concurrency.shared_accesses import buffer_accesses, local_accesses
from clfixer.analysis.concurrency.symbolic_execution import Tracer
from clfixer.analysis.concurrency.witnesses import Race, RaceSearch
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.lazy import LazyTable
from clfixer.frontend import Node, Unit, by_function


def races(unit: Unit) -> list[Race]:
    """One for each later access. Get them with `unit.analysis`."""
    found: dict[tuple[Node, Node | None], Race] = {}
    for search in _searches(unit):
        for race in search.races():
            found.setdefault((race.later.path[-1], race.barrier), race)
    return list(found.values())


def possible_races(unit: Unit) -> "dict[Node | None, list[tuple[Access, Access]]]":
    """For a function, in the kernels that run it. Not all draw a finding, so no fix may leave one."""
    return LazyTable(
        lambda function: [pair for each in _searches(unit, function) for pair in each.possible()]
    )


def _searches(unit: Unit, function: Node | None = None) -> Iterator[RaceSearch]:
    """Of the kernels that run the function, or else of all that may have a race to report."""
    local, buffers = local_accesses(unit), buffer_accesses(unit)
    if not local and not buffers:
        return
    graph = unit.analysis(CallGraph)
    sites = by_function([*local, *buffers])
    accessing = graph.leading_to(sites)
    convergent = unit.analysis(convergent_calls)
    sites |= {function: sites.get(function, []) + calls for function, calls in convergent.items()}
    intervals = BarrierIntervals(unit, local, buffers, sites)
    wanted = graph.leading_to([function]) if function else set(filter(intervals.may_race, accessing))
    for launch, kernels in launches(unit, wanted).items():
        tracer = Tracer(unit, launch, sites)
        yield from (RaceSearch(tracer.trace(kernel), launch) for kernel in kernels)
