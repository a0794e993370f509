"""Finds a function that calls itself, directly or not, which devices without a stack cannot run."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import Node, Unit
from clfixer.rules.diagnostics import device_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    positions = {function: position for position, function in enumerate(unit.functions)}
    reported: set[Node] = set()
    for function, position in positions.items():
        # Every cycle has a function that is called in or before its own definition.
        namers = unit.functions_naming({function.name.encode()})
        if function in reported or not namers or positions[namers[0]] > position:
            continue
        calls = unit.analysis(CallGraph)
        earlier = set(calls.callers(function)).intersection(unit.functions[: position + 1])
        below = calls.reachable_from([function]) if earlier else []
        if earlier.intersection(below):
            above = calls.leading_to([function])
            cycle = above.intersection(below)
            reported |= cycle
            call = next(call for call in calls.calls_in[function] if call.declaration in cycle)
            way = "" if call.declaration is function else f" through `{call.name}`"
            severity = device_severity(target) if any(each.is_kernel for each in above) else "warning"
            message = f"`{function.name}` calls itself{way}, and OpenCL C has no recursion"
            advice = "write it as a loop, with an array for a stack if it needs one"
            yield report(call.span, severity, message, advice)


RULE = Rule("recursion", check)
