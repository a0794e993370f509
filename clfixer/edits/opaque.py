"""Hides a value from clspv's optimiser by subtracting a zero that it cannot see, to stop a bad rewrite."""

from clfixer.analysis.syntax.declarations import is_shared_text
from clfixer.analysis.syntax.source_text import whole_text
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.injection import Injector, can_inject
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.conditions import Conditions

_DESCRIPTION = "subtract a zero that the optimiser cannot see"
_BINDS_AS_TIGHTLY = frozenset({"+", "-", "*", "/", "%"})


def opaque_fix(unit: Unit, part: Node) -> Fix | None:
    """For a condition or an index, which is a scalar in every build."""
    edits = made_opaque(unit, part) if unit.analysis(can_inject) else None
    if not edits:
        return None
    return Fix(_DESCRIPTION, edits, is_local=True, basis=Basis.SYNTAX, within=whole_text(part))


def made_opaque(unit: Unit, part: Node, *, is_local: bool = True) -> tuple[Edit, ...] | None:
    """The edits that subtract the zero from an integer expression; None if no text allows it.

    With `is_local`, a header's macros are left alone: another includer may need one to be a constant.
    """
    for spelling in unit.spellings.of(part):
        is_shared = spelling.span.file is not unit.main or is_shared_text(unit)
        if is_local and is_shared and spelling.in_definition:
            continue
        if len(spelling.nodes) > 1 and not all(map(_tolerates_zero, spelling.nodes)):
            continue
        span = spelling.span
        types = [node.written.type.scalar for node in spelling.nodes]
        zero = unit.analysis(Injector).name(span.file) + b"()"
        # An int is right for every type, but beside a uint it draws a warning in clvk's build log.
        is_header = span.file is not unit.main or not unit.kernels or unit.program.shared_as == "header"
        may_vary = is_header or unit.analysis(Conditions).has_other_builds
        if not may_vary and all(not each.signed and each.integer_bits >= 32 for each in types):
            zero = b"(uint)" + zero
        is_operation = part.kind in (Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL)
        if is_operation and (part.operator not in _BINDS_AS_TIGHTLY or len(spelling.nodes) > 1):
            return Edit.before(span, b"(("), Edit.after(span, b") - " + zero + b")")
        if not part.from_macro and part.user is not part.parent and _in_brackets(part):
            return (Edit.after(span, b" - " + zero),)
        return Edit.before(span, b"("), Edit.after(span, b" - " + zero + b")")
    return None


def _in_brackets(node: Node) -> bool:
    outer = next(up for up in node.ancestors() if up.kind != Kind.IMPLICIT)
    return outer.kind == Kind.PAREN and not outer.from_macro


def _tolerates_zero(node: Node) -> bool:
    """Whether another use of the same macro text means the same, and still compiles, with zero subtracted."""
    type = node.written.type
    is_promoted = not type.is_vector and node.type.integer_bits >= 32
    if not type.integer_bits or not (type.integer_bits >= 32 or is_promoted):
        return False
    # A constant expression must stay one, but a constant operand of a run-time operation need not.
    whole = node.user if node.constant is not None else node
    if whole is None or whole.constant is not None or not whole.type.integer_bits:
        return False
    if node.constant is not None and whole.kind not in (Kind.BINARY, Kind.ASSIGN):
        return False
    is_loaded = node.kind == Kind.IMPLICIT or not type.space
    return is_loaded and not any(up.kind in (Kind.SIZEOF, Kind.OTHER) for up in node.ancestors())
