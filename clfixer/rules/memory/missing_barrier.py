"""Local memory shared with no barrier between gives stale values unless work-items run in lock-step."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.divergence import arrivals
from clfixer.analysis.concurrency.races import races
from clfixer.analysis.concurrency.witnesses import Race
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.barriers import barrier_before, barrier_between_trips
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.rules.memory._races import race_notes, variable_name
from clfixer.rules.rule import Report, Rule, line_of
from clfixer.targets import Target

_ASSUMPTION = "the whole group was meant to finish the earlier access before the later one"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    by_line: dict[object, Race] = {}
    for race in unit.analysis(races):
        if race.barrier is None:
            by_line.setdefault(line_of(race.later.path[-1].span), race)
    places = [_place_for_barrier(unit, race) for race in by_line.values()]
    ways = list(arrivals(unit, [block for block, _ in filter(None, places)]))
    uniform = {way.site for way in ways} - {way.site for way in ways if way.control.scope}
    for race, place in zip(by_line.values(), places, strict=True):
        message = f"work-items share `{variable_name(race)}` with no barrier between, which needs lock-step"
        fix = Fix("add a barrier", (place[1],), _ASSUMPTION) if place and place[0] in uniform else None
        yield Report(race.later.path[-1].span, "warning", message, race_notes(race), fix)


def _place_for_barrier(unit: Unit, race: Race) -> tuple[Node, Edit] | None:
    """The block in which a barrier would separate the two accesses, and the edit that puts it there."""
    trips = zip(race.earlier.trips, race.later.trips, strict=False)
    carrier = next((one[0] for one, other in trips if one[0] is other[0] and one != other), None)
    lineages = (_lineage(access.path) for access in (race.earlier, race.later))
    statement = next((other for one, other in zip(*lineages, strict=False) if one is not other), None)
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
