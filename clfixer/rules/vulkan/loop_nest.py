"""Finds the nests of four loops for which clspv writes invalid control flow."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import stays_a_loop
from clfixer.analysis.syntax.reachability import is_dead, live_functions
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.edit import Remark
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.lowering import LOOP_NESTS, TROUBLED_LOOP_DEPTH
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    for function in unit.analysis(live_functions):
        nests = (
            _nest(node) for node in unit.search(Prefilter.word("for"), function) if node.kind == Kind.FOR
        )
        for nest in nests:
            if (
                len(nest) < TROUBLED_LOOP_DEPTH
                or not (_is_pair(*nest[:2]) and _is_pair(*nest[2:]))
                or is_dead(nest[0])
            ):
                continue
            certainties = {stays_a_loop(unit, each) for each in nest}
            if "no" not in certainties:
                yield Report(
                    Span.of_token(*nest[1].span[:2]),
                    "warning" if "maybe" in certainties else "error",
                    "clspv makes invalid control flow of these two loops inside two others",
                    (Remark("move the inner two to a function with `__attribute__((noinline))`"),),
                    lowering=LOOP_NESTS,
                )
                break


def _nest(loop: Node) -> list[Node]:
    """The loop and those around it, innermost first."""
    return [node for node in (loop, *loop.ancestors()) if node.kind == Kind.FOR][:TROUBLED_LOOP_DEPTH]


def _is_pair(inner: Node, outer: Node) -> bool:
    """Whether the optimiser knows that the inner loop runs, and so leaves no test between the two."""
    around = next(node for node in inner.ancestors() if node.kind not in (Kind.BLOCK, Kind.ANNOTATED))
    bounds = _bounds(inner)
    is_constant = all(each.constant is not None for each in bounds)
    outer_bounds = _bounds(outer)
    is_repeated = len(bounds) == len(outer_bounds) and all(map(is_same, bounds, outer_bounds))
    return around is outer and bool(bounds) and (is_constant or is_repeated)


def _bounds(node: Node) -> list[Node]:
    """The first value and the limit of a `for`."""
    loop = node.loop
    if not loop or not loop.start or not loop.condition:
        return []
    start = loop.start.children[-1] if loop.start.kind == Kind.DECLARATION else loop.start.bare
    return [*start.children[-1:], *loop.condition.bare.children[-1:]]


RULE = Rule("loop-nest", check, fixable=True)
