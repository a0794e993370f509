"""Finds the nests of four loops for which clspv writes invalid control flow."""

from collections.abc import Iterator

from clfixer.analysis.clspv.inlining import loop_bounds, stays_a_loop
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend import Kind, Node, Prefilter, Span, Unit, by_function
from clfixer.lowering import LOOP_NESTS, TROUBLED_LOOP_DEPTH
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target

_MESSAGE = "clspv makes invalid control flow of these two loops inside two others"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for loops in by_function(search_live(unit, Prefilter.word("for"), Kind.FOR)).values():
        for loop in loops:
            # The loop and those around it, innermost first.
            nest = [node for node in (loop, *loop.ancestors()) if node.kind == Kind.FOR][:TROUBLED_LOOP_DEPTH]
            is_troubled = len(nest) == TROUBLED_LOOP_DEPTH and _is_pair(*nest[:2]) and _is_pair(*nest[2:])
            if not is_troubled or is_dead(loop):
                continue
            certainties = {stays_a_loop(unit, each) for each in nest}
            if "no" not in certainties:
                severity = severity_of("maybe" if "maybe" in certainties else "yes")
                advice = Remark("move the inner two to a function with `__attribute__((noinline))`")
                span = Span.of_token(*nest[1].span[:2])
                yield Report(span, severity, _MESSAGE, (advice,), lowering=LOOP_NESTS)
                break


def _is_pair(inner: Node, outer: Node) -> bool:
    """Whether the optimiser knows that the inner loop runs, and so leaves no test between the two."""
    around = next(node for node in inner.ancestors() if node.kind not in (Kind.BLOCK, Kind.ANNOTATED))
    bounds, outer_bounds = loop_bounds(inner), loop_bounds(outer)
    is_constant = all(each.constant is not None for each in bounds)
    is_repeated = len(bounds) == len(outer_bounds) and all(map(is_same, bounds, outer_bounds))
    return around is outer and bool(bounds) and (is_constant or is_repeated)


RULE = Rule("loop-nest", check, fixable=True, compiler="clspv", from_level=1)
