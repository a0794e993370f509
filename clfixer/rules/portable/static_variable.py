from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer, points_to_const
from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import find_word, removal, specifiers
from clfixer.frontend.tree import Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import declared_at, errors_with, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "variables in function scope cannot be declared static"):
        variable = declared_at(unit, error.span)
        message = "before OpenCL C 2.0, a variable in a function cannot be `static`"
        advice = "not fixed: keep what must outlive the call in a buffer, or in `constant` at program scope"
        yield report(error.span, "error", message, (variable and _fix(variable)) or advice, error)


def _fix(variable: Node) -> Fix | None:
    type, function, span = variable.type, variable.owner, specifiers(variable)
    is_fixed = (
        type.const or type.space == "constant" or (type.kind == TypeKind.ARRAY and points_to_const(type))
    )
    word = find_word(span, "static") if span else None
    if not (is_fixed and word and function and variable.initializer):
        return None
    # Its address could outlive the call.
    if is_pointer(function.type.element) or any(
        is_pointer(each.type) and each.type.element.kind in (TypeKind.POINTER, TypeKind.RECORD)
        for each in ([] if function.is_kernel else function.parameters)
    ):
        return None
    return Fix("remove `static`", (removal(word),))


RULE = Rule("static-variable", check, fixable=True)
