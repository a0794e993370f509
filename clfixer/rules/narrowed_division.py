from collections.abc import Iterator

from clfixer.analysis.narrowing import Narrowing, narrowed_divisions
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rewrite.edits import Edit, Fix
from clfixer.rewrite.injection import Helper, Injector
from clfixer.rules._rule import Remark, Report, Rule
from clfixer.targets import Target

_ZERO = Helper("zero")
_DESCRIPTION = "subtract a zero that the optimiser cannot see, so that it divides in 32 bits"
_OUTCOMES = {8: "which gives invalid SPIR-V without 8-bit integers", 16: "which needs 16-bit integers"}
_SPREADS_UNCERTAINTY = frozenset({"+", "-", "*", "^", "|"})
_BINDS_AS_TIGHTLY = frozenset({"+", "-", "*", "/", "%"})


def check(unit: Unit, target: Target) -> Iterator[Report]:
    missing = {bits for bits, present in ((8, target.int8), (16, target.int16)) if not present}
    if not missing or target.compiler != "clspv":
        return
    for narrowing in narrowed_divisions(unit, missing):
        division = narrowing.division
        what = "remainder" if division.operator.startswith("%") else "division"
        verb = "will" if narrowing.is_certain else "may"
        fix = _fix(unit, division)
        withheld = [] if fix else [Remark("not fixed: no text here is this operand alone in every build")]
        yield Report(
            division.span,
            "error" if narrowing.is_certain else "warning",
            f"the optimiser {verb} do this {what} in {narrowing.bits} bits, {_OUTCOMES[narrowing.bits]}",
            (*_causes(narrowing), *withheld),
            fix,
        )


def _causes(narrowing: Narrowing) -> Iterator[Remark]:
    for role, value in (("dividend", narrowing.dividend), ("divisor", narrowing.divisor)):
        if value.constant is None:
            low, high = value.bounds
            where = ", because of this" if value.cause else ""
            yield Remark(
                f"the {role} is known to lie in {low}..{high}{where}",
                value.cause.span if value.cause else None,
            )


def _fix(unit: Unit, division: Node) -> Fix | None:
    if not unit.analysis(Injector).can_inject(_ZERO):
        return None
    # One wide operand is enough. The dividend comes first: a constant divisor is cheap to divide by.
    dividend, divisor = division.children
    operands = [divisor] if division.kind == Kind.ASSIGN else [dividend, divisor]
    for operand in operands:
        for part in _parts(operand):
            if edits := _widened(unit, part):
                return Fix(_DESCRIPTION, edits, is_local=True)
    expanded = unit.spellings.expanded_once(division)
    return Fix(_DESCRIPTION, (Edit(*expanded),), is_local=True, is_preparation=True) if expanded else None


def _parts(operand: Node) -> Iterator[Node]:
    """The operand, and what in it would make it unbounded if that part were."""
    inner = operand.bare
    yield inner
    if operand.written is not inner:
        yield operand.written
    if inner.kind == Kind.BINARY and inner.operator in _SPREADS_UNCERTAINTY:
        for side in inner.children:
            if side.constant is None:
                yield from _parts(side)


def _widened(unit: Unit, part: Node) -> tuple[Edit, ...] | None:
    for spelling in unit.spellings.of(part):
        if len(spelling.nodes) > 1 and not all(map(_tolerates_zero, spelling.nodes)):
            continue
        span = spelling.span
        types = [node.written.type.scalar for node in spelling.nodes]
        zero = unit.analysis(Injector).name(_ZERO, span.file) + b"()"
        # An int is right for every type, but beside a uint it draws a warning in clvk's build log.
        if not unit.is_configurable and all(not each.signed and each.integer_bits >= 32 for each in types):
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
    is_promoted = type.kind != TypeKind.VECTOR and node.type.integer_bits >= 32
    if not type.integer_bits or not (type.integer_bits >= 32 or is_promoted):
        return False
    # What was a constant expression stays one. A constant divisor of a variable is no such thing.
    whole = node.user if node.constant is not None else node
    if whole is None or whole.constant is not None or not whole.type.integer_bits:
        return False
    if node.constant is not None and whole.kind != Kind.BINARY and whole.kind != Kind.ASSIGN:
        return False
    is_loaded = node.kind == Kind.IMPLICIT or not type.space
    return is_loaded and not any(up.kind in (Kind.SIZEOF, Kind.OTHER) for up in node.ancestors())


RULE = Rule("narrowed-division", check, fixable=True)
