"""Finds where one work-item reads what another writes, tracing only the kernels in which that may happen."""

from clfixer.analysis.concurrency.barrier_intervals import BarrierIntervals
from clfixer.analysis.concurrency.convergent_calls import convergent_calls
from clfixer.analysis.concurrency.launch import launches
from clfixer.analysis.concurrency.shared_accesses import buffer_accesses, local_accesses
from clfixer.analysis.concurrency.symbolic_execution import Tracer
from clfixer.analysis.concurrency.witnesses import Race, RaceSearch
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import Node, Unit, by_function


def races(unit: Unit) -> list[Race]:
    """One for each later access. Get them with `unit.analysis`."""
    local, buffers = local_accesses(unit), buffer_accesses(unit)
    if not local and not buffers:
        return []
    graph = unit.analysis(CallGraph)
    sites = by_function([*local, *buffers])
    accessing = graph.leading_to(sites)
    convergent = unit.analysis(convergent_calls)
    sites |= {function: sites.get(function, []) + calls for function, calls in convergent.items()}
    intervals = BarrierIntervals(unit, local, buffers, sites)
    found: dict[tuple[Node, Node | None], Race] = {}
    for launch, kernels in launches(unit, set(filter(intervals.may_race, accessing))).items():
        tracer = Tracer(unit, launch, sites)
        for kernel in kernels:
            for race in RaceSearch(tracer.trace(kernel), launch).races():
                found.setdefault((race.later.path[-1], race.barrier), race)
    return list(found.values())
