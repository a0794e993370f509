"""Finds pointers that move in a loop, which needs variable pointers that the device lacks."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import likeliest
from clfixer.analysis.clspv.inlining import Certainty, stays_a_loop
from clfixer.analysis.pointers.points_to import is_pointer_variable, pointer_writes
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.type_mentions import shared_pointers
from clfixer.edits.edit import Basis, Fix
from clfixer.edits.offsets import is_step, offset_edits
from clfixer.frontend import LOOPS, Node, Prefilter, Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule, report, severity_of
from clfixer.targets import Target

_LOOP_WORDS = Prefilter.word("for", "while")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for pointer in filter(is_pointer_variable, unit.analysis(shared_pointers)):
        if not pointer.owner or not unit.may_hold(_LOOP_WORDS, pointer.owner):
            continue
        certainty, step = likeliest(
            (stays_a_loop(unit, loop), step)
            for step in filter(is_step, pointer_writes(unit, pointer))
            for loop in step.ancestors()
            if loop.kind in LOOPS and _carries(unit, loop, pointer)
        )
        if step:
            yield _report(unit, pointer, step, certainty)


def _carries(unit: Unit, loop: Node, pointer: Node) -> bool:
    """Whether one trip round the loop starts with the pointer that the last one left."""
    body = loop.loop.body if loop.loop else loop
    uses = [use for use in unit.uses(pointer) if body in use.ancestors()]
    if body in pointer.ancestors():
        return False
    how, first = access(uses[0]) if uses else ("read", body)
    return not (how == "write" and not is_step(first) and first.user is body)


def _report(unit: Unit, pointer: Node, step: Node, certainty: Certainty) -> Report:
    need = "needs" if certainty == "yes" else "needs, unless the loop is unrolled,"
    message = f"`{pointer.name}` moves in a loop, which {need} variable pointers, and the device lacks them"
    edits = offset_edits(unit, pointer) or ()
    fix = Fix.of_all("keep the pointer still and move an offset", edits, basis=Basis.USES)
    cure = fix or "not fixed: keep the pointer still, and add an index that moves"
    return report(step.span, severity_of(certainty), message, cure)._replace(lowering=POINTER_OFFSETS)


RULE = Rule("walked-pointer", check, fixable=True, compiler="clspv", without=("variable_pointers",))
