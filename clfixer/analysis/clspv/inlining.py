"""Guesses at what clspv inlines and unrolls, which decides how far a range or a constant travels."""

import re
from typing import Literal

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.values.intervals import Bounds
from clfixer.frontend.tree import Kind, Loop, Node, TypeKind

Certainty = Literal["yes", "maybe", "no"]

# LLVM unrolls up to a cost of 150 and inlines up to 225, at 5 an instruction. We can only count
# operators, so each has a band of doubt around it.
_SURELY_UNROLLED = 90
_NEVER_UNROLLED = 170
_SURELY_INLINED = 40
_LOOP_OVERHEAD = 2
_OPERATOR = re.compile(rb"[-+*/%&|^<>=!?]+|\[|\w\s*\(")
_UNROLL_HINT = re.compile(rb"(nounroll|disable)|unroll\w*[ \t(]*(\d*)")


def _cost(node: Node) -> int:
    return len(_OPERATOR.findall(node.span.code))


def inlining(function: Node, calls: CallGraph) -> Certainty:
    attributes = {attribute.name for attribute in function.attributes}
    if "noinline" in attributes:
        return "no"
    # clspv itself inlines what is called once or takes a pointer to private memory.
    if "always_inline" in attributes or len(calls.calls_to[function]) == 1:
        return "yes"
    for parameter in function.parameters:
        if parameter.type.kind == TypeKind.POINTER and parameter.type.element.space == "private":
            return "yes"
    return "yes" if function.body and _cost(function.body) <= _SURELY_INLINED else "maybe"


def unrolling(node: Node, loop: Loop, step: Node, counter: Bounds, calls: CallGraph) -> Certainty:
    """Whether a loop is unrolled in full, given the step of its counter and the values that it takes."""
    stride = abs(step.children[1].constant or 0) if step.kind == Kind.ASSIGN else 1
    if not stride:
        return "maybe"
    span = counter[1] - counter[0]
    trips = span // stride + 1 if step.operator.strip("x")[0] in "+-" else span.bit_length()
    annotated = node.parent if node.parent and node.parent.kind == Kind.ANNOTATED else None
    hint = _UNROLL_HINT.search(node.span.file.data, annotated.start, node.start) if annotated else None
    if hint:
        return "no" if hint[1] or int(hint[2] or trips) < trips else "yes"
    if annotated:
        return "maybe"
    inside = [call for call in calls.calls_in[node.function or node] if node in call.ancestors()]
    callees = [call.declaration.body for call in inside if call.declaration and call.declaration.body]
    cost = trips * (sum(map(_cost, (loop.body, *callees))) + _LOOP_OVERHEAD)
    return "yes" if trips <= 1 or cost <= _SURELY_UNROLLED else "no" if cost > _NEVER_UNROLLED else "maybe"


def plain_unrolling(node: Node, calls: CallGraph) -> Certainty:
    """The same for a loop taken by itself: only a `for` between two constants can be unrolled."""
    loop = node.loop
    if not loop or not loop.start or not loop.condition or not loop.step or not loop.step.bare.is_write:
        return "no"
    start = loop.start.children[-1] if loop.start.kind == Kind.DECLARATION else loop.start.bare
    first = start.children[-1].constant if start.children else None
    ends = [side.constant for side in loop.condition.bare.children if side.constant is not None]
    if first is None or not ends:
        # A caller may yet pass constants.
        return "no" if node.function and node.function.is_kernel else "maybe"
    is_open = loop.condition.bare.operator in ("<", ">", "!=")
    return unrolling(node, loop, loop.step.bare, (0, max(abs(ends[0] - first) - is_open, 0)), calls)
