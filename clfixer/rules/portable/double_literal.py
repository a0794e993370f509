"""Finds a constant without `f` that makes float code ambiguous, or that needs a device with double."""

import struct
from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.extensions import is_tested, requires
from clfixer.analysis.syntax.source_text import (
    macro_at,
    span_of,
    token_at,
    whole_text,
    with_definitions,
)
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import CodeFile, Diagnostic, Kind, Node, Prefilter, Span, Unit
from clfixer.frontend.builtins.families import DOUBLE_CONSTANTS
from clfixer.rules.diagnostics import driver_severity, errors_with, explained, quoted_name
from clfixer.rules.operands import casting, refused_arguments, refused_at
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_ERRORS = ("is ambiguous", "no matching function", "scalar operand type has greater rank")
_CONSTANTS = Prefilter.word(*DOUBLE_CONSTANTS)
_ARITHMETIC = (Kind.PAREN, Kind.IMPLICIT, Kind.BINARY, Kind.CONDITIONAL)
_FLOAT_RANGE = (1e-45, 3.4028235e38)
_ADVICE = "not fixed: write the constant with an `f`, or `M_PI` as `M_PI_F`"
_LESS_PRECISE = "single precision is enough here, also on devices that have double"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, *_ERRORS):
        yield from _refused(unit, error)
    if "-cl-single-precision-constant" in (*target.parse_options, *unit.program.options.flags):
        return
    if not target.fp64 and not target.varies:
        yield from _narrowed(unit)
    if target.varies or not target.fp64:
        yield from _constants(unit, target)


def _refused(unit: Unit, error: Diagnostic) -> Iterator[Report]:
    """A call or an operation that clang refuses only because a constant in it is a double."""
    if "rank" in error.message:
        groups = [node.children for node in refused_at(unit, error)]
        clash = "a vector of floats cannot be combined with one"
    else:
        groups = refused_arguments(unit, error)
        clash = f"`{quoted_name(error)}` cannot take it beside a float"
    mixed = (group for group in groups if any(each.type.float_bits in (16, 32) for each in group))
    literals = {each: _literals(each) for group in mixed for each in group if each.type.float_bits == 64}
    if not literals or not all(literals.values()):
        return
    has_floats = any(each.type.float_bits == 32 for group in groups for each in group)
    wanted = "float" if has_floats else "half"
    edits: list[Edit | None] = []
    for operand, found in literals.items():
        suffixes = [_suffix(unit, literal) if has_floats else None for literal in found or ()]
        edits += suffixes if all(suffixes) else casting(unit, operand, wanted)
    assumption = None if has_floats else "half precision is enough for this constant"
    fix = Fix.of_all(f"make it a {wanted}", edits, assumption, basis=Basis.CONSTANTS)
    yield explained(error, f"a constant with no `f` is a double, and {clash}", fix or _ADVICE)


def _literals(node: Node) -> list[Node] | None:
    """The literals that make an expression a double; None if something else does too."""
    if node.type.float_bits != 64:
        return []
    if node.kind == Kind.LITERAL:
        return [node]
    if is_builtin(node) and not node.name.startswith(("convert_", "as_", "vload")):
        parts = [_literals(argument) for argument in node.arguments]
    elif node.kind in _ARITHMETIC or node.operator in ("-x", "+x"):
        parts = [_literals(child) for child in node.children]
    else:
        return None
    return None if None in parts else [literal for part in parts for literal in part or ()]


def _constant_name(literal: Node) -> bytes | None:
    """`M_PI` or its like, if the literal is the body of that macro in clang's header."""
    file, start = literal.spelled_at
    name = macro_at(file, start) if file and file.system else None
    return name if name and name.decode() in DOUBLE_CONSTANTS else None


