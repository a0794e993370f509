from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import device_severity, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    # A cycle needs a function that calls itself, or one that is called before its definition.
    declared = {
        node.declaration for node in unit.declarations if node.kind == Kind.FUNCTION and not node.body
    }
    reported: set[Node] = set()
    for function in unit.functions:
        if function in reported or not (function in declared or _may_name_itself(unit, function)):
            continue
        calls = unit.analysis(CallGraph)
        callees = [call.declaration for call in calls.calls_in[function] if call.declaration]
        below = calls.reachable_from(callees) if function in declared or function in callees else []
        if function in below:
            cycle = calls.leading_to([function]).intersection(below)
            reported |= cycle
            call = next(call for call in calls.calls_in[function] if call.declaration in cycle)
            way = "" if call.declaration is function else f" through `{call.name}`"
            is_run = any(each.is_kernel for each in calls.leading_to([function]))
            yield report(
                call.span,
                device_severity(target) if is_run else "warning",
                f"`{function.name}` calls itself{way}, and OpenCL C has no recursion",
                "write it as a loop, with an array for a stack if it needs one",
            )


def _may_name_itself(unit: Unit, function: Node) -> bool:
    mentions = function.span.find(unit.macros.spelling({function.name.encode()}))
    if len(mentions) == 1 and mentions[0][1] == function.name.encode() and not function.from_macro:
        return False
    body = function.body
    return body is not None and (body.from_macro or any(at > body.start for at, _ in mentions))


RULE = Rule("recursion", check)
