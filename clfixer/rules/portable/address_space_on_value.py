"""Finds an address space on a value, where only what a pointer points to can have one."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import sharing_specifiers
from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import for_any_number_type, specifier_edits
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.rules.diagnostics import declared_at, errors_with, explained
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ERRORS = (
    "parameter may not be qualified with an address space",
    "function scope variable cannot be declared in global address space",
    "field may not be qualified with an address space",
    "return type cannot be qualified with address space",
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, *_ERRORS):
        node = declared_at(unit, error.span)
        message = "this value takes no address space: that is for what a pointer points to"
        advice = "not fixed: remove the address space, or add the `*` that is missing"
        yield explained(error, message, (node and _fix(unit, node)) or advice)


def _fix(unit: Unit, node: Node) -> Fix | None:
    if not all(map(_is_private_value, sharing_specifiers(unit, node))):
        return None
    edits = specifier_edits(unit, node, ("global", "__global", "constant", "__constant"))
    return Fix.of_all("remove the address space", edits, basis=unit.analysis(for_any_number_type))


def _is_private_value(node: Node) -> bool:
    """A variable that can change and has no initialiser may be meant to be shared by the work-items."""
    has_value = node.initializer or node.type.const or node.type.space == "constant"
    return bool(has_value) and node.type.kind not in (TypeKind.POINTER, TypeKind.ARRAY)


RULE = Rule("address-space-on-value", check, fixable=True)
