"""Finds `long long` and the suffix `LL`, which mean 64 bits on the host and 128 in OpenCL C."""

from collections.abc import Iterator
from itertools import dropwhile

from clfixer.analysis.syntax.source_text import outer_tokens, token_at, whole_text, with_definitions
from clfixer.analysis.syntax.type_mentions import type_mentions
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import word_removal
from clfixer.frontend import Kind, Node, Prefilter, Span, Type, Unit
from clfixer.lowering import LONG_LONG
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_SUFFIX = Prefilter.matching(r"^\d\w*(?:ll|LL)")
# C lets these stand between the two `long`s.
_SPECIFIERS = (b"unsigned", b"signed", b"int", b"const", b"volatile")
_ASSUMPTION = "64 bits are meant, as in C on the host"
_UNFIXED = "not fixed: a macro or a build option writes it"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    types = _types(unit)
    integers = (node for node in unit.search(_SUFFIX) if node.kind == Kind.INTEGER)
    wide = (node for node in integers if node.type.integer_bits == 128 and _is_computed_with(node))
    literals = {node.spelled_at if node.spelled_at[0] else node: node for node in wide}
    suffixes = {node: _one_l_less(node) for node in literals.values()}
    # One fix for all, so that no prototype is left to disagree with its definition.
    edits = [word_removal(span) for span, is_pair in types.items() if is_pair]
    edits += filter(None, suffixes.values())
    fix = Fix("write `long` and `L`", tuple(edits), _ASSUMPTION, basis=Basis.DECLARATIONS)
    lowering = LONG_LONG if target.compiler == "clspv" else None
    for span, is_pair in types.items():
        message = "`long long` is reserved for 128 bits in OpenCL C; `long` has 64"
        yield report(span, "warning", message, fix if is_pair else _UNFIXED)._replace(lowering=lowering)
    for node, suffix in suffixes.items():
        message = "the suffix `LL` makes this arithmetic 128 bits wide in OpenCL C; `L` gives 64"
        yield report(node.span, "warning", message, fix if suffix else _UNFIXED)._replace(lowering=lowering)


def _types(unit: Unit) -> dict[Span, bool]:
    """Where the type is written, and whether that is the first of two `long`s, which a fix can remove."""
    found: dict[Span, bool] = {}
    for mention, node in type_mentions(unit, ["long"], _is_written_long_long):
        pairs = [pair for text in with_definitions(unit, whole_text(node)) for pair in _first_longs(text)]
        found |= dict.fromkeys(pairs, True)
        if not pairs and node.kind != Kind.SIZEOF:
            found[mention] = False
    return found


def _is_written_long_long(type: Type) -> bool:
    """Not through a typedef, which is reported once, where it is declared."""
    return type.integer_bits == 128 and "long long" in type.spelling


def _first_longs(text: Span) -> Iterator[Span]:
    for at, word in text.find({b"long"}):
        following = (token.text for token in outer_tokens(text.file, at + len(word)))
        if next(dropwhile(_SPECIFIERS.__contains__, following), None) == b"long":
            yield Span.of_token(text.file, at)


def _is_computed_with(literal: Node) -> bool:
    """A literal that is narrowed at once leaves no trace."""
    user = next(up for up in literal.ancestors() if up.kind != Kind.PAREN and up.operator not in ("-x", "~x"))
    return user.kind not in (Kind.IMPLICIT, Kind.CAST) or user.type.size == 16


def _one_l_less(literal: Node) -> Edit | None:
    file, start = literal.spelled_at
    if file is None or file.system:
        return None
    at = file.data[start : token_at(file, start).end].lower().find(b"ll")
    return Edit(Span(file, start + at, start + at + 1), b"") if at >= 0 else None


RULE = Rule("long-long", check, fixable=True)
