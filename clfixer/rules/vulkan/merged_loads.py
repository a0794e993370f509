"""Finds loads in two branches that the optimiser merges through a pointer that clspv cannot handle."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import varies
from clfixer.analysis.clspv.inlining import Certainty
from clfixer.analysis.clspv.levels import is_unoptimised
from clfixer.analysis.pointers.points_to import are_apart, is_dereference, origins
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.program_order import ProgramOrder, statements_in
from clfixer.analysis.syntax.reachability import evaluated_uses, is_dead, search_live
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target

# In a loop, the optimiser hoists an index of up to this many operations, and chooses between the indices.
_SHORT_INDEX = 3
_MESSAGE = "the optimiser merges this load with the other branch's, through a pointer that clspv {} handle"
_ADVICE = "keep the data in one buffer, let the branches choose an index, and load once"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for prefilter, kind in ((Prefilter.sign("?"), Kind.CONDITIONAL), (Prefilter.word("else"), Kind.IF)):
        for branch in search_live(unit, prefilter, kind):
            loads = next(_final_loads(unit, branch), None)
            certainty = _certainty(unit, target, branch, *loads) if loads else "no"
            if loads and certainty != "no" and not is_dead(branch):
                message = _MESSAGE.format("cannot" if certainty == "yes" else "may not")
                notes = (Remark("the other load", loads[1].span), Remark(_ADVICE))
                yield Report(loads[0].span, severity_of(certainty), message, notes, lowering=OPAQUE_INDICES)


def _final_loads(unit: Unit, branch: Node) -> Iterator[tuple[Node, Node]]:
    """Two loads, one in each arm, whose values are used alike."""
    _, *arms = branch.children
    if len(arms) == 2 and branch.kind == Kind.CONDITIONAL:
        yield from _paired(*(_just_loaded(unit, arm) for arm in arms))
    elif len(arms) == 2:
        for one, other in zip(*map(_last_assignments, arms), strict=False):
            if one.operator == other.operator and is_same(one.children[0], other.children[0]):
                yield from _paired(one.children[1], other.children[1])


def _just_loaded(unit: Unit, arm: Node) -> Node:
    """The arm; or, for a variable that is loaded just before and used only here, that load, which is sunk."""
    variable = arm.bare.declaration if arm.bare.kind == Kind.NAME else None
    if not variable or not variable.initializer or not is_dereference(variable.initializer.bare):
        return arm
    uses, declaration = evaluated_uses(unit, variable), variable.parent
    if len(uses) > 1 or not declaration or not declaration.parent:
        return arm
    order, siblings = unit.analysis(ProgramOrder), declaration.parent.children
    later = [each for each in siblings[siblings.index(declaration) :] if not order.precedes(arm, each)]
    is_near = all(each.kind == Kind.DECLARATION for each in later[:-1])
    return variable.initializer if is_near and later[-1].kind not in LOOPS else arm


def _last_assignments(arm: Node) -> Iterator[Node]:
    """From the end, back to the first statement that a load cannot be moved past."""
    for statement in reversed(list(statements_in(arm))):
        if statement.kind != Kind.ASSIGN:
            return
        yield statement
        if any(node.kind == Kind.SUBSCRIPT or node.operator == "*x" for node in statement.walk()):
            return


def _paired(one: Node, other: Node) -> Iterator[tuple[Node, Node]]:
    one, other = one.bare, other.bare
    if (one.kind, one.operator, one.type.identity) != (other.kind, other.operator, other.type.identity):
        return
    if is_dereference(one):
        is_plain = not any(map(has_effect, (*one.children, *other.children)))
        if is_plain and one.type.volatile == other.type.volatile:
            yield one, other
    elif one.kind == Kind.CAST:
        yield from _paired(one.operand, other.operand)
    elif one.kind == Kind.BINARY:
        for side in (0, 1):
            if is_same(one.children[1 - side], other.children[1 - side]):
                yield from _paired(one.children[side], other.children[side])


def _certainty(unit: Unit, target: Target, branch: Node, one: Node, other: Node) -> Certainty:
    memories = origins(unit, one)[:1] + origins(unit, other)[:1]
    # clspv hides a table's loads from the optimiser.
    if len(memories) < 2 or one.type.space != other.type.space or one.type.space == "constant":
        return "no"
    if _is_loaded_before(unit, branch, one) or _is_loaded_before(unit, branch, other):
        return "no"
    if are_apart(unit, memories[0], memories[1]):
        is_in_registers = one.type.space == "private" and not all(
            each.kind == Kind.SUBSCRIPT and varies(unit, each.operand) == "yes" for each in (one, other)
        )
        is_fault = not target.variable_pointers and not is_in_registers
    elif one.type.space == "global" and one.kind == Kind.SUBSCRIPT:
        first, second = one.operand, other.operand
        are_two_constants = bool(first.constant and second.constant) and first.constant != second.constant
        is_fault = _splits_in_two(unit, branch, first.bare, second.bare)
        is_fault |= are_two_constants and not target.int8
    else:
        is_fault = False
    return varies(unit, branch.children[0]) if is_fault else "no"


def _splits_in_two(unit: Unit, branch: Node, one: Node, other: Node) -> bool:
    """Each index `a + b` becomes two pointer offsets. With no term shared, merging them crashes clspv."""
    if one.operator != "+" or other.operator != "+" or branch.kind != Kind.IF:
        return False
    terms = [*one.children, *other.children]
    is_long = max(_operations(one), _operations(other)) > _SHORT_INDEX
    is_shared = any(is_same(first, second) for first in one.children for second in other.children)
    if unit.analysis(is_unoptimised):  # Nothing finds equal terms, or hoists them.
        is_shared, is_long = False, True
    return (
        all(term.constant is None for term in terms)
        and not is_shared
        and all(any(term.bare.kind == Kind.BINARY for term in each.children) for each in (one, other))
        and (is_long or not any(node.kind in LOOPS for node in branch.ancestors()))
    )


def _operations(node: Node) -> int:
    if node.constant is not None:
        return 0
    return (node.kind in (Kind.BINARY, Kind.UNARY)) + sum(map(_operations, node.children))


def _is_loaded_before(unit: Unit, branch: Node, load: Node) -> bool:
    """Whether the same place is accessed before the arms, so that the optimiser has its value already."""
    if unit.analysis(is_unoptimised):
        return False
    variable = next((node.declaration for node in load.walk() if node.kind == Kind.NAME), None)
    order = unit.analysis(ProgramOrder)
    return variable is not None and any(
        place.kind == load.kind
        and order.precedes(place, load)
        and order.precedes(place, branch.children[1])
        and is_same(place, load)
        for name in unit.uses(variable)
        if name.function is load.function
        for place in name.ancestors()
    )


RULE = Rule("merged-loads", check, fixable=True, compiler="clspv", miscompiles=True)
