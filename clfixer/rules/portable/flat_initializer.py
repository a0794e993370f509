import re
from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import pointee
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_UNSIZED = Prefilter.pattern(rb"\[\s*\]\s*=", loosely=rb"\[\s*\]")
_STARTS_WITH_VECTOR = rb"[^=]*=\s*\{\s*(?:\{|\(\s*[a-z]+\d+\s*\))"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    nodes = [node for each in unit.warnings("-Wexcess-initializers") for node in unit.nodes_at(each.span)]
    if unit.may_contain(_UNSIZED):
        nodes += [*unit.declarations, *unit.search(_UNSIZED)]
    for node in dict.fromkeys(nodes):
        if node.kind != Kind.VARIABLE or node.type.kind != TypeKind.ARRAY:
            continue
        vector, items = pointee(node.type), node.initializer
        if vector.kind != TypeKind.VECTOR or not items or re.match(_STARTS_WITH_VECTOR, node.span.code):
            continue
        values = items.children
        if len(values) < 2 or not all(
            each.written.type.kind in (TypeKind.INTEGER, TypeKind.FLOAT) for each in values
        ):
            continue
        is_whole = len(values) % vector.count == 0
        if is_whole or len(values) > node.type.size // vector.size:
            message = f"compilers differ on whether a scalar here fills a vector of `{node.name}` or one lane"
            fix = _grouped(unit, node, values) if is_whole else None
            yield report(
                node.name_span, "warning", message, fix or "not fixed: write each vector as a literal"
            )


def _grouped(unit: Unit, variable: Node, values: list[Node]) -> Fix | None:
    vector = pointee(variable.type)
    spans = [span for value in values if (span := own_text(unit, value))]
    if len(spans) < len(values) or variable.type.element.kind == TypeKind.ARRAY:
        return None
    name = f"({vector.element.identity.replace('unsigned ', 'u')}{vector.count})(".encode()
    openings = [Edit.before(span, name) for span in spans[:: vector.count]]
    closings = [Edit.after(span, b")") for span in spans[vector.count - 1 :: vector.count]]
    return Fix(
        "group them into vectors", (*openings, *closings), "the scalars are meant as components, in order"
    )


RULE = Rule("flat-initializer", check, fixable=True)
