"""Lowers a `switch` on an integer that becomes several words."""

from collections.abc import Callable

from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.rewriter import Pass, Steps


def numbered_switch(rewriter: Pass, switch: Code, matches: Callable[[Code, int], Code]) -> Code:
    """A switch on the number of the case that matches. `matches` compares the new value with a label."""
    steps: Steps = []
    value, labels = rewriter.held(rewriter.visit(switch.operand), steps), list[int]()

    def numbered(statement: Code) -> Code:
        if isinstance(statement, ir.Switch):
            return statement
        statement = statement.mapped(numbered)
        if isinstance(statement, ir.Case) and isinstance(statement.operand, ir.Integer):
            labels.append(statement.operand.value)
            return statement.but(children=[build.number(len(labels)), statement.children[1]])
        return statement

    body, selector = rewriter.visit(numbered(switch.children[1])), build.number(0)
    for number, label in enumerate(labels, 1):
        selector = build.choose(matches(value, label), build.number(number), selector)
    return switch.but(children=[build.sequence(steps, selector), body])
