from collections.abc import Iterator
from typing import TYPE_CHECKING

from clfixer.analysis.concurrency.outline import Outlines
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Fix, Remark
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import Scope
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

if TYPE_CHECKING:
    from clfixer.analysis.concurrency.divergence import Arrival
    from clfixer.analysis.concurrency.uniformity_lattice import Variation

_MOST_NOTES = 8
_WIDTH = "the device's sub-groups are no wider than the blocks that this splits the work-group into"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    outlines = unit.analysis(Outlines)
    holders = [function for functions in outlines.holders.values() for function in functions]
    if all(map(outlines.of, holders)):
        return
    from clfixer.analysis.concurrency.divergence import arrivals, meetings

    calls_to = unit.analysis(CallGraph).calls_to
    holders = [each for each in holders if calls_to[each] or not outlines.of(each)]
    worst: dict[Node, Report] = {}
    for arrival in arrivals(unit, meetings(unit, holders)):
        report = _report(unit, arrival)
        if report and (arrival.site not in worst or report.severity < worst[arrival.site].severity):
            worst[arrival.site] = report
    yield from worst.values()


def _report(unit: Unit, arrival: "Arrival") -> Report | None:
    call = arrival.site
    builtin = work_items.builtin_of(call)
    scope = builtin.meeting if builtin and builtin.meeting else Scope.GROUP
    group = "sub-group" if scope else "work-group"
    if arrival.control.scope > scope:
        what = f"only some work-items of a {group} {{}} this `{call.name}`, and all of them must"
        fix = _fix(unit, arrival) if builtin and builtin.is_barrier else None
        return _explained(call, arrival.control, scope, what, "reach")._replace(fix=fix)
    for argument, value in arrival.arguments:
        if value.scope > scope:
            what = f"the work-items of a {group} {{}} `{call.name}` different arguments, and must not"
            return _explained(call, value.via(argument, "it is passed here"), scope, what, "give")
    return None


def _explained(call: Node, cause: "Variation", scope: int, message: str, verb: str) -> Report:
    excuse = cause.excuse or _WIDTH * (scope == Scope.SUB_GROUP and cause.scope == Scope.NEIGHBOURS)
    notes = [Remark(step, _place(node)) for node, step in reversed(cause.trail)]
    del notes[_MOST_NOTES // 2 : -_MOST_NOTES // 2]
    if excuse:
        notes.append(Remark(f"this is right only if {excuse}"))
        return Report(call.span, "warning", message.format(f"may {verb}"), tuple(notes))
    return Report(call.span, "error", message.format(verb), tuple(notes))


def _place(node: Node) -> Span:
    return node.name_span if node.kind in (Kind.VARIABLE, Kind.PARAMETER) else node.span


def _fix(unit: Unit, arrival: "Arrival") -> Fix | None:
    from clfixer.edits.barriers import out_of_branch

    edits = out_of_branch(unit, arrival.site, *arrival.parting) if len(arrival.parting) == 1 else None
    assumption = "the whole group was meant to wait at this barrier"
    return Fix("move the barrier out of the branch", edits, assumption) if edits else None


RULE = Rule("barrier-divergence", check, fixable=True, languages=EVERY_LANGUAGE)
