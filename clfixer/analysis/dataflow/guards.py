"""The tests that decide whether code runs."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.core.arithmetic import OPERATORS
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Node

_JUMPS = (Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO)
_LABELS = (Kind.CASE, Kind.DEFAULT, Kind.LABEL)


class Guard(NamedTuple):
    test: Node
    holds: bool
    """What the test has given if the code is reached."""


class Comparison(NamedTuple):
    """Of a value with a constant."""

    value: Node
    operator: str
    bound: int
    holds: bool

    def admits(self, number: int) -> bool:
        return bool(OPERATORS[self.operator](number, self.bound)) == self.holds


def tested_by(node: Node) -> list[Node]:
    """The children that a branch, a loop or a logical operator tests against zero."""
    if node.kind in LOOPS:
        return [node.loop.condition] if node.loop and node.loop.condition else []
    if node.kind in (Kind.IF, Kind.CONDITIONAL):
        return node.children[:1]
    return node.children if node.operator in ("!x", "&&", "||") else []


def guards(node: Node) -> Iterator[Guard]:
    """Those in its function: the branches and loops around it, and the early exits before it."""
    for up in node.ancestors():
        if up.kind in (Kind.IF, Kind.CONDITIONAL) and node is not up.children[0]:
            yield Guard(up.children[0], node is up.children[1])
        elif up.kind == Kind.BINARY and up.operator in ("&&", "||") and node is up.children[1]:
            yield Guard(up.children[0], up.operator == "&&")
        elif up.kind in (Kind.FOR, Kind.WHILE) and up.loop and up.loop.condition and node is up.loop.body:
            yield Guard(up.loop.condition, True)
        elif up.kind == Kind.BLOCK:
            earlier = up.children[: up.children.index(node) + 1]
            # A jump to a label passes by the exits before it.
            start = max((at for at, each in enumerate(earlier) if each.kind in _LABELS), default=0)
            exits = (each for each in earlier[start:-1] if each.kind == Kind.IF and _jumps(each.children[1]))
            yield from (Guard(each.children[0], False) for each in exits)
        node = up


def comparisons(node: Node) -> Iterator[Comparison]:
    """Those whose outcome is known where the node runs."""
    for test, holds in (pending := list(guards(node))):
        test = test.bare
        if test.operator == ("&&" if holds else "||"):
            pending += [Guard(part, holds) for part in test.children]
        elif test.operator in COMPARISONS and (bound := test.children[1].constant) is not None:
            yield Comparison(test.children[0].bare, test.operator, bound, holds)


def is_ruled_out(node: Node) -> bool:
    """Whether a constant test keeps it from running."""
    return any(test.constant is not None and bool(test.constant) != holds for test, holds in guards(node))


def _jumps(statement: Node) -> bool:
    while statement.kind == Kind.BLOCK and statement.children:
        statement = statement.children[-1]
    return statement.kind in _JUMPS
