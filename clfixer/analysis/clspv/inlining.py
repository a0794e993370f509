"""Guesses at what clspv inlines and unrolls, which decides how far a range or a constant travels."""

import re
from typing import Literal

from clfixer.analysis.clspv.levels import is_unoptimised
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.values.intervals import Bounds
from clfixer.core.lazy import LazyTable
from clfixer.frontend import LOOPS, Kind, Loop, Node, TypeKind, Unit, details

Certainty = Literal["yes", "maybe", "no"]
_OPPOSITE: dict[Certainty, Certainty] = {"yes": "no", "maybe": "maybe", "no": "yes"}

# LLVM unrolls up to a cost of 150 and inlines up to 225, at 5 an instruction. We can only count
# operators, so each has a band of doubt around it.
_SURELY_UNROLLED = 90
_NEVER_UNROLLED = 170
_SURELY_INLINED = 40
_LOOP_OVERHEAD = 2
_OPERATIONS = frozenset({Kind.UNARY, Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL, Kind.SUBSCRIPT, Kind.CALL})
_BRANCHES = LOOPS | {Kind.IF, Kind.SWITCH}
# As clang prints them: `#pragma unroll (enable)`, `#pragma nounroll`, `opencl_unroll_hint(4)`.
_PRINTED_HINTS = re.compile(r"(?:\s*(?:#pragma .*|__attribute__\(\(opencl_unroll_hint.*?\)\)(?=\s)))+")
_UNROLL_HINT = re.compile(r"(nounroll|disable)|unroll\w*[ (]*(\d*)")


def inlining(unit: Unit, function: Node) -> Certainty:
    attributes = {attribute.name for attribute in function.attributes}
    if "noinline" in attributes:
        return "no"
    # clspv itself inlines what is called once or takes a pointer to private memory.
    if "always_inline" in attributes or len(unit.analysis(CallGraph).calls_to[function]) == 1:
        return "yes"
    types = (parameter.type for parameter in function.parameters)
    if any(type.kind == TypeKind.POINTER and type.element.space == "private" for type in types):
        return "yes"
    if unit.analysis(is_unoptimised):
        # From OpenCL C 2.0 on, clvk has it inline everything.
        return "yes" if unit.program.options.version >= 200 else "no"
    is_short = function.body and unit.analysis(_Facts).costs[function.body] <= _SURELY_INLINED
    return "yes" if is_short else "maybe"


def unrolling(unit: Unit, node: Node, loop: Loop, step: Node, counter: Bounds) -> Certainty:
    """Whether a loop is unrolled in full, given the step of its counter and the values that it takes."""
    if unit.analysis(is_unoptimised):
        return "no"
    trips = _trips(step, counter)
    if trips is None:
        return "maybe"
    function, facts = node.function or node, unit.analysis(_Facts)
    if node.parent and node.parent.kind == Kind.ANNOTATED:
        hint = _UNROLL_HINT.search(facts.hints[function].get(node.parent, ""))
        if not hint:
            return "maybe"
        return "no" if hint[1] or 0 < int(hint[2] or 0) < trips else "yes"
    inside = [call for call in unit.analysis(CallGraph).calls_in[function] if node in call.ancestors()]
    callees = [call.declaration.body for call in inside if call.declaration and call.declaration.body]
    cost = trips * (sum(facts.costs[body] for body in (loop.body, *callees)) + _LOOP_OVERHEAD)
    return "yes" if trips <= 1 or cost <= _SURELY_UNROLLED else "no" if cost > _NEVER_UNROLLED else "maybe"


def stays_a_call(unit: Unit, function: Node) -> Certainty:
    return _OPPOSITE[inlining(unit, function)]


def stays_a_loop(unit: Unit, node: Node) -> Certainty:
    """Without knowing any ranges: only a `for` between two constants can be unrolled."""
    loop, step = node.loop, _step(node)
    if not loop or not step or unit.analysis(is_unoptimised):
        return "yes"
    counter = _constant_span(node, loop)
    if counter is None:
        # A caller may yet pass constants.
        return "yes" if node.function and node.function.is_kernel else "maybe"
    return _OPPOSITE[unrolling(unit, node, loop, step, counter)]


def constant_trips(node: Node) -> int | None:
    """How often a `for` between two constants runs."""
    loop, step = node.loop, _step(node)
    counter = _constant_span(node, loop) if loop and step else None
    return _trips(step, counter) if step and counter else None


def _step(node: Node) -> Node | None:
    step = node.loop.step if node.loop and loop_bounds(node) else None
    return step.bare if step and step.bare.is_write else None


def _constant_span(node: Node, loop: Loop) -> Bounds | None:
    """The values of the counter, less its first."""
    test, first = loop.condition.bare if loop.condition else None, loop_bounds(node)[0].constant
    ends = [side.constant for side in test.children if side.constant is not None] if test else []
    if first is None or not test or not ends:
        return None
    return 0, max(abs(ends[0] - first) - (test.operator in ("<", ">", "!=")), 0)


def _trips(step: Node, counter: Bounds) -> int | None:
    stride = abs(step.children[1].constant or 0) if step.kind == Kind.ASSIGN else 1
    if not stride:
        return None
    span = counter[1] - counter[0]
    return span // stride + 1 if step.operation in ("+", "-") else span.bit_length()


def loop_bounds(node: Node) -> list[Node]:
    """The first value and the limit of a `for`."""
    loop = node.loop
    if not loop or not loop.start or not loop.condition:
        return []
    start = loop.start.children[-1] if loop.start.kind == Kind.DECLARATION else loop.start.bare
    return [*(start.children[-1:] or [start]), *loop.condition.bare.children[-1:]]


class _Facts:
    def __init__(self, unit: Unit) -> None:
        self.costs = LazyTable(_cost)
        self.hints = LazyTable(_loop_hints)


def _cost(body: Node) -> int:
    """The operations and branches in it. Counting stops where more would change no guess."""
    cost, pending = 0, [body]
    while pending and cost <= _NEVER_UNROLLED:
        node = pending.pop()
        if node.kind not in _OPERATIONS or node.constant is None:
            cost += node.kind in _OPERATIONS or node.kind in _BRANCHES or node.initializer is not None
            pending += node.children
    return cost


def _loop_hints(function: Node) -> dict[Node, str]:
    """libclang hides a loop's pragmas, but prints them with their macros expanded."""
    loops = [node for node in function.walk() if node.kind == Kind.ANNOTATED]
    printed = _PRINTED_HINTS.findall(details.pretty_text(function))
    return dict(zip(loops, printed, strict=True)) if len(loops) == len(printed) else {}
