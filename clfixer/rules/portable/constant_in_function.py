"""Finds `constant` on a variable in a function, where `const` is usually meant and compilers refuse it."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import sharing_specifiers
from clfixer.analysis.syntax.storage import can_be_automatic
from clfixer.analysis.syntax.type_mentions import declared_variables, naming_space, variables_in_space
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import declaration_head, find_specifier, for_any_number_type
from clfixer.edits.removal import word_removal
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.rules.diagnostics import device_severity, errors_with, explained
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_ERRORS = (
    "non-kernel function variable cannot be declared in constant",
    "variables in the constant address space can only be declared",
    "variable in constant address space must be initialized",
    "initializer element is not a compile-time constant",
)
# Each work-item may get its own copy of a private table.
_MOST_PRIVATE_BYTES = 256


def check(unit: Unit, target: Target) -> Iterator[Report]:
    errors = errors_with(unit, *_ERRORS)
    functions = unit.functions if errors else [] if target.kernel_scope_constants else unit.kernels
    found = declared_variables(unit, naming_space(unit, "constant"), functions)
    for variable in (each for each in variables_in_space(found, "constant") if not each.storage):
        name = variable.name_span
        own = [each for each in errors if each.span == name or variable.span.encloses(each.span)]
        for error in own:
            message = f"`{variable.name}` cannot be `constant` here: that is an address space, not `const`"
            yield explained(error, message, _cure(unit, variable, is_legal=False), at=name)
        if not own and not target.kernel_scope_constants and variable.type.kind != TypeKind.OTHER:
            message = f"some compilers refuse a `constant` variable such as `{variable.name}` in a kernel"
            yield report(name, device_severity(target), message, _cure(unit, variable, is_legal=True))


def _cure(unit: Unit, variable: Node, *, is_legal: bool) -> Fix | str:
    head = declaration_head(variable)
    word = find_specifier(head, "constant", "__constant") if head and b"*" not in head.code else None
    if not word or any(
        not each.initializer
        or (is_legal and each.type.size > _MOST_PRIVATE_BYTES)
        or not can_be_automatic(unit, each)
        for each in sharing_specifiers(unit, variable)
    ):
        return "not fixed: write `const`, or move it to program scope"
    edit = word_removal(word) if find_specifier(head, "const") else Edit(word, b"const")
    return Fix("write `const`", (edit,), basis=unit.analysis(for_any_number_type))


RULE = Rule("constant-in-function", check, fixable=True)
