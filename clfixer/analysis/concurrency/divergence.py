"""Finds, for each call path to a barrier or another convergent call, which work-items get there."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.concurrency.convergent_calls import uniform_arguments
from clfixer.analysis.concurrency.launch import launches
from clfixer.analysis.concurrency.uniformity import UniformityFlow
from clfixer.analysis.concurrency.uniformity_lattice import FROM_HOST, UNIFORM, Variation, combine
from clfixer.analysis.dataflow.frame import Frame
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend.tree import Kind, Node, by_function
from clfixer.frontend.unit import Unit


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
        flow = UniformityFlow(unit, launch, observed)
        seen: set[tuple[Frame[Variation], object]] = set()
        for root in roots:
            if frame := flow.enter(root, (FROM_HOST,) * len(root.parameters)):
                yield from _within(flow, frame, UNIFORM, wanted, seen)


def _within(
    flow: UniformityFlow,
    frame: Frame[Variation],
    outside: Variation,
    sites: set[Node],
    seen: set[tuple[Frame[Variation], object]],
) -> Iterator[Arrival]:
    if (frame, outside.strength) in seen:
        return
    seen.add((frame, outside.strength))
    for site, (inside, values) in frame.observations.items():
        control = combine(inside, outside)
        if site in sites:
            divergent_in = flow.divergent_in[site] | ({frame.function} if outside.scope else set())
            yield Arrival(
                site, control, list(zip(uniform_arguments(site), values, strict=True)), divergent_in
            )
        elif site.kind == Kind.CALL and site in frame.callees:
            control = control.via(site, f"only some of them call `{site.name}` here")
            yield from _within(flow, frame.callees[site], control, sites, seen)
