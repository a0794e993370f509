"""Finds `(1, 2)` where a vector is meant: its commas are operators, so every lane gets the last value."""

from collections.abc import Iterable, Iterator

from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.source_text import macros_with
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.analysis.syntax.type_mentions import naming_vectors
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit, lexer
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_OPTION = "-Wcomma"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in _candidates(unit):
        if node.kind != Kind.IMPLICIT or node.bare.operator != "," or not node.type.is_vector:
            continue
        values = _values(node.bare)
        is_splat = not has_effect(values[0]) and all(is_same(values[0], each) for each in values[1:])
        if values[-1].type.is_vector or is_splat:
            continue
        if any(each.bare.is_write or each.type.kind == TypeKind.VOID for each in values[:-1]):
            continue  # It is there for its effect, so the operator is meant.
        name = node.type.opencl_name
        span = own_text(unit, node.written) if len(values) == node.type.count else None
        cure: Fix | str = f"not fixed: write `({name})(...)` with {node.type.count} components"
        if span and node.written.kind == Kind.PAREN and node.written.operand is node.bare:
            edit = Edit.before(span, f"({name})".encode())
            assumption = "a vector of these values is meant"
            cure = Fix(f"put `({name})` in front", (edit,), assumption, basis=Basis.DECLARATIONS)
        message = "with no type in front, these commas are operators: every component gets the last value"
        yield report(node.span, "warning", message, cure)


def _candidates(unit: Unit) -> Iterable[Node]:
    """clang warns of comma operators, but not of those in a macro's definition."""
    warnings = (each for each in unit.warnings(_OPTION, "-Wunused-value") if "comma operator" in each.message)
    nodes = [node for each in warnings for node in unit.nodes_at(each.span)]
    if unit.may_contain(unit.analysis(naming_vectors)):
        macros = macros_with(unit, _may_have_comma_operator)
        nodes += unit.search(Prefilter.word(*(name.decode("utf-8", "replace") for name in macros)))
    return dict.fromkeys(nodes)


def _may_have_comma_operator(texts: list[bytes]) -> bool:
    """Whether a comma is outside the brackets of calls and vector literals."""
    in_list, before = [False], b""
    for text in texts:
        if text == b"," and not in_list[-1]:
            return True
        if text == b"(":
            in_list.append(before == b")" or (before != b"return" and bool(lexer.WORD.match(before))))
        elif text == b")" and in_list[1:]:
            in_list.pop()
        before = text
    return False


def _values(node: Node) -> list[Node]:
    return [*_values(node.children[0].bare), node.children[1]] if node.operator == "," else [node]


RULE = Rule("comma-for-vector", check, fixable=True, warnings=(_OPTION,))
