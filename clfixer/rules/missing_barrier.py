from collections.abc import Iterator
from typing import TYPE_CHECKING

from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.rewrite.edits import Fix
from clfixer.rules._exchanges import exchanges, story, variable_name
from clfixer.rules._rule import Report, Rule
from clfixer.targets import Target

if TYPE_CHECKING:
    from clfixer.analysis.exchanges import Exchange

_ASSUMPTION = "the whole group was meant to finish the earlier access before the later one"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lines = set()
    for exchange in unit.analysis(exchanges):
        span = exchange.later.path[-1].span
        line = span.file, span.locate().line
        if exchange.barrier is None and line not in lines:
            lines.add(line)
            message = (
                f"work-items share `{variable_name(exchange)}` with no barrier between, which needs lock-step"
            )
            yield Report(span, "warning", message, story(exchange), _fix(unit, exchange))


def _fix(unit: Unit, exchange: "Exchange") -> Fix | None:
    from clfixer.analysis.divergence import arrivals
    from clfixer.rewrite.barriers import barrier_at_end, barrier_before

    trips = zip(exchange.earlier.trips, exchange.later.trips, strict=False)
    carrier = next((one[0] for one, other in trips if one[0] is other[0] and one != other), None)
    lineages = (_lineage(access.path) for access in (exchange.earlier, exchange.later))
    statement = next((other for one, other in zip(*lineages, strict=False) if one is not other), None)
    if carrier and carrier.loop:
        block = carrier.loop.body
        edit = barrier_at_end(block)
    elif statement and statement.parent and statement.parent.kind == Kind.BLOCK:
        block = statement.parent
        edit = barrier_before(statement)
    else:
        return None
    ways = list(arrivals(unit, [block])) if edit else []
    if not edit or not ways or any(way.control.scope for way in ways):
        return None
    return Fix("add a barrier", (edit,), _ASSUMPTION)


def _lineage(path: tuple[Node, ...]) -> list[Node]:
    """All that is around an access, outermost first, through the calls that lead to it."""
    return [node for step in path for node in (*reversed(list(step.ancestors())), step)]


RULE = Rule("missing-barrier", check, fixable=True)
