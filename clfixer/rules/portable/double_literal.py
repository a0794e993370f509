import re
import struct
from collections.abc import Iterator

from clfixer.analysis.syntax.extensions import is_tested, requires
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Diagnostic, Unit
from clfixer.rules.clang_errors import errors_with, report
from clfixer.rules.clang_warnings import driver_severity, quoted_name
from clfixer.rules.operands import casting, is_float, refused_arguments, refused_at
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_CONSTANTS = Prefilter.pattern(
    rb"M_(?<!\wM_)(?:E|LOG2E|LOG10E|LN2|LN10|PI(?:_[24])?|[12]_PI|2_SQRTPI|SQRT(?:1_)?2)\b",
    loosely=rb"M_(?<!\wM_)",
)
_ANY_LITERAL = Prefilter.pattern(rb"\.|\d[eEpP]|M_")
_FLOAT_RANGE = (1e-45, 3.4028235e38)
_ADVICE = "not fixed: write the constant with an `f`, or `M_PI` as `M_PI_F`"
_LESS_PRECISE = "single precision is enough here, also on devices that have double"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(
        unit, "is ambiguous", "no matching function", "scalar operand type has greater rank"
    ):
        yield from _refused(unit, error)
    if "-cl-single-precision-constant" in (*target.parse_options, *unit.program.options.flags):
        return
    if not target.fp64 and not target.varies:
        yield from _narrowed(unit)
    if (target.varies or not target.fp64) and any(b"M_" in file.code for file in unit.files):
        yield from _constants(unit, target)


def _refused(unit: Unit, error: Diagnostic) -> Iterator[Report]:
    is_call = "rank" not in error.message
    groups = (
        refused_arguments(unit, error) if is_call else [node.children for node in refused_at(unit, error)]
    )
    doubles = [
        operand
        for group in groups
        if any(is_float(each.type, 4) or is_float(each.type, 2) for each in group)
        for operand in group
        if is_float(operand.type, 8)
    ]
    literals = {operand: _literals(operand) for operand in doubles}
    if not doubles or not all(literals.values()):
        return
    what = f"`{quoted_name(error)}` cannot take it beside a float" if is_call else None
    message = (
        f"a constant with no `f` is a double, and {what or 'a vector of floats cannot be combined with one'}"
    )
    has_floats = any(is_float(each.type, 4) for group in groups for each in group)
    wanted = "float" if has_floats else "half"
    edits: list[Edit] = []
    for operand, found in literals.items():
        suffixes = [_suffix(unit, literal) if has_floats else None for literal in found or ()]
        changes = list(filter(None, suffixes)) if all(suffixes) else casting(unit, operand, wanted)
        if not changes:
            yield report(error.span, "error", message, _ADVICE, error)
            return
        edits += changes
    assumption = None if has_floats else "half precision is enough for this constant"
    fix = Fix(f"make it a {wanted}", tuple(dict.fromkeys(edits)), assumption)
    yield report(error.span, "error", message, fix, error)


def _literals(node: Node) -> list[Node] | None:
    """The literals that make an expression a double; None if something else does too."""
    if not is_float(node.type, 8):
        return []
    if node.kind == Kind.LITERAL:
        return [node]
    if node.kind == Kind.CALL and node.declaration and node.declaration.is_builtin:
        parts = [_literals(argument) for argument in node.arguments]
        if node.name.startswith(("convert_", "as_", "vload")):
            return None
    elif node.kind in (Kind.PAREN, Kind.IMPLICIT, Kind.BINARY, Kind.CONDITIONAL) or node.operator in (
        "-x",
        "+x",
    ):
        parts = [_literals(child) for child in node.children]
    else:
        return None
    return None if None in parts else [literal for part in parts for literal in part or ()]


