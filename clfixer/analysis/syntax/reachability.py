"""Tells live code from what a compiler drops, so that no rule reports a fault that cannot run."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend import Kind, Node, Prefilter, Unit


def live_functions(unit: Unit) -> list[Node]:
    """Use `unit.analysis`. In a file without kernels, any function may be called."""
    return unit.analysis(CallGraph).reachable_from(unit.kernels or unit.functions)


def search_live(unit: Unit, prefilter: Prefilter, *kinds: str) -> Iterator[Node]:
    """Like `Unit.search`, for nodes of these kinds in the functions that a kernel reaches."""
    for function in unit.analysis(live_functions):
        yield from (node for node in unit.search(prefilter, function) if node.kind in kinds)


def is_dead(node: Node) -> bool:
    """Whether the node is never evaluated: under `sizeof`, or in the arm that a constant condition skips."""
    for parent in node.ancestors():
        if parent.kind == Kind.SIZEOF:
            return True
        if parent.kind in (Kind.IF, Kind.CONDITIONAL) and node is not parent.children[0]:
            condition = parent.children[0].constant
            if condition is not None and bool(condition) != (node is parent.children[1]):
                return True
        node = parent
    return False


def evaluated_uses(unit: Unit, variable: Node) -> list[Node]:
    return [name for name in unit.uses(variable) if not is_dead(name)]


def is_live(unit: Unit, node: Node) -> bool:
    return node.function in unit.analysis(live_functions) and not is_dead(node)
