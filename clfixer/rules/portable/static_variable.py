"""Finds a `static` variable in a function, which compilers before OpenCL C 2.0 refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import declared_with
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import declaration_head, find_specifier, word_removal
from clfixer.frontend.tree import Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import declared_at, errors_with, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "variables in function scope cannot be declared static"):
        variable = declared_at(unit, error.span)
        message = "before OpenCL C 2.0, a variable in a function cannot be `static`"
        advice = "not fixed: keep what must outlive the call in a buffer, or in `constant` at program scope"
        yield report(error.span, "error", message, (variable and _fix(unit, variable)) or advice, error)


def _is_constant(variable: Node) -> bool:
    type = variable.type
    return bool(variable.initializer) and (type.const or type.innermost.const or type.space == "constant")


def _fix(unit: Unit, variable: Node) -> Fix | None:
    function, word = variable.owner, find_specifier(declaration_head(variable), "static")
    if not (word and function and all(map(_is_constant, declared_with(unit, variable)))):
        return None
    # Its address could outlive the call, in the result or in what a parameter points to.
    if is_pointer(function.type.element) or any(
        is_pointer(each.type) and each.type.element.kind in (TypeKind.POINTER, TypeKind.RECORD)
        for each in ([] if function.is_kernel else function.parameters)
    ):
        return None
    return Fix("remove `static`", (word_removal(word),))


RULE = Rule("static-variable", check, fixable=True)
