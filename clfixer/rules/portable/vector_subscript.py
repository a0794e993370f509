"""Finds `v[i]` on a vector, an extension of clang's that other compilers refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import is_in_shared_macro, token_at, token_before
from clfixer.analysis.syntax.swizzles import SELECTOR
from clfixer.analysis.syntax.type_mentions import TYPE_INFERENCE, search_program, typedef_names
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.builtins.families import NUMBER_TYPES, vector_types
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import device_severity, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_VECTOR_WORDS = (*vector_types(*NUMBER_TYPES), *TYPE_INFERENCE)
# What comes before the bracket is the name of a vector, or else one of these.
_AFTER_EXPRESSION = Prefilter.sign("[").preceded_by(")", "]", "}", "++", "--") | Prefilter.matching(
    SELECTOR
).followed_by("[")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.vector_subscripts:
        return
    for node in unit.search(_AFTER_EXPRESSION | Prefilter.word(*_vector_names(unit)).followed_by("[")):
        if node.kind == Kind.SUBSCRIPT and node.children[0].type.is_vector:
            message = "a subscript on a vector is an extension of clang's, which other compilers refuse"
            advice = (
                "not fixed: name the component, as in `.s0`; for a run-time index, `vstoren` into an array"
            )
            yield report(node.span, device_severity(target), message, _fix(unit, node) or advice)


def _vector_names(unit: Unit) -> set[str]:
    """Of the variables, parameters and fields that are vectors."""
    types = Prefilter.word(*_VECTOR_WORDS, *typedef_names(unit, lambda type: type.is_vector))
    found = (node for nodes in search_program(unit, types) for node in nodes)
    declared = (
        each
        for node in found
        for each in (node.children if node.kind in (Kind.DECLARATION, Kind.RECORD) else [node])
    )
    return {
        each.name
        for each in declared
        if each.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD) and each.type.is_vector
    }


def _fix(unit: Unit, subscript: Node) -> Fix | None:
    vector, index = subscript.children
    file, at = index.spelled_at
    lane = index.constant
    if index.kind != Kind.INTEGER or file is None or lane is None or lane >= vector.type.count:
        return None
    opening, closing = token_before(file, at), token_at(file, token_at(file, at).end)
    # Code that `#if` left out may give the same macro an array.
    if (opening.text, closing.text) != (b"[", b"]") or is_in_shared_macro(unit, file, at):
        return None
    return Fix(f"write `.s{lane:x}`", (Edit(Span(file, opening.start, closing.end), b".s%x" % lane),))


RULE = Rule("vector-subscript", check, fixable=True)
