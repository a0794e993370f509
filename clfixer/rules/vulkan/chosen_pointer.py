"""Finds run-time choices between pointers into different memory, which Vulkan may not allow."""

from collections.abc import Iterator
from itertools import combinations, islice

from clfixer.analysis.clspv.constant_propagation import is_conditional, moves, varies
from clfixer.analysis.clspv.inlining import Certainty
from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.pointers.points_to import are_apart, assignments, is_pointer_variable, origins
from clfixer.analysis.syntax.program_order import ProgramOrder
from clfixer.analysis.syntax.reachability import evaluated_uses, is_dead, search_live
from clfixer.analysis.syntax.type_layout import SHARED_SPACES, buffers, space_of
from clfixer.analysis.syntax.type_mentions import shared_pointers
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    reported = set()
    for place, values, certainty in _choices(unit):
        memories = list(dict.fromkeys(origin for value in values for origin in origins(unit, value)))
        if certainty == "no" or frozenset(memories) in reported or is_dead(place):
            continue
        for one, other in combinations(memories, 2):
            outcome = _outcome(target, one, other)
            if outcome and are_apart(unit, one, other):
                reported.add(frozenset(memories))
                message = f"this chooses between pointers into `{one.name}` and `{other.name}`, {outcome}"
                advice = Remark("choose an offset into one array, or access each in a branch of its own")
                yield Report(place.span, severity_of(certainty), message, (advice,), lowering=POINTER_OFFSETS)
                break


def _choices(unit: Unit) -> Iterator[tuple[Node, list[Node], Certainty]]:
    """Where a pointer is chosen, from what, and whether the choice outlasts the optimiser."""
    for node in search_live(unit, Prefilter.sign("?"), Kind.CONDITIONAL):
        if node.type.kind == TypeKind.POINTER:
            yield node, node.children[1:], varies(unit, node.children[0])
    variables = (each for each in unit.analysis(shared_pointers) if each.kind == Kind.VARIABLE)
    for variable in (*variables, *unit.analysis(buffers)):
        if is_pointer_variable(variable):
            yield from islice(_merges(unit, variable), 1)
        elif variable.initializer:  # An array of pointers.
            steps = [step for use in uses_of(unit, variable) for step in use.path.steps]
            if steps:
                yield steps[0].node, variable.initializer.children, moves(unit, steps)


def _merges(unit: Unit, variable: Node) -> Iterator[tuple[Node, list[Node], Certainty]]:
    """The assignments in a branch or loop whose value meets another on the way to a use."""
    writes = assignments(unit, variable)
    if len(writes) + (variable.kind == Kind.PARAMETER or variable.initializer is not None) < 2:
        return
    targets = {write.children[0].bare for write in writes}
    reads = (name for name in evaluated_uses(unit, variable) if name not in targets)
    merged: set[Node] = set()
    for read in reads:
        reaching, last_assignment = unit.analysis(ProgramOrder).reaching(writes, read)
        merged.update(write for write in reaching if write is not last_assignment)
    for write in filter(merged.__contains__, writes):
        if (certainty := is_conditional(unit, write, variable)) != "no":
            yield write, write.children[:1], certainty


def _outcome(target: Target, one: Node, other: Node) -> str | None:
    """The end of the message, or None if the choice does no harm."""
    # clspv joins all tables into one, and keeps private scalars in registers.
    if one.owner is None and other.owner is None:
        return None
    if one.kind == Kind.VARIABLE and one.type.space == "private":
        return "of which clspv makes invalid SPIR-V" if one.type.kind == TypeKind.ARRAY else None
    if target.variable_pointers or space_of(one) not in SHARED_SPACES:
        return None
    return "which needs variable pointers, and the device lacks them"


RULE = Rule("chosen-pointer", check, fixable=True, compiler="clspv")
