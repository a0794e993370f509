"""Finds `(1, 2)` where a vector is meant: its commas are operators, so every lane gets the last value."""

from collections.abc import Iterable, Iterator

from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in _candidates(unit):
        if node.kind != Kind.IMPLICIT or node.bare.operator != "," or not node.type.is_vector:
            continue
        values = _values(node.bare)
        if values[-1].type.is_vector or all(is_same(values[0], each) for each in values[1:]):
            continue
        name = node.type.opencl_name
        span = own_text(unit, node.written) if len(values) == node.type.count else None
        cure: Fix | str = f"not fixed: write `({name})(...)` with {node.type.count} components"
        if span and node.written.kind == Kind.PAREN and node.written.operand is node.bare:
            edit = Edit.before(span, f"({name})".encode())
            cure = Fix(f"put `({name})` in front", (edit,), "a vector of these values is meant")
        message = "with no type in front, these commas are operators: every component gets the last value"
        yield report(node.span, "warning", message, cure)


def _candidates(unit: Unit) -> Iterable[Node]:
    warnings = (each for each in unit.warnings("-Wunused-value") if "comma operator" in each.message)
    return dict.fromkeys(node for each in warnings for node in unit.nodes_at(each.span))


def _values(node: Node) -> list[Node]:
    return [*_values(node.children[0].bare), node.children[1]] if node.operator == "," else [node]


RULE = Rule("comma-for-vector", check, fixable=True)
