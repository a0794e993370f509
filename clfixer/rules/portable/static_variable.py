"""Finds a `static` variable in a function, which compilers before OpenCL C 2.0 refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import sharing_specifiers
from clfixer.analysis.syntax.storage import can_be_automatic
from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import for_any_number_type, specifier_edits
from clfixer.frontend import Node, Unit
from clfixer.rules.diagnostics import declared_at, errors_with, explained
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "variables in function scope cannot be declared static"):
        variable = declared_at(unit, error.span)
        message = "before OpenCL C 2.0, a variable in a function cannot be `static`"
        advice = "not fixed: keep what must outlive the call in a buffer, or in `constant` at program scope"
        yield explained(error, message, (variable and _fix(unit, variable)) or advice)


def _is_constant(variable: Node) -> bool:
    type = variable.type
    return bool(variable.initializer) and (type.const or type.innermost.const or type.space == "constant")


def _fix(unit: Unit, variable: Node) -> Fix | None:
    if not all(
        _is_constant(each) and can_be_automatic(unit, each) for each in sharing_specifiers(unit, variable)
    ):
        return None
    edits = specifier_edits(unit, variable, ["static"])
    return Fix.of_all("remove `static`", edits, basis=unit.analysis(for_any_number_type))


RULE = Rule("static-variable", check, fixable=True)
