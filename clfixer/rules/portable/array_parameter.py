from collections.abc import Iterator

from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import names_space, redeclarations, specifiers
from clfixer.frontend import lexer
from clfixer.frontend.tree import Node, Span, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import errors_with, receiving_parameter, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "changes address space of pointer"):
        given, _, wanted = error.message.partition(" to parameter of type ")
        parameter = receiving_parameter(unit, error)
        if parameter and parameter.type.kind == TypeKind.ARRAY and "__generic" in given:
            if "__private" not in wanted.partition("*")[0]:
                continue
            edits = [_as_pointer(unit, each) for each in redeclarations(unit, parameter)]
            fix = Fix("declare it as a pointer", tuple(filter(None, edits))) if all(edits) else None
            yield report(
                parameter.name_span,
                "error",
                f"the array parameter `{parameter.name}` stays private, and takes no generic pointer",
                fix or "not fixed: declare it as a pointer with no address space",
                error,
            )


def _as_pointer(unit: Unit, parameter: Node) -> Edit | None:
    span = specifiers(parameter)
    if span is None or not parameter.name or names_space(unit, span):
        return None
    file, name = span.file, parameter.name.encode()
    after = span.end + len(name)
    end = lexer.closing_bracket(file.code, after)
    if end is None or not file.code[after:end].lstrip().startswith(b"["):
        return None
    has_rows = parameter.type.element.kind == TypeKind.ARRAY
    return Edit(Span(file, span.end, end), b"(*%s)" % name if has_rows else b"*" + name)


RULE = Rule("array-parameter", check, fixable=True)
