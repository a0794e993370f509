"""Finds `v[i]` on a vector, an extension of clang's that other compilers refuse."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import token_at, token_before, whole_text, written_words
from clfixer.analysis.syntax.swizzles import SELECTOR
from clfixer.analysis.syntax.type_mentions import naming_vectors, with_all_declarators
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import for_any_number_type
from clfixer.frontend import Kind, Node, Prefilter, Span, Unit, lexer
from clfixer.rules.diagnostics import device_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_ADVICE = "not fixed: name the component, as in `.s0`; for a run-time index, `vstoren` into an array"
_OBJECTS = (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD)
_BRACKET = Prefilter.sign("[")
_SELECTOR = re.compile(SELECTOR.encode())


def check(unit: Unit, target: Target) -> Iterator[Report]:
    # Most subscripts follow the name of a pointer or an array. A vector ends in another name, or in a sign.
    for node in unit.search(_BRACKET.preceded_by(")", "]", "}", "++", "--", *_words_for_vectors(unit))):
        if node.kind == Kind.SUBSCRIPT and node.children[0].type.is_vector:
            message = "a subscript on a vector is an extension of clang's, which other compilers refuse"
            yield report(node.span, device_severity(target), message, _fix(unit, node) or _ADVICE)


def _words_for_vectors(unit: Unit) -> set[str]:
    """The swizzles, and the variables, parameters and fields that are vectors."""
    declared: list[Node] = []
    for root in unit.declarations:
        has_subscripts = root.kind == Kind.FUNCTION and root.has_body and unit.may_hold(_BRACKET, root)
        found = unit.search(unit.analysis(naming_vectors), root) if has_subscripts else [root]
        for node in with_all_declarators(found):
            declared += node.walk() if node.kind == Kind.RECORD else [node]
    names = {each.name for each in declared if each.kind in _OBJECTS and each.type.is_vector}
    return names | {word.decode() for word in filter(_SELECTOR.match, unit.analysis(written_words))}


def _fix(unit: Unit, subscript: Node) -> Fix | None:
    vector, index = subscript.children
    file, at = index.spelled_at
    lane = index.constant
    if index.kind != Kind.INTEGER or file is None or lane is None or lane >= vector.type.count:
        return None
    opening, closing = token_before(file, at), token_at(file, token_at(file, at).end)
    name, directive = b"s%x" % lane, file.directive_at(at)
    macro_head = directive.rest.partition(b")")[0] if directive else b""
    is_replaced = name in unit.macros.definitions or name in lexer.words_in(macro_head)
    if (opening.text, closing.text) != (b"[", b"]") or is_replaced:
        return None
    edit = Edit(Span(file, opening.start, closing.end), b"." + name)
    # Every vector has two lanes. A subscript past the last builds, and a name for it does not.
    basis = unit.analysis(for_any_number_type) if lane < 2 else Basis.DECLARATIONS
    return Fix(f"write `.s{lane:x}`", (edit,), basis=basis, within=whole_text(subscript))


RULE = Rule("vector-subscript", check, fixable=True, without=("vector_subscripts",))
