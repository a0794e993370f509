"""Finds, for each call path to a barrier or another convergent call, which work-items get there."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.concurrency.control_divergence import DivergenceFlow
from clfixer.analysis.concurrency.convergent_calls import uniform_arguments
from clfixer.analysis.concurrency.launch import launches
from clfixer.analysis.concurrency.uniformity import UniformityFrame
from clfixer.analysis.concurrency.uniformity_lattice import FROM_HOST, UNIFORM, Variation, combine
from clfixer.analysis.dataflow.frame import Frame
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import Kind, Node, Unit, by_function


class Arrival(NamedTuple):
    site: Node
    control: Variation
    """What decides whether, and how often, a work-item gets here."""
    arguments: list[tuple[Node, Variation]]
    """The arguments that must be uniform, with their values."""
    divergent_in: set[Node]
    """The statements and functions in which work-items diverge on the way here."""


def arrivals(unit: Unit, sites: list[Node]) -> Iterator[Arrival]:
    """Each way in which work-items come to a call, or to the end of a block. Dead code has none."""
    calls = unit.analysis(CallGraph)
    leading = calls.leading_to(by_function(sites))
    observed = by_function([*sites, *calls.calls_of(leading)])
    wanted = set(sites)
    for launch, roots in launches(unit, leading).items():
        flow = DivergenceFlow(unit, UniformityFrame, launch, observed)
        seen: set[object] = set()
        for root in roots:
            if frame := flow.enter(root, (FROM_HOST,) * len(root.parameters)):
                yield from _within(flow, frame, UNIFORM, wanted, seen)


def _within(
    flow: DivergenceFlow, frame: Frame[Variation], outside: Variation, sites: set[Node], seen: set[object]
) -> Iterator[Arrival]:
    if (frame, outside.strength) in seen:
        return
    seen.add((frame, outside.strength))
    for site, (inside, values) in frame.observations.items():
        control = combine(inside, outside)
        if site in sites:
            arguments = list(zip(uniform_arguments(site), values, strict=True))
            callers = {frame.function} if outside.scope else set()
            yield Arrival(site, control, arguments, flow.divergent_in[site] | callers)
        elif site.kind == Kind.CALL and site in frame.callees:
            control = control.via(site, f"only some of them call `{site.name}` here")
            yield from _within(flow, frame.callees[site], control, sites, seen)
