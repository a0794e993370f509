import re
from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import one_line, split_at_commas
from clfixer.analysis.syntax.extensions import requires
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.enabling import enabling
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Diagnostic, Unit
from clfixer.rules.clang_errors import errors_with, report
from clfixer.rules.operands import is_float, own_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_VALUE = r"\bhalf(\[\d*\])*'\)? is not allowed|half precision constant requires"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if not unit.errors:
        return
    reason = "without `cl_khr_fp16` enabled" if target.fp16 else "on a device without `cl_khr_fp16`"
    # A program that enables the extension computes in half wherever it can be built.
    assumption = "computing in float is as good as in half" if requires(unit, "cl_khr_fp16") else None
    for error in errors_with(unit, "directly from pointer to type", "directly to pointer to type"):
        is_load = error.message.startswith("loading")
        verb, function = ("read", "vload_half") if is_load else ("written", "vstore_half")
        edits = _load(unit, error) if is_load else _store(unit, error)
        cure = Fix(f"use `{function}`", edits, assumption) if edits else f"not fixed: use `{function}`"
        yield report(error.span, "error", f"a `half` cannot be {verb} directly {reason}", cure, error)
    for error in (each for each in unit.errors if re.search(_VALUE, each.message)):
        fix = enabling(unit, "cl_khr_fp16") if target.fp16 else None
        advice = "compute in `float`, and use `vload_half` and `vstore_half` for buffers"
        yield report(error.span, "error", f"there are no `half` values {reason}", fix or advice, error)


def _is_place(node: Node) -> bool:
    is_access = node.kind in (Kind.SUBSCRIPT, Kind.MEMBER) or node.operator == "*x"
    return is_access and node.type.kind == TypeKind.FLOAT and is_float(node.type, 2)


def _load(unit: Unit, error: Diagnostic) -> tuple[Edit, ...]:
    places = [node for node in unit.nodes_at(error.span) if _is_place(node)]
    span = own_text(unit, places[-1]) if places and not places[-1].from_macro else None
    return (Edit(span, b"vload_half(%s)" % _address(places[-1], span)),) if span else ()


def _store(unit: Unit, error: Diagnostic) -> tuple[Edit, ...]:
    stores = [
        node for node in unit.nodes_at(error.span) if len(node.children) == 2 and _is_place(node.children[0])
    ]
    file, _, after = error.span
    rest = split_at_commas(Span(file, after, len(file.code)))
    if not stores or error.span.text != b"=" or not rest or file.code[rest[0].end] != ord(";"):
        return ()
    place, value = stores[-1].children
    span = own_text(unit, place)
    if span is None or file.code[span.end : after].strip() != b"=":
        return ()
    start = after + len(rest[0].text) - len(rest[0].text.lstrip(b" "))
    opening, closing = (b"(float)(", b")") if value.type.kind == TypeKind.INTEGER else (b"", b"")
    return (
        Edit(Span(file, span.start, start), b"vstore_half(" + opening),
        Edit.after(rest[0], b"%s, %s)" % (closing, _address(place, span))),
    )


def _address(place: Node, span: Span) -> bytes:
    """The offset and the pointer, as the built-ins take them."""
    text = one_line(span)
    if place.kind == Kind.SUBSCRIPT and text.startswith(place.children[0].bare.name.encode() + b"["):
        pointer, _, index = text[:-1].partition(b"[")
        if place.children[0].bare.kind == Kind.NAME:
            return b"%s, %s" % (index, pointer)
    return b"0, " + (text[1:] if text.startswith(b"*") else b"&" + text)


RULE = Rule("half-value", check, fixable=True)
