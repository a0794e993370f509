"""Predicts clspv's constant propagation: many faults vanish if inlining and unrolling make a value known."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import prod
from typing import TypeVar

from clfixer.analysis.clspv.inlining import Certainty, stays_a_call, stays_a_loop
from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.pointers.pointer_uses import Step
from clfixer.analysis.syntax.call_graph import arguments_for
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.analysis.syntax.reachability import is_dead
from clfixer.frontend import LOOPS, Kind, Node, Unit

_OPERATIONS = frozenset({Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL, Kind.INITIALIZERS})
_DECIDERS = LOOPS | {Kind.IF, Kind.SWITCH}
T = TypeVar("T")


def likeliest(candidates: Iterable[tuple[Certainty, T]]) -> tuple[Certainty, T | None]:
    """The first that is certain, looking no further; or else the first that is possible."""
    found: tuple[Certainty, T | None] = "no", None
    for certainty, candidate in candidates:
        if certainty == "yes":
            return certainty, candidate
        if certainty == "maybe" and found[0] == "no":
            found = certainty, candidate
    return found


def any_certainty(certainties: Iterable[Certainty]) -> Certainty:
    return likeliest((each, None) for each in certainties)[0]


def varies(unit: Unit, expression: Node) -> Certainty:
    """Whether the value is still unknown to the optimiser at the end."""
    if expression.constant is not None:
        return "no"
    node = expression.bare
    if node.kind in (Kind.CAST, Kind.COMPOUND_LITERAL):
        return varies(unit, node.operand)
    if node.kind in _OPERATIONS and node.operator != "*x":
        return any_certainty(varies(unit, each) for each in node.children)
    variable = node.declaration if node.kind == Kind.NAME else None
    if variable is None:
        return "no" if node.kind == Kind.LITERAL else "yes"
    known = unit.analysis(_known_variables)
    if variable not in known:
        known[variable] = "no"  # So that a cycle does not count as unknown.
        known[variable] = any_certainty(_sources(unit, variable))
    return known[variable]


def writes(unit: Unit, variable: Node) -> Iterator[Node]:
    """What may change a variable after its declaration: assignments, steps and `&`."""
    names = () if variable.type.const else changing_uses(unit, variable)
    return (access(name)[1] for name in names if not is_dead(name))


def only_value(unit: Unit, expression: Node) -> Node:
    """The bare expression; for a variable that is given one value, that value."""
    node = expression.bare
    variable = node.declaration if node.kind == Kind.NAME else None
    if variable and variable.kind == Kind.VARIABLE and variable.owner:
        values = [variable.initializer] if variable.initializer else []
        for write in islice(writes(unit, variable), 2):
            if write.operator != "=" or write.children[0].bare.kind != Kind.NAME:
                return node
            values.append(write.children[1])
        if len(values) != 1:
            return node
        # A declaration that was reached through a name may have no parent yet, and so no place in the order.
        is_initial = variable.initializer is not None and variable not in node.ancestors()
        if is_initial or (not variable.initializer and unit.analysis(ProgramOrder).precedes(values[0], node)):
            return only_value(unit, values[0])
    return node


def only_constant(unit: Unit, expression: Node) -> int | None:
    """Its value, also if that comes through a variable, or is what every call passes for a parameter."""
    node = only_value(unit, expression)
    parameter = node.declaration if node.kind == Kind.NAME else None
    if node.constant is not None or parameter is None:
        return node.constant
    values = {only_value(unit, each).constant for each in arguments_for(unit, parameter)}
    return values.pop() if len(values) == 1 and not any(writes(unit, parameter)) else None


def evident_factor(unit: Unit, expression: Node) -> int:
    """The constant factor that clspv sees in a product or shift. A mask, sum or `mad24` has none."""
    node = only_value(unit, expression)
    if node.constant is not None:
        return node.constant
    if node.kind == Kind.CAST:
        return evident_factor(unit, node.operand)
    if node.operator == "*":
        return prod(evident_factor(unit, each) for each in node.children)
    return 1 << (node.children[1].constant or 0) % 32 if node.operator == "<<" else 1


def moves(unit: Unit, steps: Iterable[Step]) -> Certainty:
    """Whether the steps add up to an offset that is unknown."""
    return any_certainty(certainty for step in steps for certainty in _step_sources(unit, step))


def _step_sources(unit: Unit, step: Step) -> Iterator[Certainty]:
    if step.amount:
        yield varies(unit, step.amount)
    if step.node.is_write and (variable := step.node.children[0].bare.declaration):
        yield is_conditional(unit, step.node, variable)


def is_conditional(unit: Unit, write: Node, variable: Node) -> Certainty:
    """Whether a loop or a branch within the variable's scope decides if the write is done."""
    # A `for` repeats the writes of the counter that it declares.
    outside = set(variable.ancestors()) - {variable.parent.parent if variable.parent else None}
    return any_certainty(
        stays_a_loop(unit, node) if node.kind in LOOPS else varies(unit, node.children[0])
        for node in write.ancestors()
        if node.kind in _DECIDERS and node not in outside
    )


def _known_variables(unit: Unit) -> dict[Node, Certainty]:
    return {}


def _sources(unit: Unit, variable: Node) -> Iterator[Certainty]:
    """For each thing that the variable's value depends on, whether that is unknown."""
    function = variable.owner
    if function and variable.kind == Kind.PARAMETER:
        arguments = [] if function.is_kernel else arguments_for(unit, variable)
        yield any_certainty(varies(unit, each) for each in arguments) if arguments else "yes"
        if len({argument.constant for argument in arguments}) > 1:
            yield stays_a_call(unit, function)
    elif variable.initializer:
        yield varies(unit, variable.initializer)
    for write in writes(unit, variable):
        if write.kind == Kind.ASSIGN:
            yield varies(unit, write.children[1])
        yield is_conditional(unit, write, variable) if write.is_write else "yes"
