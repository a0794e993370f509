"""Finds, for pointer-cast, the casts that move a pointer into another address space."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.source_text import outer_tokens, span_of, tokens
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import for_any_number_type, names_space, space_word
from clfixer.frontend import Diagnostic, Kind, Node, Span, Unit
from clfixer.rules.diagnostics import explained
from clfixer.rules.rule import Report, report

_CAST_FROM = re.compile(r"casting '[^']*__(global|local|constant)\b")


def through_integer(cast: Node) -> Iterator[Report]:
    """A pointer that is cast to an integer and back, which clang does not check."""
    inner = cast.operand.bare
    while inner.operator in ("+", "-", "&"):
        inner = inner.children[0].bare
    if inner.kind == Kind.CAST and is_pointer(inner.operand.type):
        have, want = inner.operand.type.element.space, cast.type.element.space
        if have and want and have != want and "generic" not in (have, want):
            message = f"these casts turn a pointer to {have} memory into one to {want} memory"
            yield report(cast.span, "warning", message, "not fixed: the two share no addresses")


def refusal(unit: Unit, error: Diagnostic) -> Report:
    """clang leaves the refused cast out of the tree, so the fix finds its type in the text."""
    cure: Fix | str = "not fixed: give the receiving pointer the same address space, or copy the data"
    file, start, _ = error.spelled or error.span
    space = _CAST_FROM.match(error.message)
    type = next(outer_tokens(file, start), None)
    brackets = span_of(file, type) if type and type.text == b"(" else None
    # If the result goes to a pointer without a space, address-space-mismatch fixes that in the next round.
    if space and brackets and _is_plain(unit, brackets):
        edit = Edit.before(brackets.shifted(1), space_word(unit, space[1]) + b" ")
        cure = Fix(
            f"keep the `{space[1]}` address space in the cast",
            (edit,),
            basis=unit.analysis(for_any_number_type),
        )
    return explained(error, error.message, cure)


def _is_plain(unit: Unit, cast: Span) -> bool:
    """Whether it is a pointer to data, with no address space."""
    return [token.text for token in tokens(cast)].count(b"*") == 1 and not names_space(unit, cast)
