"""Interprets one call of one function on abstract values. A subclass says what those are."""

from itertools import zip_longest
from typing import TYPE_CHECKING

from clfixer.analysis.dataflow.domain import Domain, Observation, State, V
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Loop, Node

if TYPE_CHECKING:
    from clfixer.analysis.dataflow.engine import Flow

_NEGATED = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_LABELS = frozenset({Kind.CASE, Kind.DEFAULT})
_EVALUATED = frozenset({Kind.CONDITIONAL, Kind.CALL})
UNEVALUATING = frozenset(f"__builtin_{each}" for each in ("constant_p", "classify_type", "object_size"))
"""They only look at their arguments."""
_CONTROL = LOOPS | {Kind.IF, Kind.SWITCH, Kind.BREAK, Kind.CONTINUE}


class Frame(Domain[V]):
    operators_with_effects = frozenset({"&&", "||"})
    """Besides the writes, those that change the state and so are evaluated even for no value."""

    def __init__(self, flow: "Flow[V]", function: Node, arguments: tuple[V, ...]) -> None:
        self._breaks: list[State[V] | None] = []
        self._continues: list[State[V] | None] = []
        self._switches: list[tuple[Node, State[V] | None]] = []
        self._loop_heads: dict[Node, State[V]] = {}
        super().__init__(flow, function, arguments)

    # Expressions.

    def evaluate(self, node: Node) -> V:
        if not self.is_reachable:
            return self.unknown(node.type)
        kind = node.kind
        operands: tuple[V, ...] = ()
        if kind == Kind.IMPLICIT and self._is_load(node):
            value = self.evaluate(node.children[0])
        elif kind == Kind.BINARY:
            value, operands = self.binary(node)
        elif node.is_write:
            value, operands = self._write(node)
        elif kind == Kind.CONDITIONAL:
            value = self.conditional(node)
        elif kind == Kind.CALL and node.declaration and not node.declaration.is_builtin:
            value = self.call(node, node.declaration)
        else:
            value = self.compute(node)
        if node in self.flow.sites:
            self.observations[node] = Observation(value, operands)
        return value

    def _is_load(self, conversion: Node) -> bool:
        name = conversion.children[0]
        return name.kind == Kind.NAME and name.declaration in self.state

    def binary(self, node: Node) -> Observation[V]:
        left, right = node.children
        if node.operator == ",":
            self.execute(left)
            return Observation(self.evaluate(right), ())
        if node.operator in ("&&", "||") and not node.type.is_vector:
            self.resume(self.merge(*self.branch(node)))
            operands = (self.unknown(left.type), self.unknown(right.type))
        else:
            operands = (self.evaluate(left), self.evaluate(right))
        return Observation(self.operate(node, node.operator, node.type, *operands), operands)

    def _write(self, node: Node) -> Observation[V]:
        target = node.children[0]
        operand = self.evaluate(node.children[1]) if node.kind == Kind.ASSIGN else None
        if operand is not None and node.operator == "=":
            self.execute(target)
            self.assign(target, operand)
            return Observation(operand, ())
        old = self.evaluate(target)
        new = self.update(node, old, operand)
        self.assign(target, new.value)
        return new._replace(value=old) if node.operator.startswith("x") else new

    def conditional(self, node: Node) -> V:
        condition, *arms = node.children
        if condition.type.is_vector:
            self.execute(condition)
            return self.join(*(self.evaluate(arm) for arm in arms))
        values, states = [], []
        for arm, state in zip(arms, self.branch(condition), strict=True):
            if state is not None:
                self.resume(state)
                values.append(self.evaluate(arm))
                states.append(self.snapshot())
        self.resume(self.merge(*states))
        return self.join(values[0], values[-1]) if values else self.unknown(node.type)

    def call(self, node: Node, callee: Node) -> V:
        arguments, inputs = [], self.flow.inputs_of(callee)
        for argument, parameter in zip_longest(node.arguments, callee.parameters[: len(node.arguments)]):
            if parameter in inputs:
                arguments.append(self.evaluate(argument))
            else:
                self.execute(argument)
                arguments.append(self.unknown((parameter or argument).type))
        frame = self.flow.enter(callee, self.passed(node, callee, tuple(arguments))) if callee.body else None
        if frame:
            self.callees[node] = frame
        return frame.result if frame and frame.result is not None else self.unknown(node.type)

    def passed(self, call: Node, callee: Node, arguments: tuple[V, ...]) -> tuple[V, ...]:
        """What the callee knows of its arguments."""
        return arguments

    def branch(self, node: Node) -> tuple[State[V] | None, State[V] | None]:
        """Run a condition. Returns the states in which it is true and false."""
        while node.kind == Kind.PAREN and node not in self.flow.sites:
            node = node.children[0]
        operator = node.operator
        if not self.is_reachable:
            return None, None
        if operator == "!x":
            when_true, when_false = self.branch(node.operand)
            return when_false, when_true
        if operator in ("&&", "||"):
            return self.branch_on_two(node)
        sides = node.children if operator in COMPARISONS else [node]
        return self.outcomes(node, sides, [self.evaluate(side) for side in sides])

    def branch_on_two(self, node: Node) -> tuple[State[V] | None, State[V] | None]:
        """Like `branch`, for the "and" or the "or" of two conditions."""
        # The index of the outcome after which the second condition runs: true for "and", false for "or".
        undecided = int("|" in node.operator)
        first = self.branch(node.children[0])
        self.resume(first[undecided])
        second = list(self.branch(node.children[1]))
        second[1 - undecided] = self.merge(first[1 - undecided], second[1 - undecided])
        return second[0], second[1]

    def outcomes(
        self, node: Node, sides: list[Node], values: list[V]
    ) -> tuple[State[V] | None, State[V] | None]:
        """The states after a comparison of two sides, or a test of one, comes out true and false."""
        sides = [*map(_tested, sides)]
        is_changing = not self.slice.writing.isdisjoint(sides)
        if is_changing or not self.slice.is_structured or not self.is_reachable:
            return self.snapshot(), self.snapshot()
        before = self.state
        outcomes = []
        test = node.operator if values[1:] else "!="
        for holds in (test, _NEGATED[test]):
            self.resume(before.copy())
            possible = self.assume(node, sides[0], values[0], holds, values[1] if values[1:] else None)
            if possible and values[1:]:
                possible = self.assume(node, sides[1], values[1], _MIRRORED[holds], values[0])
            outcomes.append(self.state if possible else None)
        return outcomes[0], outcomes[1]

    # Statements.

    def declare(self, variable: Node) -> None:
        self.store(variable, None)
        if variable.initializer:
            self.store(variable, self.evaluate(variable.initializer))

    def run(self) -> None:
        if self.function.body:
            self.execute(self.function.body)

    def execute(self, node: Node) -> None:
        """Run a statement, or an expression whose value is not needed."""
        if node not in self.slice.relevant:
            return
        kind = node.kind
        if kind in _LABELS:
            self._case(node)
        elif kind == Kind.BLOCK:
            self._block(node)
        elif not self.is_reachable or kind == Kind.SIZEOF:
            return
        elif kind == Kind.VARIABLE and node in self.slice.writes:
            self.declare(node)
        elif kind == Kind.RETURN:
            self._return(node)
        elif kind in _CONTROL and self.slice.is_structured:
            self._control(node)
        elif (
            node in self.flow.sites
            or (node.is_write and node in self.slice.writing)
            or kind in _EVALUATED
            or node.operator in self.operators_with_effects
        ):
            self.evaluate(node)
        else:
            self.execute_children(node)

    def execute_children(self, node: Node) -> None:
        relevant = self.slice.relevant
        for child in node.children if node in relevant else ():
            if child in relevant:
                before = self.snapshot() if _may_skip(node, child) else None
                self.execute(child)
                if before is not None:
                    self.resume(self.merge(before, self.snapshot()))

    def _block(self, node: Node) -> None:
        statements = [*filter(self.slice.relevant.__contains__, node.children)]
        for statement in statements:
            self.execute(statement)
        for statement in statements:
            self._forget(statement)

    def _forget(self, statement: Node) -> None:
        """Drop the variables that it declares, at the end of their scope, so that states stay small."""
        if statement.kind == Kind.DECLARATION:
            for variable in statement.children:
                self.state.pop(variable, None)

    def _return(self, node: Node) -> None:
        for child in node.children:
            value = self.evaluate(child)
            self.result = value if self.result is None else self.join(self.result, value)
        if self.slice.is_structured:
            self.resume(None)

    def _control(self, node: Node) -> None:
        kind = node.kind
        if kind == Kind.IF:
            condition, *arms = node.children
            ends = list(self.branch(condition))
            for index, arm in enumerate(arms):
                self.resume(ends[index])
                self.execute(arm)
                ends[index] = self.state if self.is_reachable else None
            self.resume(self.merge(*ends))
        elif kind == Kind.SWITCH:
            self._switch(*node.children)
        elif kind in (Kind.BREAK, Kind.CONTINUE):
            targets = self._breaks if kind == Kind.BREAK else self._continues
            targets[-1] = self.merge(targets[-1], self.snapshot())
            self.resume(None)
        elif node.loop:
            self._loop(node, node.loop)
            if node.loop.start:
                self._forget(node.loop.start)

    def _switch(self, subject: Node, body: Node) -> None:
        self.selected(subject, self.evaluate(subject))
        self._switches.append((subject, self.snapshot()))
        self._breaks.append(None)
        self.resume(None)
        self.execute(body)
        _, unmatched = self._switches.pop()
        has_default = any(map(_has_default, body.children))
        self.resume(self.merge(self.snapshot(), self._breaks.pop(), None if has_default else unmatched))

    def _case(self, node: Node) -> None:
        if self._switches and self._switches[-1][1] is not None:
            subject, entry = self._switches[-1]
            fallen = self.snapshot()
            self.resume(dict(entry or {}))
            if node.kind == Kind.CASE and len(node.children) == 2 and subject not in self.slice.writing:
                self.assume(node, subject, self.unknown(subject.type), "==", self.evaluate(node.children[0]))
            self.resume(self.merge(fallen, self.state))
        self.execute(node.children[-1])

    def _loop(self, node: Node, loop: Loop) -> None:
        if loop.start:
            self.execute(loop.start)
        entry = self.snapshot()
        # Starting from where an inner loop settled last time keeps nests from taking exponential time.
        head = self.merge(self._loop_heads.get(node), entry)
        if head is None or entry is None:
            return
        while True:
            again, left = self._iterate(node, loop, entry, head)
            new = self.merge(head, again) or {}
            new = {key: self.widen(key, head.get(key, value), value) for key, value in new.items()}
            if new == head:
                break
            head = new
        self._loop_heads[node] = head
        # Widening overshoots. One more pass from what really reaches the head takes some of that back.
        tighter = self.merge(entry, again)
        if tighter is not None and tighter != head:
            _, left = self._iterate(node, loop, entry, tighter)
        self.resume(left)

    def _iterate(
        self, node: Node, loop: Loop, entry: State[V], head: State[V]
    ) -> tuple[State[V] | None, State[V] | None]:
        """Run the loop once. Returns the state that goes round again and the state that leaves."""
        self.resume(head.copy())
        self._breaks.append(None)
        self._continues.append(None)
        left = self._test(loop) if node.kind != Kind.DO else None
        self.entered(node, loop, entry)
        self.execute(loop.body)
        if (continued := self._continues.pop()) is not None:
            self.resume(self.merge(self.snapshot(), continued))
        self.rejoined(node)
        if loop.step:
            self.execute(loop.step)
        if node.kind == Kind.DO:
            left = self._test(loop)
        return self.snapshot(), self.merge(left, self._breaks.pop())

    def _test(self, loop: Loop) -> State[V] | None:
        if loop.condition is None:
            return None
        stays, leaves = self.branch(loop.condition)
        self.resume(stays)
        return leaves

    def entered(self, node: Node, loop: Loop, entry: State[V]) -> None:
        """Called at the top of a loop's body, with the state from before the loop."""

    def rejoined(self, node: Node) -> None:
        """Called at the end of a loop's body, where `continue` leads."""

    def selected(self, subject: Node, value: V) -> None:
        """Called before a switch goes to its case."""


def _may_skip(node: Node, child: Node) -> bool:
    """The operand of `typeof` does not run. The parts of a construct that is not understood may not."""
    if node.kind in (Kind.CAST, Kind.COMPOUND_LITERAL):
        return child is not node.operand
    if node.kind in (Kind.VARIABLE, Kind.TYPEDEF, Kind.FIELD):
        return child is not node.initializer
    return node.kind == Kind.OTHER or (node.kind == Kind.CALL and node.name in UNEVALUATING)


def _tested(side: Node) -> Node:
    """After `++k`, the variable holds the value that is tested."""
    inner = side
    while inner.kind == Kind.PAREN:
        inner = inner.operand
    return inner.operand if inner.operator in ("++x", "--x") else side


def _has_default(statement: Node) -> bool:
    while statement.kind == Kind.CASE:
        statement = statement.children[-1]
    return statement.kind == Kind.DEFAULT
