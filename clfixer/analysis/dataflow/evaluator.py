"""Evaluates expressions on abstract values, and splits the state at a condition."""

from abc import abstractmethod
from itertools import zip_longest

from clfixer.analysis.dataflow.domain import Domain, Observation, State, V
from clfixer.frontend.tree import COMPARISONS, Kind, Node

_NEGATED = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


class Evaluator(Domain[V]):
    @abstractmethod
    def execute(self, node: Node) -> None:
        """Run a statement, or an expression whose value is not needed."""

    def declare(self, variable: Node) -> None:
        self.store(variable, None)
        if variable.initializer:
            self.store(variable, self.evaluate(variable.initializer))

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


def _tested(side: Node) -> Node:
    """After `++k`, the variable holds the value that is tested."""
    inner = side
    while inner.kind == Kind.PAREN:
        inner = inner.operand
    return inner.operand if inner.operator in ("++x", "--x") else side
