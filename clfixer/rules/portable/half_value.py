"""Finds `half` used as a value without `cl_khr_fp16`, where it may only be stored and loaded by built-ins."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.extensions import written_pragmas
from clfixer.analysis.syntax.source_text import (
    one_line,
    outer_tokens,
    token_at,
    token_before,
    up_to_semicolon,
)
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.enabling import enabling
from clfixer.frontend import Diagnostic, Kind, Node, Span, Unit
from clfixer.rules.diagnostics import errors_with, explained
from clfixer.rules.operands import own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_VALUE_ERROR = r"\bhalf(\[\d*\])*'\)? is not allowed|half precision constant requires"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    reason = "without `cl_khr_fp16` enabled" if target.fp16 else "on a device without `cl_khr_fp16`"
    for error in errors_with(unit, "directly from pointer to type", "directly to pointer to type"):
        is_load = error.message.startswith("loading")
        verb, function = ("read", "vload_half") if is_load else ("written", "vstore_half")
        edits = _load(unit, error) if is_load else _store(unit, error)
        # A program that enables the extension computes in half wherever it can be built.
        is_enabled = any(name in ("cl_khr_fp16", "all") for name, _ in unit.analysis(written_pragmas))
        assumption = "computing in float is as good as in half" if is_enabled else None
        fix = Fix.of_all(f"use `{function}`", edits, assumption, basis=Basis.DECLARATIONS)
        cure = fix or f"not fixed: use `{function}`"
        yield explained(error, f"a `half` cannot be {verb} directly {reason}", cure)
    for error in (each for each in unit.errors if re.search(_VALUE_ERROR, each.message)):
        fix = enabling(unit, "cl_khr_fp16") if target.fp16 else None
        advice = "compute in `float`, and use `vload_half` and `vstore_half` for buffers"
        yield explained(error, f"there are no `half` values {reason}", fix or advice)


def _is_half_in_memory(node: Node) -> bool:
    is_access = node.kind in (Kind.SUBSCRIPT, Kind.MEMBER) or node.operator == "*x"
    return is_access and node.type.float_bits == 16 and not node.type.is_vector


def _load(unit: Unit, error: Diagnostic) -> tuple[Edit, ...]:
    places = [node for node in unit.nodes_at(error.span) if _is_half_in_memory(node)]
    span = own_text(unit, places[-1]) if places and not places[-1].from_macro else None
    return (Edit(span, b"vload_half(%s)" % _address(places[-1], span)),) if span else ()


def _store(unit: Unit, error: Diagnostic) -> tuple[Edit, ...]:
    pairs = (node for node in unit.nodes_at(error.span) if len(node.children) == 2)
    stores = [node for node in pairs if _is_half_in_memory(node.children[0])]
    file, _, after = error.span
    rest = up_to_semicolon(file, after)
    if not stores or error.span.text != b"=" or not rest:
        return ()
    place, value = stores[-1].children
    if value.from_macro and (user := stores[-1].user) and user.operator == ",":
        return ()  # The macro may go on after the value.
    span = own_text(unit, place)
    if span is None or token_at(file, span.end).end != after:
        return ()
    if token_before(file, span.start).text == b"=":
        return ()  # The assignment has a value, and `vstore_half` has none.
    start = rest.end - len(rest.text.lstrip(b" "))
    opening, closing = (b"(float)(", b")") if value.type.integer_bits else (b"", b"")
    return (
        Edit(Span(file, span.start, start), b"vstore_half(" + opening),
        Edit.before(rest._replace(start=rest.end - 1), b"%s, %s)" % (closing, _address(place, span))),
    )


def _address(place: Node, span: Span) -> bytes:
    """The offset and the pointer, as the built-ins take them."""
    first, *rest = outer_tokens(*span)
    if place.kind == Kind.SUBSCRIPT and [token.text for token in rest] == [b"["]:
        base, index = (each.written for each in place.children)
        if base.kind == Kind.NAME and first.text == base.name.encode() and index.operator != ",":
            inside = span._replace(start=token_at(span.file, rest[0].start).end, end=span.end - 1)
            return b"%s, %s" % (one_line(inside), first.text)
    pointer = one_line(span._replace(start=first.end)) if first.text == b"*" else b"&" + one_line(span)
    return b"0, " + pointer


RULE = Rule("half-value", check, fixable=True)
