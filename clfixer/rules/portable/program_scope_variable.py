"""Finds a variable at program scope that is not `constant`, which not every driver supports."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import declared_with, may_be_declared_unseen
from clfixer.analysis.syntax.storage import may_be_addressed, may_choose_by_space
from clfixer.analysis.syntax.type_layout import tables
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import (
    before_type,
    declaration_head,
    find_specifier,
    for_any_number_type,
    names_space,
    space_word,
)
from clfixer.frontend import Node, Span, TypeKind, Unit
from clfixer.rules.diagnostics import errors_with, explained
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_FEATURE = "__opencl_c_program_scope_global_variables"
_ADVICE = "not fixed: data that changes belongs in a buffer that the host passes, and the rest in `constant`"
_UNSET_ADVICE = "not fixed: give it its values here, or make it a `constant` argument that the host fills"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for unset in errors_with(unit, "variable in constant address space must be initialized"):
        if any(node.name_span == unset.span for node in tables(unit)):
            yield explained(unset, "a `constant` variable needs an initialiser", _UNSET_ADVICE)
    errors = errors_with(unit, "program scope variable must reside", "global sampler requires a const")
    may_lack_globals = unit.program.options.version >= 200 and _FEATURE not in target.opencl_c_features
    for node in tables(unit):
        if error := next((each for each in errors if each.span == node.name_span), None):
            message = f"the program-scope variable `{node.name}` must be in the `constant` address space"
            yield explained(error, message, _fix(unit, node) or _ADVICE)
        elif may_lack_globals and node.type.space == "global" and _is_avoidable(unit, node, target):
            message = f"`{node.name}` is a global variable at program scope, which not every driver supports"
            yield report(node.name_span, "warning", message, _fix(unit, node) or _ADVICE)


def _is_avoidable(unit: Unit, node: Node, target: Target) -> bool:
    """OpenCL C 2.0 promises such variables, so one that changes is no fault there, except on Vulkan."""
    is_promised = unit.program.options.version == 200 and target.compiler != "clspv"
    return _is_const(node) or (not is_promised and (target.varies or target.compiler == "clspv"))


def _fix(unit: Unit, node: Node) -> Fix | None:
    """If anything writes to the variable, clang rejects the result, and the fix is dropped."""
    head, word = declaration_head(node), space_word(unit, "constant")
    # Before OpenCL C 2.0 no `-D` builds the program as it is, so no other declaration can be in use.
    is_legal, group = unit.program.options.version >= 200, declared_with(unit, node)
    is_exposed = is_legal and any(may_be_declared_unseen(unit, each) for each in group)
    if not head or not node.initializer or is_exposed:
        return None
    texts = [Span(file, 0, len(file.code)) for file in unit.files]
    if any(may_choose_by_space(unit, each, text) for each in group for text in texts):
        return None
    if node.type.innermost.kind == TypeKind.POINTER:
        edit = Edit.after(head, word + b" ")
    elif names_space(unit, head):
        return None
    elif const := find_specifier(head, "const"):
        edit = Edit(const, word)
    else:
        edit = before_type(head, word)
    # A build for OpenCL C 2.0 may have branches that keep its address in a generic pointer.
    is_addressed = any(may_be_addressed(unit, each, text) for each in group for text in texts)
    is_only_read = not is_legal and not is_addressed and all(map(_is_const, group))
    basis = Basis.SYNTAX if is_only_read else unit.analysis(for_any_number_type)
    return Fix("declare it `constant`", (edit,), basis=basis)


def _is_const(node: Node) -> bool:
    return node.type.const or node.type.innermost.const


RULE = Rule("program-scope-variable", check, fixable=True)
