"""Finds an array parameter that gets a generic pointer, which OpenCL C 2.0 and later refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import redeclarations
from clfixer.analysis.syntax.source_text import outer_tokens
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import declaration_head, for_any_number_type, names_space
from clfixer.frontend import Node, Span, TypeKind, Unit
from clfixer.rules.diagnostics import errors_with, explained, receiving_parameter
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "changes address space of pointer"):
        given, _, wanted = error.message.partition(" to parameter of type ")
        parameter = receiving_parameter(unit, error)
        is_generic_for_private = "__generic" in given and "__private" in wanted.partition("*")[0]
        if is_generic_for_private and parameter and parameter.type.kind == TypeKind.ARRAY:
            edits = [_as_pointer(unit, each) for each in redeclarations(unit, parameter)]
            message = f"the array parameter `{parameter.name}` stays private, and takes no generic pointer"
            fix = Fix.of_all("declare it as a pointer", edits, basis=unit.analysis(for_any_number_type))
            advice = "not fixed: declare it as a pointer with no address space"
            yield explained(error, message, fix or advice, at=parameter.name_span)


def _as_pointer(unit: Unit, parameter: Node) -> Edit | None:
    head = declaration_head(parameter)
    if head is None or not parameter.name or names_space(unit, head):
        return None
    following = outer_tokens(head.file, head.end)
    name, size = next(following), next(following, None)
    if size is None or size.text != b"[":
        return None
    has_rows = parameter.type.element.kind == TypeKind.ARRAY
    return Edit(Span(head.file, name.start, size.end), b"(*%s)" % name.text if has_rows else b"*" + name.text)


RULE = Rule("array-parameter", check, fixable=True)
