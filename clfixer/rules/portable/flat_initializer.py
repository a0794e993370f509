"""Finds an array of vectors filled from scalars, which compilers spread over the lanes differently."""

from collections.abc import Iterator

from clfixer.analysis.syntax.type_mentions import naming_vectors
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_SCALARS = (TypeKind.INTEGER, TypeKind.FLOAT)
_INITIALIZER_LIST = Prefilter.sign("{").preceded_by("=")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    warned = [node for each in unit.warnings("-Wexcess-initializers") for node in unit.nodes_at(each.span)]
    overfull = list(filter(_is_array_of_vectors, warned))
    functions = (each for each in unit.functions if unit.may_hold(unit.analysis(naming_vectors), each))
    found = (node for function in functions for node in unit.search(_INITIALIZER_LIST, function))
    arrays = filter(_is_array_of_vectors, (*unit.declarations, *found))
    for node in dict.fromkeys((*overfull, *filter(_is_sized_by_initializer, arrays))):
        vector = node.type.innermost
        values = node.initializer.children if node.initializer else []
        if len(values) < 2 or any(each.written.type.kind not in _SCALARS for each in values):
            continue
        is_whole = len(values) % vector.count == 0
        if is_whole or len(values) > node.type.size // vector.size:
            message = f"compilers differ on whether a scalar here fills a vector of `{node.name}` or one lane"
            fix = _grouped(unit, node, values) if is_whole else None
            advice = "not fixed: write each vector as a literal"
            yield report(node.name_span, "warning", message, fix or advice)


def _is_array_of_vectors(node: Node) -> bool:
    return node.kind == Kind.VARIABLE and node.type.kind == TypeKind.ARRAY and node.type.innermost.is_vector


def _is_sized_by_initializer(array: Node) -> bool:
    """A variable has a child for each size that is written. The type that clang completes shows them all."""
    return array.initializer is not None and array.type.spelling.count("[") > len(array.children) - 1


def _grouped(unit: Unit, variable: Node, values: list[Node]) -> Fix | None:
    vector = variable.type.innermost
    spans = [span for value in values if (span := own_text(unit, value))]
    if len(spans) < len(values) or variable.type.element.kind == TypeKind.ARRAY:
        return None
    name = f"({vector.opencl_name})(".encode()
    openings = [Edit.before(span, name) for span in spans[:: vector.count]]
    closings = [Edit.after(span, b")") for span in spans[vector.count - 1 :: vector.count]]
    assumption = "the scalars are meant as components, in order"
    return Fix("group them into vectors", (*openings, *closings), assumption, basis=Basis.DECLARATIONS)


RULE = Rule("flat-initializer", check, fixable=True)
