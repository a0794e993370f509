from collections.abc import Iterator

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.pointers.routes import Routes, Use
from clfixer.analysis.syntax.declarations import prototypes
from clfixer.analysis.syntax.records import struct_memories
from clfixer.analysis.syntax.type_layout import HOST_SPACES, held, members, space_of
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule, severity_of
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    calls: dict[Node, Use] = {}
    for memory in unit.analysis(struct_memories):
        has_array = any(field.type.kind == TypeKind.ARRAY for field in members(held(memory)))
        if has_array and space_of(memory) in HOST_SPACES:
            for use in unit.analysis(Routes).live(memory):
                if use.purpose == "call" and use.node.declaration and _is_mistyped(unit, use):
                    calls.setdefault(use.node.declaration, use)
    for callee, use in calls.items():
        certainty = unit.analysis(Folding).stays_a_call(callee)
        if certainty != "no":
            unless = "" if certainty == "yes" else ", unless it inlines the call"
            yield Report(
                use.pointer.span,
                severity_of(certainty),
                f"`{callee.name}` gets a struct's array, of which clspv makes invalid SPIR-V{unless}",
                (Remark(f"`{callee.name}` is defined here", callee.name_span),),
                _always_inline(unit, callee),
                lowering=POINTER_OFFSETS,
            )


def _is_mistyped(unit: Unit, call: Use) -> bool:
    """clspv inlines by itself a callee that indexes the pointer at run time, but not one with constants."""
    callee = call.node.declaration
    if callee is None or call.type.kind == TypeKind.RECORD:
        return False
    if not any(member.type.kind == TypeKind.ARRAY for member in call.route.members):
        return False
    position = call.node.arguments.index(call.pointer)
    uses = [
        use for each in callee.parameters[position : position + 1] for use in unit.analysis(Routes).of(each)
    ]
    return not any(use.route.steps for use in uses) and any(use.node.kind == Kind.SUBSCRIPT for use in uses)


def _always_inline(unit: Unit, function: Node) -> Fix | None:
    if function.from_macro and function.name_span.text != function.name.encode():
        return None
    declarations = (function, *prototypes(unit, function))
    refusals = {
        each.spelled_at for node in declarations for each in node.attributes if each.name == "noinline"
    }
    edits = []
    for file, offset in refusals:
        if file is None or file.directive_at(offset):
            return None
        edits.append(Edit(Span.of_token(file, offset), b"always_inline"))
    start = Span(function.span.file, function.start, function.start)
    return Fix("mark it `always_inline`", tuple(edits) or (Edit(start, b"__attribute__((always_inline)) "),))


RULE = Rule("member-pointer-call", check, fixable=True)
