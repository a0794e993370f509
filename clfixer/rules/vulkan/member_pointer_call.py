"""Finds calls that pass a struct's array member, which clspv mistypes unless it inlines them."""

from collections.abc import Iterator

from clfixer.analysis.clspv.inlining import stays_a_call
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.pointers.points_to import successor
from clfixer.analysis.syntax.declarations import redeclarations, written_start
from clfixer.analysis.syntax.type_layout import HOST_SPACES, held, members, space_of
from clfixer.analysis.syntax.type_mentions import struct_memories
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Span, TypeKind, Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    calls: dict[Node, Use] = {}
    for memory in unit.analysis(struct_memories):
        has_array = any(field.type.kind == TypeKind.ARRAY for field in members(held(memory)))
        if has_array and space_of(memory) in HOST_SPACES:
            for use in uses_of(unit, memory):
                if use.purpose == "argument" and use.node.declaration and _is_mistyped(unit, use):
                    calls.setdefault(use.node.declaration, use)
    for callee, use in calls.items():
        certainty = stays_a_call(unit, callee)
        if certainty != "no":
            unless = "" if certainty == "yes" else ", unless it inlines the call"
            message = f"`{callee.name}` gets a struct's array, of which clspv makes invalid SPIR-V{unless}"
            notes = (Remark(f"`{callee.name}` is defined here", callee.name_span),)
            span, fix = use.pointer.span, _always_inline(unit, callee)
            yield Report(span, severity_of(certainty), message, notes, fix, lowering=POINTER_OFFSETS)


def _is_mistyped(unit: Unit, call: Use) -> bool:
    """Whether it passes an array member to a callee that indexes it only with constants.

    clspv always inlines a callee that has a run-time index.
    """
    parameter = successor(call.pointer).holder
    is_array = any(member.type.kind == TypeKind.ARRAY for member in call.path.members)
    if parameter is None or call.type.kind == TypeKind.RECORD or not is_array:
        return False
    uses = uses_of(unit, parameter)
    return not any(use.path.steps for use in uses) and any(use.node.kind == Kind.SUBSCRIPT for use in uses)


def _always_inline(unit: Unit, function: Node) -> Fix | None:
    start = written_start(function)
    if start is None:
        return None
    attributes = (each for node in redeclarations(unit, function) for each in node.attributes)
    edits = []
    for file, offset in {each.spelled_at for each in attributes if each.name == "noinline"}:
        if file is None or file.directive_at(offset):
            return None
        edits.append(Edit(Span.of_token(file, offset), b"always_inline"))
    added = Edit(start, b"__attribute__((always_inline)) ")
    return Fix.of_all("mark it `always_inline`", edits or [added], basis=Basis.SYNTAX)


RULE = Rule("member-pointer-call", check, fixable=True, compiler="clspv")