def _token(literal: Node) -> Span | None:
    """The literal's own text, or for `M_PI` and its like, the macro's name."""
    file, start = literal.spelled_at
    if file and file.system:
        return literal.span if _CONSTANTS.offsets(literal.span.text, 0, 1 << 8) == [0] else None
    number = re.compile(rb"[\d.](?:[eEpP][+-]|[\w.])*").match(file.code, start) if file else None
    return Span(file, *number.span()) if file and number else None


def _suffix(unit: Unit, literal: Node) -> Edit | None:
    token = _token(literal)
    if token is None or (
        literal.from_macro and not token.text.startswith(b"M_") and _is_shared(unit, literal)
    ):
        return None
    if token.text.startswith(b"M_"):
        return Edit.after(token, b"_F")
    return Edit.after(token, b"f") if _is_in_float_range(token.text) else None


def _is_in_float_range(number: bytes) -> bool:
    try:
        value = float.fromhex(number.decode()) if number.lower().startswith(b"0x") else float(number)
    except (ValueError, OverflowError):
        return False
    return not value or _FLOAT_RANGE[0] <= value <= _FLOAT_RANGE[1]


def _is_shared(unit: Unit, literal: Node) -> bool:
    """Whether a macro also puts the literal where a double is legal: a suffix would change that result."""
    file, start = literal.spelled_at
    directive = file.directive_at(start) if file else None
    if directive:
        name = re.split(rb"\W", directive.rest.strip())[0]
        names = unit.macros.leading_to({name})
        tables = (node.span for node in unit.declarations if node.kind != Kind.FUNCTION)
        if unit.is_hidden_in_skipped_code(name.decode()) or any(
            each in span.code for span in tables for each in names
        ):
            return True
    copies = (node for node in unit.search(_ANY_LITERAL) if node.kind == Kind.LITERAL)
    return any(node.spelled_at == (file, start) and not _is_refused(node) for node in copies)


def _is_refused(node: Node) -> bool:
    while node.parent and is_float(node.parent.type, 8):
        node = node.parent
    parent = node.parent
    return bool(
        parent and parent.kind == Kind.OTHER and any(is_float(each.type, 4) for each in parent.children)
    )


def _narrowed(unit: Unit) -> Iterator[Report]:
    """Without fp64 clang takes each literal for a float, and warns. One that a float holds loses nothing."""
    warned = (
        each for each in unit.diagnostics if each.message.startswith("double precision constant requires")
    )
    for start in dict.fromkeys(each.spelled for each in warned if each.spelled):
        number = re.compile(rb"[\d.]+(?:[eE][+-]?\d+)?(?![\w.])").match(start.file.code, start.start)
        value = float(number[0]) if number else 0.0
        is_exact = abs(value) < 1e38 and struct.unpack("f", struct.pack("f", value))[0] == value
        if number and (not is_exact or driver_severity(unit) == "error"):
            span = Span(start.file, *number.span())
            assumption = _LESS_PRECISE if any(each.fp64 for each in unit.targets) else None
            message = "the device has no double, so this constant is rounded to a float, with a warning"
            fix = Fix("make it a float", (Edit.after(span, b"f"),), assumption)
            yield report(span, driver_severity(unit), message, fix)


def _constants(unit: Unit, target: Target) -> Iterator[Report]:
    if not unit.may_contain(_CONSTANTS) or (target.fp64 and requires(unit, "cl_khr_fp64")):
        return
    for node in unit.search(_CONSTANTS):
        token = _token(node) if node.kind == Kind.LITERAL and node.from_macro else None
        name = token.text.decode() if token else ""
        if not token or not name.startswith("M_") or is_tested(unit, name, "cl_khr_fp64"):
            continue
        if node.type.kind == TypeKind.FLOAT and not _is_refused(node):
            assumption = _LESS_PRECISE if any(each.fp64 for each in unit.targets) else None
            fix = Fix(f"write `{name}_F`", (Edit.after(token, b"_F"),), assumption)
            yield report(token, "warning", f"`{name}` is a double, and need not be defined without fp64", fix)


RULE = Rule("double-literal", check, fixable=True)
