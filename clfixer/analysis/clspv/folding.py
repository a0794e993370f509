"""Whether a value is still unknown once the optimiser has inlined, unrolled and folded constants."""

from collections.abc import Iterable, Iterator
from math import prod

from clfixer.analysis.clspv.inlining import Certainty, inlining, plain_unrolling
from clfixer.analysis.pointers.routes import Routes, Step
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import access
from clfixer.frontend.tree import LOOPS, Kind, Node
from clfixer.frontend.unit import Unit

_OPERATIONS = frozenset({Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL, Kind.INITIALIZERS})
_DECIDERS = LOOPS | {Kind.IF, Kind.SWITCH}
_OPPOSITE: dict[Certainty, Certainty] = {"yes": "no", "maybe": "maybe", "no": "yes"}


def any_certainty(outlooks: Iterable[Certainty]) -> Certainty:
    result: Certainty = "no"
    for certainty in outlooks:
        if certainty == "yes":
            return certainty
        result = certainty if certainty == "maybe" else result
    return result


class Folding:
    """Get it with `unit.analysis(Folding)`."""

    def __init__(self, unit: Unit) -> None:
        self._names = unit.analysis(Routes).names
        self._calls = unit.analysis(CallGraph)
        self._variables: dict[Node, Certainty] = {}
        self._writes: dict[Node, list[Node]] = {}

    def varies(self, expression: Node) -> Certainty:
        if expression.constant is not None:
            return "no"
        node = expression.bare
        if node.kind in (Kind.CAST, Kind.COMPOUND_LITERAL):
            return self.varies(node.operand)
        if node.kind in _OPERATIONS and node.operator != "*x":
            return any_certainty(map(self.varies, node.children))
        variable = node.declaration if node.kind == Kind.NAME else None
        if variable is None:
            return "no" if node.kind == Kind.LITERAL else "yes"
        if variable not in self._variables:
            self._variables[variable] = "no"  # What depends on itself adds nothing.
            self._variables[variable] = any_certainty(self._sources(variable))
        return self._variables[variable]

    def writes(self, variable: Node) -> list[Node]:
        """What may change a variable after its declaration: assignments, steps and `&`."""
        if variable not in self._writes:
            found = map(access, () if variable.type.const else self._names(variable))
            self._writes[variable] = [node for how, node in found if how != "read"]
        return self._writes[variable]

    def only_value(self, expression: Node) -> Node:
        """The bare expression; for a variable that is given one value, that value."""
        node = expression.bare
        variable = node.declaration if node.kind == Kind.NAME else None
        if variable and variable.kind == Kind.VARIABLE and variable.owner:
            values = [variable.initializer] if variable.initializer else []
            for write in self.writes(variable):
                if write.operator != "=" or write.children[0].bare.kind != Kind.NAME:
                    return node
                values.append(write.children[1])
            if len(values) == 1 and values[0].start < node.start and values[0] not in node.ancestors():
                return self.only_value(values[0])
        return node

    def evident_factor(self, expression: Node | None) -> int:
        """clspv sees a product with a constant, and nothing cleverer: no mask, no sum and no `mad24`."""
        node = self.only_value(expression) if expression else None
        if node is None:
            return 1
        if node.constant is not None:
            return node.constant
        if node.kind == Kind.CAST:
            return self.evident_factor(node.operand)
        if node.operator == "*":
            return prod(map(self.evident_factor, node.children))
        return 1 << (node.children[1].constant or 0) % 32 if node.operator == "<<" else 1

    def stays_a_loop(self, loop: Node) -> Certainty:
        return _OPPOSITE[plain_unrolling(loop, self._calls)]

    def stays_a_call(self, function: Node) -> Certainty:
        return _OPPOSITE[inlining(function, self._calls)]

    def moves(self, steps: Iterable[Step]) -> Certainty:
        """Whether the steps leave a pointer at a place that is unknown."""
        return any_certainty(map(self._moves, steps))

    def _moves(self, step: Step) -> Certainty:
        variable = step.node.children[0].bare.declaration if step.node.is_write else None
        amount = self.varies(step.amount) if step.amount else "no"
        return any_certainty((amount, self.decided(step.node, variable) if variable else "no"))

    def is_merged(self, variable: Node) -> Certainty:
        """Whether a loop or a branch decides which of the variable's values it has."""
        return any_certainty(self.decided(write, variable) for write in self.writes(variable))

    def decided(self, write: Node, variable: Node) -> Certainty:
        """Whether a loop or a branch within the variable's scope decides if the write is done."""
        # A `for` repeats the writes of the counter that it declares.
        outside = set(variable.ancestors()) - {variable.parent.parent if variable.parent else None}
        return any_certainty(
            self.stays_a_loop(node) if node.kind in LOOPS else self.varies(node.children[0])
            for node in write.ancestors()
            if node.kind in _DECIDERS and node not in outside
        )

    def _sources(self, variable: Node) -> Iterator[Certainty]:
        function = variable.owner
        if function and variable.kind == Kind.PARAMETER:
            calls, position = self._calls.calls_to[function], function.parameters.index(variable)
            if function.is_kernel or not calls:
                yield "yes"
                return
            arguments = [argument for call in calls for argument in call.arguments[position : position + 1]]
            yield from map(self.varies, arguments)
            if len({argument.constant for argument in arguments}) > 1:
                yield self.stays_a_call(function)
        elif variable.initializer:
            yield self.varies(variable.initializer)
        for write in self.writes(variable):
            if write.kind == Kind.ASSIGN:
                yield self.varies(write.children[1])
            yield self.decided(write, variable) if write.is_write else "yes"
