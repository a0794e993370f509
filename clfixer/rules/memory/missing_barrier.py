"""Local memory shared with no barrier between gives stale values unless work-items run in lock-step."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from clfixer.analysis.concurrency.divergence import arrivals
from clfixer.analysis.concurrency.events import Access
from clfixer.analysis.concurrency.races import possible_races, races
from clfixer.analysis.concurrency.witnesses import Race
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.barriers import barrier_before, barrier_between_trips
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import LOOPS, Kind, Node, Unit
from clfixer.rules.memory._races import race_notes, variable_name
from clfixer.rules.rule import Cure, Report, Rule, line_of, report
from clfixer.targets import Target

_ASSUMPTION = "the whole group was meant to finish the earlier access before the later one"


class _Place(NamedTuple):
    """Of a barrier that parts two accesses."""

    block: Node
    edit: Edit
    after: int
    """A barrier in the block between this offset and the edit would do as well."""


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
    places = {_place_for_barrier(unit, earlier, later): later for earlier, later in reversed(pairs)}
    ways = list(arrivals(unit, list({place.block: None for place in places if place})))
    uniform = {way.site for way in ways} - {way.site for way in ways if way.control.scope}
    for place, later in places.items():
        if not place or place.block not in uniform:
            return Obstacle("this may race, and no barrier can go before it", later.path[-1])
    edits: list[Edit] = []
    latest: dict[Node, int] = {}
    for block, edit, after in sorted(filter(None, places), key=lambda place: place.edit.span.start):
        if latest.get(block, -1) < after:
            latest[block] = edit.span.start
            edits.append(edit)
    return Fix.of_all("add a barrier", edits, _ASSUMPTION)


def _place_for_barrier(unit: Unit, earlier: Access, later: Access) -> _Place | None:
    trips = zip(earlier.trips, later.trips, strict=False)
    carrier = next((one[0] for one, other in trips if one[0] is other[0] and one != other), None)
    if carrier and carrier.loop:
        block = carrier.loop.body
        # Of loops that nest without braces, the inner one takes the barrier.
        while block.kind in LOOPS and block.loop and all(each.kind != Kind.BREAK for each in block.walk()):
            block = block.loop.body
        edit = barrier_between_trips(unit, block)
        return edit and _Place(block, edit, edit.span.start)
    for first, second in zip(_lineage(earlier.path), _lineage(later.path), strict=False):
        if first is not second:
            edit = barrier_before(unit, second)
            after = first.start + 1 if first.start < second.start else second.start
            return _Place(second.parent, edit, after) if edit and second.parent else None
    return None


def _lineage(path: tuple[Node, ...]) -> list[Node]:
    """The ancestors of an access and of the calls that lead to it, outermost first."""
    return [node for step in path for node in (*reversed(list(step.ancestors())), step)]


RULE = Rule("missing-barrier", check, fixable=True, languages=EVERY_LANGUAGE)
