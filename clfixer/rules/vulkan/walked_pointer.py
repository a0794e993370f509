from collections.abc import Iterator

from clfixer.analysis.clspv.inlining import plain_unrolling
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.edits.edit import Fix, Remark
from clfixer.edits.offsets import is_step, offset_edits
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import LOOPS, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_LOOP_WORDS = Prefilter.word("for", "while")
_SHARED_SPACES = ("global", "local", "constant")
_STEPS = Prefilter.pattern(
    rb"\+[+=]|-[-=]|\b(?=(\w+)[\s)]*=[\s(]*\1\b)", loosely=rb"\+\+|--|=(?<![=!<>]=)(?!=)"
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.variable_pointers or target.compiler != "clspv":
        return
    calls = unit.analysis(CallGraph)
    for function in unit.analysis(live_functions):
        if not any(node.kind in LOOPS for node in unit.search(_LOOP_WORDS, function)):
            continue
        walks: dict[Node, list[tuple[Node, Node]]] = {}
        for write in unit.search(_STEPS, function):
            pointer = _stepped_pointer(write)
            if pointer:
                loops = [up for up in write.ancestors() if up.kind in LOOPS and _carries(unit, up, pointer)]
                walks.setdefault(pointer, []).extend((write, loop) for loop in loops)
        for pointer, steps in walks.items():
            outlooks = {plain_unrolling(loop, calls): write for write, loop in reversed(steps)}
            if step := outlooks.get("no") or outlooks.get("maybe"):
                yield _report(unit, pointer, step, "no" in outlooks)


def _stepped_pointer(write: Node) -> Node | None:
    if not write.is_write or write.type.kind != TypeKind.POINTER or not is_step(write):
        return None
    pointer = write.children[0].bare.declaration
    return pointer if pointer and pointer.owner and write.type.element.space in _SHARED_SPACES else None


def _carries(unit: Unit, loop: Node, pointer: Node) -> bool:
    """Whether one trip round the loop starts with the pointer that the last one left."""
    body = loop.loop.body if loop.loop else loop
    uses = [use for use in unit.uses(pointer) if body in use.ancestors()]
    if body in pointer.ancestors():
        return False
    how, first = access(uses[0]) if uses else ("read", body)
    return not (how == "write" and not is_step(first) and first.parent is body)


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
