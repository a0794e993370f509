"""Finds run-time indices into private and local structs, which clspv cannot turn into valid SPIR-V."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import likeliest, moves
from clfixer.analysis.pointers.pointer_uses import Step, Use, uses_of
from clfixer.analysis.syntax.pointer_types import pointee
from clfixer.analysis.syntax.type_layout import held, members, space_of
from clfixer.analysis.syntax.type_mentions import pointer_casts, struct_memories
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for memory in unit.analysis(struct_memories):
        space = space_of(memory)
        is_affected = space == "private" or (space == "local" and not target.variable_pointers)
        if not is_affected or not _may_be_indexed(unit, memory, space):
            continue
        uses = [use for use in uses_of(unit, memory) if use.touches_memory]
        steps = [step for use in uses for step in _crossing_steps(use, space)]
        certainty, step = likeliest((moves(unit, [each]), each) for each in steps)
        if step:
            outcome = "makes invalid SPIR-V" if space == "private" else "needs variable pointers"
            message = f"a run-time index into a struct in {space} memory {outcome} under clspv"
            advice = Remark(f"give each member of `{memory.name}` an array of its own", memory.name_span)
            yield Report(step.node.span, severity_of(certainty), message, (advice,), lowering=WORD_ADDRESSING)


def _may_be_indexed(unit: Unit, memory: Node, space: str) -> bool:
    has_array = any(each.type.kind == TypeKind.ARRAY for each in (memory, *members(held(memory))))
    return (has_array and space == "private") or any(
        pointee(cast.operand.type).kind == TypeKind.RECORD for cast in unit.analysis(pointer_casts)
    )


def _crossing_steps(use: Use, space: str) -> Iterator[Step]:
    """The steps that clspv turns into arithmetic on a pointer to a member."""
    sources = [pointee(cast.operand.type) for cast in use.path.casts]
    is_punned = any(source.kind == TypeKind.RECORD and not source.is_union for source in sources)
    for step in use.path.steps:
        over_structs = step.stride.innermost.kind == TypeKind.RECORD
        if (is_punned and not over_structs and step.stride.identity == use.type.identity) or (
            space == "private" and (over_structs or any(map(_is_later_array, use.path.members)))
        ):
            yield step


def _is_later_array(member: Node) -> bool:
    """Whether it names an array that follows a member of another type."""
    field = member.declaration
    if field is None or field.type.kind != TypeKind.ARRAY or not field.offset:
        return False
    owner = member.children[0].type
    first = (owner.element if owner.kind == TypeKind.POINTER else owner).fields[0]
    return first.type.kind != TypeKind.ARRAY


RULE = Rule("indexed-struct", check, fixable=True, compiler="clspv", miscompiles=True)
