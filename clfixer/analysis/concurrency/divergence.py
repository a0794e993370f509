"""The barriers, and other calls that a group must make together, which only some of it reaches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clfixer.analysis.concurrency.control_divergence import shared_arguments
from clfixer.analysis.concurrency.launch import launches
from clfixer.analysis.concurrency.uniformity import UniformityFlow
from clfixer.analysis.concurrency.uniformity_lattice import HOSTED, UNIFORM, Variation, mixed
from clfixer.analysis.dataflow.frame import Frame
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend.builtins import work_items
from clfixer.frontend.tree import Kind, Node, by_function
from clfixer.frontend.unit import Unit


class Arrival(NamedTuple):
    site: Node
    control: Variation
    """What decides whether, and how often, a work-item gets here."""
    arguments: list[tuple[Node, Variation]]
    """Those that the work-items must agree on."""
    parting: set[Node]
    """The statements and calls in which they part."""


def meetings(unit: Unit, functions: Iterable[Node]) -> list[Node]:
    return [
        node
        for function in functions
        for node in unit.search(work_items.MEETINGS, function)
        if (builtin := work_items.builtin_of(node)) and builtin.meeting is not None
    ]


def arrivals(unit: Unit, sites: list[Node]) -> Iterator[Arrival]:
    """Each way in which work-items come to a call, or to the end of a block. None for dead code."""
    calls = unit.analysis(CallGraph)
    leading = calls.leading_to(by_function(sites))
    observed = by_function([*sites, *calls.calls_of(leading)])
    wanted = set(sites)
    for launch, roots in launches(unit, leading).items():
        flow = UniformityFlow(unit, launch, observed)
        seen: set[tuple[Frame[Variation], object]] = set()
        for root in roots:
            if frame := flow.enter(root, (HOSTED,) * len(root.parameters)):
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
        control = mixed(inside, outside)
        if site in sites:
            parting = flow.parting[site] | ({frame.function} if outside.scope else set())
            yield Arrival(site, control, list(zip(shared_arguments(site), values, strict=True)), parting)
        elif site.kind == Kind.CALL and site in frame.callees:
            control = control.via(site, f"only some of them call `{site.name}` here")
            yield from _within(flow, frame.callees[site], control, sites, seen)
