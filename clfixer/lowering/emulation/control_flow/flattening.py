"""Rewrites a function so that each `goto` is a statement whose label is in a block around it.

A statement that a jump enters is taken apart into labels and jumps. The others keep their form.
"""

from collections.abc import Iterator
from itertools import count

from clfixer.lowering.emulation.control_flow import jumps
from clfixer.lowering.emulation.control_flow.variables import split
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import EMPTY, Code, Unsupported
from clfixer.lowering.ir.types import VOID
from clfixer.lowering.rewriter import Pass


class Flattener:
    def __init__(self, rewriter: Pass, body: Code) -> None:
        self._rewriter, self._numbers = rewriter, count()
        self.body = self._statement(body)
        """The body, in which only `goto` enters a statement, or leaves one that has a label."""
        self._gotos = jumps.gotos(self.body)

    def new_label(self) -> tuple[ir.Goto, ir.Label]:
        name = str(next(self._numbers))  # No label of the source starts with a digit.
        return ir.Goto(name), ir.Label(name, EMPTY)

    def flattened(self, code: Code) -> Iterator[Code]:
        """A part of `body` as statements that no jump enters, single definitions, and empty labels."""
        if isinstance(code, ir.Label):
            yield code.but(children=[EMPTY])
            parts = list(code.children)
        elif isinstance(code, ir.Declaration):
            parts = [each.but(line=code.line) for each in code.children]
        elif isinstance(code, ir.If) and any(map(self._is_entered, code.children)):
            parts = self._if_as_jumps(code)
        elif isinstance(code, ir.Loop) and self._is_entered(code.body):
            parts = self._loop_as_jumps(code)
        elif isinstance(code, ir.Block) and self._is_entered(code):
            if any(isinstance(each, ir.Pragma) for each in code.children):
                raise Unsupported("a jump into a block that has a floating-point pragma")
            parts = list(code.children)
        else:
            parts = []
            if not isinstance(code, ir.Empty):
                yield code
        for part in parts:
            yield from self.flattened(part)

    def _is_entered(self, code: Code) -> bool:
        own = jumps.gotos(code)
        return any(own[label] < self._gotos[label] for label in jumps.labels(code))

    def _if_as_jumps(self, code: Code) -> list[Code]:
        condition, then, *otherwise = code.children
        (skip, second), (leave, end) = self.new_label(), self.new_label()
        test = ir.If(build.negated(condition), skip).but(line=code.line)
        return [test, then, leave, second, *otherwise, end] if otherwise else [test, then, second]

    def _loop_as_jumps(self, code: ir.Loop) -> list[Code]:
        """It must have no `break` or `continue` left."""
        (repeat, top), (leave, end) = self.new_label(), self.new_label()
        start, condition, step = jumps.head_of(code)
        if isinstance(code, ir.Do):
            return [top, code.body, ir.If(condition, repeat).but(line=condition.line)]
        test = EMPTY if isinstance(condition, ir.Empty) else ir.If(build.negated(condition), leave)
        return [start, top, test.but(line=code.line), code.body, step, repeat, end]

    def _statement(self, code: Code) -> Code:
        if not any(isinstance(each, (ir.Goto, ir.Label, ir.Switch)) for each in code.walk()):
            return code
        if isinstance(code, ir.Switch) and _needs_labels(code):
            return self._statement(self._dispatched(code))
        if isinstance(code, ir.Loop) and _needs_labels(code):
            return self._loop(code)
        if isinstance(code, (ir.If, ir.Switch)) and jumps.exits(code.operand):
            value = (
                code.operand if isinstance(code, ir.Switch) else build.negated(build.negated(code.operand))
            )
            steps: list[Code] = []
            rest = code.but(children=[self._rewriter.copied(value, steps), *code.children[1:]])
            return self._statement(ir.Block(*steps, rest))
        if isinstance(code, ir.Definition) and jumps.exits(code):
            declaration, stores = split(self._rewriter, code)
            if code.type.is_aggregate and not code.type.definition:
                raise Unsupported("a jump out of the initialiser of an array")
            return ir.Declaration(declaration, *map(self._statement, stores))
        if isinstance(code, ir.Return) or not isinstance(code, ir.Statement):
            # From the middle of an expression, only `break` skips the rest of it.
            changed = self._expression(code)
            return ir.Do(changed, build.number(0)) if jumps.exits(code) else changed
        slots = range(len(code.children)) if isinstance(code, ir.Sequential) else code.statement_slots
        return code.but(
            children=[
                self._statement(child) if slot in slots else self._expression(child)
                for slot, child in enumerate(code.children)
            ]
        )

    def _expression(self, code: Code) -> Code:
        """A `({ })` that has jumps comes to hold one block, and then its value."""
        if not isinstance(code, ir.StatementValue):
            return code.mapped(self._expression)
        if not (jumps.gotos(code) or _needs_labels(code)):
            return code
        *statements, last = code.operand.children
        while isinstance(last, ir.Label):
            statements.append(last.but(children=[EMPTY]))
            last = last.operand
        if code.type == VOID:
            statements.append(last)
        value = build.NOTHING if code.type == VOID else self._rewriter.copied(last, statements)
        return code.but(children=[ir.Block(self._statement(ir.Block(*statements)), value)])

    def _loop(self, code: ir.Loop) -> Code:
        """`break` and `continue` become `goto`, since a new loop may come between them and theirs."""
        (leave, end), (skip, latch) = self.new_label(), self.new_label()
        head = [each for each in code.children if each is not code.body]
        if any(jumps.redirected(each, leave, skip) is not each for each in head):
            raise Unsupported("a `break` or `continue` in the head of a loop that has a label")
        body = ir.Block(jumps.redirected(code.body, leave, skip), latch)
        loop = code.mapped(lambda each: body if each is code.body else each)
        if any(map(jumps.exits, head)):
            return self._statement(ir.Block(*self._loop_as_jumps(loop), end))
        loop = loop.mapped(lambda each: self._statement(each) if each is body else self._expression(each))
        return ir.Block(loop, end)

    def _dispatched(self, switch: Code) -> Code:
        """A switch whose cases only jump, and then the body with labels in their place."""
        leave, end = self.new_label()
        cases: list[Code] = []

        def labelled(code: Code) -> Code:
            if isinstance(code, (ir.Case, ir.Default)):
                jump, label = self.new_label()
                cases.append(code.but(children=[*code.children[:-1], jump], line=0))
                return label.but(children=[labelled(code.children[-1])])
            is_searched = isinstance(code, ir.Statement) and not isinstance(code, ir.Switch)
            return code.mapped(labelled) if is_searched else code

        body, steps = labelled(jumps.redirected(switch.children[1], leave, None)), list[Code]()
        if not any(isinstance(each, ir.Default) for each in cases):
            cases.append(ir.Default(leave))
        value = (
            self._rewriter.copied(switch.operand, steps) if _needs_labels(switch.operand) else switch.operand
        )
        return ir.Block(*steps, switch.but(children=[value, ir.Block(*cases)]), body, end)


def _needs_labels(code: Code) -> bool:
    """Whether it has a label, or something that cannot be flattened without one."""
    return any(
        isinstance(each, ir.Label)
        or (isinstance(each, ir.Switch) and jumps.has_nested_case(each))
        or (isinstance(each, ir.StatementValue) and jumps.exits(each))
        for each in code.walk()
    )
