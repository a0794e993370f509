from collections.abc import Iterator

from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    warnings = (each for each in unit.warnings("-Wunused-value") if "comma operator" in each.message)
    for node in dict.fromkeys(node for each in warnings for node in unit.nodes_at(each.span)):
        if node.kind != Kind.IMPLICIT or node.type.kind != TypeKind.VECTOR:
            continue
        values = _values(node.bare)
        if len({each.span.text for each in values}) < 2 or values[-1].type.kind == TypeKind.VECTOR:
            continue
        name = f"{node.type.element.identity.replace('unsigned ', 'u')}{node.type.count}"
        span = own_text(unit, node.written) if len(values) == node.type.count else None
        cure: Fix | str = f"not fixed: write `({name})(...)` with {node.type.count} components"
        if span and node.written.kind == Kind.PAREN and node.written.operand is node.bare:
            edit = Edit.before(span, f"({name})".encode())
            cure = Fix(f"put `({name})` in front", (edit,), "a vector of these values is meant")
        message = "with no type in front, these commas are operators: every component gets the last value"
        yield report(node.span, "warning", message, cure)


def _values(node: Node) -> list[Node]:
    return [*_values(node.children[0].written), node.children[1]] if node.operator == "," else [node]


RULE = Rule("comma-for-vector", check, fixable=True)
