"""Pairs each `goto` with its label, and finds the loops that a jump enters or leaves."""

from typing import NamedTuple

from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Unit, by_function, details


class Jump(NamedTuple):
    source: Node
    label: Node


def gotos(unit: Unit) -> list[Jump]:
    """Use `unit.analysis`. Those in the functions that a kernel reaches."""
    found = []
    for function, sources in by_function(search_live(unit, Prefilter.word("goto"), Kind.GOTO)).items():
        labels = {details.statement_key(each): each for each in function.walk() if each.kind == Kind.LABEL}
        keys = ((each, details.goto_key(each)) for each in sources if not is_dead(each))
        found += [Jump(source, labels[key]) for source, key in keys if key is not None and key in labels]
    return found


def loops_around(node: Node, but_not: Node | None = None) -> list[Node]:
    """Innermost first, without those that also hold the other node, and without `do { } while (0)`."""
    shared = set(but_not.ancestors()) if but_not else set()
    loops = (each for each in node.ancestors() if each.kind in LOOPS and each not in shared)
    return [each for each in loops if each.kind != Kind.DO or each.children[-1].constant != 0]


def neighbours(statement: Node) -> tuple[list[Node], list[Node]]:
    """The statements before and after it in its block."""
    parent = next(statement.ancestors())
    if parent.kind in (Kind.ANNOTATED, Kind.LABEL):
        return neighbours(parent)
    if parent.kind != Kind.BLOCK:
        return [], []
    at = parent.children.index(statement)
    return parent.children[:at], parent.children[at + 1 :]
