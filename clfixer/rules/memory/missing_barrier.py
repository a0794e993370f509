"""Local memory shared with no barrier between gives stale values unless work-items run in lock-step."""

from collections.abc import Iterator
from functools import cache, partial

from clfixer.analysis.concurrency.divergence import arrivals
from clfixer.analysis.concurrency.events import Access
from clfixer.analysis.concurrency.races import possible_races, races
from clfixer.analysis.concurrency.witnesses import Race
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.barriers import barrier_before, barrier_between_trips
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.rules.memory._races import race_notes, variable_name
from clfixer.rules.rule import Cure, Report, Rule, line_of, report
from clfixer.targets import Target

_ASSUMPTION = "the whole group was meant to finish the earlier access before the later one"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    by_line: dict[object, Race] = {}
    for race in unit.analysis(races):
        if race.barrier is None:
            by_line.setdefault(line_of(race.later.path[-1].span), race)
    fix_for = cache(partial(_fix, unit, list(by_line.values())))
    for race in by_line.values():
        message = f"work-items share `{variable_name(race)}` with no barrier between, which needs lock-step"
        place = race.later.path[-1]
        yield report(place.span, "warning", message, fix_for(place.function), *race_notes(race))


def _fix(unit: Unit, reported: list[Race], function: Node) -> Cure:
    """For all that may race in the kernel at once, since what is left might draw no finding."""
    pairs = [(race.earlier, race.later) for race in reported if race.later.path[-1].function is function]
    pairs += unit.analysis(possible_races)[function]
    places = [(later, _place_for_barrier(unit, earlier, later)) for earlier, later in pairs]
    ways = list(arrivals(unit, list({place[0]: None for _, place in places if place})))
    uniform = {way.site for way in ways} - {way.site for way in ways if way.control.scope}
    for later, place in places:
        if not place or place[0] not in uniform:
            return Obstacle("this may race, and no barrier can go before it", later.path[-1])
    return Fix.of_all("add a barrier", [place and place[1] for _, place in places], _ASSUMPTION)


def _place_for_barrier(unit: Unit, earlier: Access, later: Access) -> tuple[Node, Edit] | None:
    """The block in which a barrier would separate the two accesses, and the edit that puts it there."""
    trips = zip(earlier.trips, later.trips, strict=False)
    carrier = next((one[0] for one, other in trips if one[0] is other[0] and one != other), None)
    lineages = zip(_lineage(earlier.path), _lineage(later.path), strict=False)
    statement = next((other for one, other in lineages if one is not other), None)
    if carrier and carrier.loop:
        block, edit = carrier.loop.body, barrier_between_trips(unit, carrier.loop.body)
    elif statement and statement.parent and statement.parent.kind == Kind.BLOCK:
        block, edit = statement.parent, barrier_before(unit, statement)
    else:
        return None
    return (block, edit) if edit else None


def _lineage(path: tuple[Node, ...]) -> list[Node]:
    """The ancestors of an access and of the calls that lead to it, outermost first."""
    return [node for step in path for node in (*reversed(list(step.ancestors())), step)]


RULE = Rule("missing-barrier", check, fixable=True, languages=EVERY_LANGUAGE)
