"""A barrier that only some work-items of a group reach is undefined, and hangs many devices."""

from collections.abc import Iterator
from itertools import chain

from clfixer.analysis.concurrency.convergent_calls import convergent_calls
from clfixer.analysis.concurrency.dependences import Dependences
from clfixer.analysis.concurrency.divergence import Arrival, arrivals
from clfixer.analysis.concurrency.races import possible_races
from clfixer.analysis.concurrency.uniformity_lattice import Variation
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.barriers import out_of_branch
from clfixer.edits.edit import Fix
from clfixer.frontend import Node, Unit
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import Scope
from clfixer.rules.rule import Cure, Remark, Report, Rule, report, shown_at
from clfixer.targets import Target

_MOST_NOTES = 8
_WIDTH = "the device's sub-groups are no wider than the blocks that this splits the work-group into"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    may_diverge = Dependences(unit).may_diverge
    suspects = chain(*filter(may_diverge, unit.analysis(convergent_calls).values()))
    worst: dict[Node, Report] = {}
    for arrival in arrivals(unit, list(suspects)):
        found = _report(unit, arrival)
        # Of the ways to one call, the first error counts, or else the first warning. `error` sorts first.
        if found and (arrival.site not in worst or found.severity < worst[arrival.site].severity):
            worst[arrival.site] = found
    yield from worst.values()


def _report(unit: Unit, arrival: Arrival) -> Report | None:
    call = arrival.site
    builtin = work_items.builtin_of(call)
    scope = builtin.convergence if builtin and builtin.convergence else Scope.GROUP
    group = "sub-group" if scope else "work-group"
    if arrival.control.scope > scope:
        what = f"only some work-items of a {group} {{}} this `{call.name}`, and all of them must"
        cure = _fix(unit, arrival) if builtin and builtin.is_barrier else None
        return _explained(call, arrival.control, scope, what, "reach", cure)
    for argument, value in arrival.arguments:
        if value.scope > scope:
            what = f"the work-items of a {group} {{}} `{call.name}` different arguments, and must not"
            return _explained(call, value.via(argument, "it is passed here"), scope, what, "give")
    return None


def _explained(
    call: Node, cause: Variation, scope: int, message: str, verb: str, cure: Cure = None
) -> Report:
    proviso = cause.proviso or _WIDTH * (scope == Scope.SUB_GROUP and cause.scope == Scope.NEIGHBOURS)
    notes = [Remark(step, shown_at(node)) for node, step in reversed(cause.trail)]
    del notes[_MOST_NOTES // 2 : -_MOST_NOTES // 2]
    if proviso:
        notes.append(Remark(f"this is right only if {proviso}"))
        return report(call.span, "warning", message.format(f"may {verb}"), cure, *notes)
    return report(call.span, "error", message.format(verb), cure, *notes)


def _fix(unit: Unit, arrival: Arrival) -> Cure:
    branches = arrival.divergent_in
    edits = out_of_branch(unit, arrival.site, *branches) if len(branches) == 1 else None
    if edits and (pairs := unit.analysis(possible_races)[arrival.site.function]):
        return Obstacle("this may still race once the barrier has moved", pairs[0][1].path[-1])
    assumption = "the whole group was meant to wait at this barrier"
    return Fix("move the barrier out of the branch", edits, assumption) if edits else None


RULE = Rule("barrier-divergence", check, fixable=True, languages=EVERY_LANGUAGE)
