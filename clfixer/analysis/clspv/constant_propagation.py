"""Predicts clspv's constant propagation: many faults vanish if inlining and unrolling make a value known."""

from collections.abc import Iterable, Iterator
from math import prod

from clfixer.analysis.clspv.inlining import Certainty, inlining, plain_unrolling
from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.pointers.pointer_uses import Step
from clfixer.analysis.pointers.points_to import arguments_for
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.analysis.syntax.reachability import is_dead
from clfixer.frontend.tree import LOOPS, Kind, Node
from clfixer.frontend.unit import Unit

_OPERATIONS = frozenset({Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL, Kind.INITIALIZERS})
_DECIDERS = LOOPS | {Kind.IF, Kind.SWITCH}
_OPPOSITE: dict[Certainty, Certainty] = {"yes": "no", "maybe": "maybe", "no": "yes"}


def any_certainty(certainties: Iterable[Certainty]) -> Certainty:
    """The disjunction: the highest of them, looking no further than the first `yes`."""
    result: Certainty = "no"
    for certainty in certainties:
        if certainty == "yes":
            return certainty
        result = certainty if certainty == "maybe" else result
    return result


class ConstantPropagation:
    """Get it with `unit.analysis(ConstantPropagation)`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._calls = unit.analysis(CallGraph)
        self._variables: dict[Node, Certainty] = {}
        self._writes: dict[Node, list[Node]] = {}

    def varies(self, expression: Node) -> Certainty:
        """Whether the value is still unknown to the optimiser at the end."""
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
            self._variables[variable] = "no"  # So that a cycle does not count as unknown.
            self._variables[variable] = any_certainty(self._sources(variable))
        return self._variables[variable]

    def writes(self, variable: Node) -> list[Node]:
        """What may change a variable after its declaration: assignments, steps and `&`."""
        if variable not in self._writes:
            names = () if variable.type.const else changing_uses(self._unit, variable)
            self._writes[variable] = [access(name)[1] for name in names if not is_dead(name)]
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
            if len(values) == 1 and self._unit.analysis(ProgramOrder).precedes(values[0], node):
                return self.only_value(values[0])
        return node

    def evident_factor(self, expression: Node | None) -> int:
        """The constant factor that clspv sees in a product or shift. A mask, sum or `mad24` has none."""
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
        return _OPPOSITE[plain_unrolling(self._unit, loop)]

    def stays_a_call(self, function: Node) -> Certainty:
        return _OPPOSITE[inlining(self._unit, function)]

    def moves(self, steps: Iterable[Step]) -> Certainty:
        """Whether the steps add up to an offset that is unknown."""
        return any_certainty(map(self._moves, steps))

    def _moves(self, step: Step) -> Certainty:
        variable = step.node.children[0].bare.declaration if step.node.is_write else None
        amount = self.varies(step.amount) if step.amount else "no"
        return any_certainty((amount, self.is_conditional(step.node, variable) if variable else "no"))

    def is_merged(self, variable: Node) -> Certainty:
        """Whether a loop or a branch decides which of the variable's values it has."""
        return any_certainty(self.is_conditional(write, variable) for write in self.writes(variable))

    def is_conditional(self, write: Node, variable: Node) -> Certainty:
        """Whether a loop or a branch within the variable's scope decides if the write is done."""
        # A `for` repeats the writes of the counter that it declares.
        outside = set(variable.ancestors()) - {variable.parent.parent if variable.parent else None}
        return any_certainty(
            self.stays_a_loop(node) if node.kind in LOOPS else self.varies(node.children[0])
            for node in write.ancestors()
            if node.kind in _DECIDERS and node not in outside
        )

    def _sources(self, variable: Node) -> Iterator[Certainty]:
        """For each thing that the variable's value depends on, whether that is unknown."""
        function = variable.owner
        if function and variable.kind == Kind.PARAMETER:
            arguments = [] if function.is_kernel else arguments_for(self._unit, variable)
            if not arguments:
                yield "yes"
                return
            yield from map(self.varies, arguments)
            if len({argument.constant for argument in arguments}) > 1:
                yield self.stays_a_call(function)
        elif variable.initializer:
            yield self.varies(variable.initializer)
        for write in self.writes(variable):
            if write.kind == Kind.ASSIGN:
                yield self.varies(write.children[1])
            yield self.is_conditional(write, variable) if write.is_write else "yes"
