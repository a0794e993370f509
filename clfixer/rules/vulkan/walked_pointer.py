"""Finds pointers that move in a loop, which needs variable pointers that the device lacks."""

from collections.abc import Iterator

from clfixer.analysis.clspv.inlining import plain_unrolling
from clfixer.analysis.pointers.points_to import is_pointer_variable, pointer_writes
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.type_mentions import shared_pointers
from clfixer.edits.edit import Fix, Remark
from clfixer.edits.offsets import is_step, offset_edits
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import LOOPS, Node
from clfixer.frontend.unit import Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_LOOP_WORDS = Prefilter.word("for", "while")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.variable_pointers or target.compiler != "clspv":
        return
    for pointer in filter(is_pointer_variable, unit.analysis(shared_pointers)):
        if not pointer.owner or not unit.may_hold(_LOOP_WORDS, pointer.owner):
            continue
        unrolled = {
            plain_unrolling(unit, loop): step
            for step in filter(is_step, reversed(pointer_writes(unit, pointer)))
            for loop in step.ancestors()
            if loop.kind in LOOPS and _carries(unit, loop, pointer)
        }
        if step := unrolled.get("no") or unrolled.get("maybe"):
            yield _report(unit, pointer, step, "no" in unrolled)


def _carries(unit: Unit, loop: Node, pointer: Node) -> bool:
    """Whether one trip round the loop starts with the pointer that the last one left."""
    body = loop.loop.body if loop.loop else loop
    uses = [use for use in unit.uses(pointer) if body in use.ancestors()]
    if body in pointer.ancestors():
        return False
    how, first = access(uses[0]) if uses else ("read", body)
    return not (how == "write" and not is_step(first) and first.user is body)


def _report(unit: Unit, pointer: Node, step: Node, is_certain: bool) -> Report:
    edits = offset_edits(unit, pointer)
    need = "needs" if is_certain else "needs, unless the loop is unrolled,"
    return Report(
        step.span,
        "error" if is_certain else "warning",
        f"`{pointer.name}` moves in a loop, which {need} variable pointers, and the device lacks them",
        () if edits else (Remark("not fixed: keep the pointer still, and add an index that moves"),),
        Fix("keep the pointer still and move an offset", edits) if edits else None,
        lowering=POINTER_OFFSETS,
    )


RULE = Rule("walked-pointer", check, fixable=True)