def _suffix(unit: Unit, literal: Node) -> Edit | None:
    """The edit that makes the literal a float, if it changes nothing else."""
    file, start = literal.spelled_at
    if file is None:
        return None
    if file.system:
        return Edit.after(literal.span, b"_F") if literal.span.text == _constant_name(literal) else None
    # A macro may also put the literal where a double is legal, and a suffix would change that result.
    if literal.from_macro and literal.spelled_at in unit.analysis(_accepted_literals):
        return None
    number = token_at(file, start)
    value = _value(number.text)
    is_in_range = value is not None and (not value or _FLOAT_RANGE[0] <= value <= _FLOAT_RANGE[1])
    return Edit.after(span_of(file, number), b"f") if is_in_range else None


def _value(number: bytes) -> float | None:
    """None if it has a suffix."""
    try:
        return float.fromhex(number.decode()) if number.lower().startswith(b"0x") else float(number)
    except (ValueError, OverflowError):
        return None


def _accepted_literals(unit: Unit) -> set[tuple[CodeFile | None, int]]:
    """Where the literals that cause no error are spelled."""
    nodes = (node for declaration in unit.declarations for node in declaration.walk())
    return {node.spelled_at for node in nodes if node.kind == Kind.LITERAL and not _is_refused(node)}


def _is_refused(node: Node) -> bool:
    """Whether the double that the node is part of is an operand, beside a float, of something refused."""
    while node.parent and node.parent.type.float_bits == 64:
        node = node.parent
    operands = node.parent.children if node.parent and node.parent.kind == Kind.OTHER else []
    return any(each.type.float_bits == 32 for each in operands)


def _narrowed(unit: Unit) -> Iterator[Report]:
    """Without fp64 clang rounds literals to float, and warns. An exact one matters only with `-Werror`."""
    warned = (each for each in unit.diagnostics if "double precision constant requires" in each.message)
    for start in dict.fromkeys(each.spelled for each in warned if each.spelled):
        number = token_at(start.file, start.start)
        value = _value(number.text)
        if value is not None and (not _is_exact_float(value) or driver_severity(unit) == "error"):
            span = span_of(start.file, number)
            message = "the device has no double, so this constant is rounded to a float, with a warning"
            yield report(span, driver_severity(unit), message, _to_float(unit, "make it a float", span, b"f"))


def _is_exact_float(value: float) -> bool:
    return abs(value) < 1e38 and bool(struct.unpack("f", struct.pack("f", value))[0] == value)


def _constants(unit: Unit, target: Target) -> Iterator[Report]:
    """`M_PI` and its like, which a device without fp64 need not define."""
    if not unit.may_contain(_CONSTANTS) or (target.fp64 and requires(unit, "cl_khr_fp64")):
        return
    for node in unit.search(_CONSTANTS):
        word = _constant_name(node) if node.kind == Kind.LITERAL and node.from_macro else None
        if not word or is_tested(unit, name := word.decode(), "cl_khr_fp64") or _is_refused(node):
            continue
        message = f"`{name}` is a double, and need not be defined without fp64"
        places = _places_of_constant(unit, node, word)
        for place in places:
            yield report(place, "warning", message, _to_float(unit, f"write `{name}_F`", place, b"_F"))
        if not places:
            yield report(node.span, "warning", message, _ADVICE)


def _to_float(unit: Unit, description: str, token: Span, suffix: bytes) -> Fix:
    assumption = _LESS_PRECISE if any(each.fp64 for each in unit.targets) else None
    return Fix(description, (Edit.after(token, suffix),), assumption, basis=Basis.DECLARATIONS)


def _places_of_constant(unit: Unit, literal: Node, name: bytes) -> list[Span]:
    """Where the program writes the name that the literal comes from. That may be in a macro of its own."""
    if literal.span.text == name:
        return [literal.span]
    definitions = with_definitions(unit, whole_text(literal))[1:]
    return [Span.of_token(text.file, at) for text in definitions for at, _ in text.find({name})]


RULE = Rule("double-literal", check, fixable=True)
