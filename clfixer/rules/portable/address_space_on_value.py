from collections.abc import Iterator

from clfixer.edits.edit import Fix
from clfixer.edits.qualifiers import find_word, redeclarations, removal, specifiers
from clfixer.frontend.tree import Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import declared_at, errors_with, report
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
        yield report(error.span, "error", message, (node and _fix(unit, node)) or advice, error)


def _fix(unit: Unit, node: Node) -> Fix | None:
    """Without a value of its own, or in local memory, it may be meant to be shared."""
    if node.type.kind in (TypeKind.POINTER, TypeKind.ARRAY) or not (
        node.initializer or node.type.const or node.type.space == "constant"
    ):
        return None
    spans = [specifiers(each) for each in redeclarations(unit, node)]
    words = [span and find_word(span, "global", "__global", "constant", "__constant") for span in spans]
    edits = tuple(removal(word) for word in words if word)
    return Fix("remove the address space", edits) if words and all(words) else None


RULE = Rule("address-space-on-value", check, fixable=True)
