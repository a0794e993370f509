"""LLVM does a division of small values in 8 or 16 bits, which fails on a device without such integers."""

from collections.abc import Iterator

from clfixer.analysis.clspv.narrowing import Narrowing, narrowed_divisions
from clfixer.analysis.syntax.source_text import whole_text
from clfixer.analysis.values.value_types import typed_by, typed_from
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.injection import can_inject
from clfixer.edits.opaque import made_opaque
from clfixer.frontend import Kind, Node, Unit
from clfixer.lowering import OPAQUE_OPERANDS
from clfixer.rules.rule import Remark, Report, Rule, report, severity_of
from clfixer.targets import Target

_DESCRIPTION = "subtract a zero that the optimiser cannot see, so that it divides in 32 bits"
_OUTCOMES = {8: "which gives invalid SPIR-V without 8-bit integers", 16: "which needs 16-bit integers"}
_UNBOUNDED_BY_EITHER_SIDE = frozenset({"+", "-", "*", "^", "|"})


def check(unit: Unit, target: Target) -> Iterator[Report]:
    missing = {bits for bits, present in ((8, target.int8), (16, target.int16)) if not present}
    for narrowing in narrowed_divisions(unit, missing):
        division = narrowing.division
        what = "remainder" if division.operator.startswith("%") else "division"
        verb = "will" if narrowing.is_certain else "may"
        severity = severity_of("yes" if narrowing.is_certain else "maybe")
        cure = _fix(unit, division) or "not fixed: no text here is this operand alone in every build"
        message = f"the optimiser {verb} do this {what} in {narrowing.bits} bits, {_OUTCOMES[narrowing.bits]}"
        found = report(division.span, severity, message, cure, *_causes(narrowing))
        yield found._replace(lowering=OPAQUE_OPERANDS)


def _causes(narrowing: Narrowing) -> Iterator[Remark]:
    for role, value in (("dividend", narrowing.dividend), ("divisor", narrowing.divisor)):
        if value.constant is None:
            low, high = value.bounds
            message = f"the {role} is known to lie in {low}..{high}"
            yield Remark(f"{message}, because of this", value.cause.span) if value.cause else Remark(message)


def _fix(unit: Unit, division: Node) -> Fix | None:
    if not unit.analysis(can_inject):
        return None
    # One wide operand is enough. The dividend comes first: a constant divisor is cheap to divide by.
    dividend, divisor = division.children
    operands = [divisor] if division.kind == Kind.ASSIGN else [dividend, divisor]
    for is_local in (True, False):
        for operand in operands:
            for part in _parts(operand):
                if edits := made_opaque(unit, part, is_local=is_local):
                    return _with_basis(Fix(_DESCRIPTION, edits, is_local=is_local), division, operand)
        if expanded := unit.spellings.expanded_once(division):
            fix = Fix(_DESCRIPTION, (Edit(*expanded),), is_local=True, is_preparation=True)
            return _with_basis(fix, division, division)
    return None


def _with_basis(fix: Fix, division: Node, operand: Node) -> Fix:
    """Only a vector of small integers refuses an `int` zero. That is no index, and meets no literal."""
    indices = (up.children[1] for up in division.ancestors() if up.kind == Kind.SUBSCRIPT)
    is_index = any(division in typed_from(index) for index in indices)
    for whole, sides in ((operand, [operand]), (division, division.children)):
        if is_index or any(map(_has_literal, sides)):
            return fix._replace(basis=Basis.SYNTAX, within=whole_text(whole))
    return fix._replace(basis=Basis.DECLARATIONS, within=whole_text(division))


def _has_literal(node: Node) -> bool:
    """Not as an argument: `min` converts an `int` to the type of a vector's components."""
    node = node.written
    return node.kind == Kind.INTEGER or (node.kind != Kind.CALL and any(map(_has_literal, typed_by(node))))


def _parts(operand: Node) -> Iterator[Node]:
    """The operand, and then those of its parts that would take away its range if they were opaque."""
    inner = operand.bare
    # A macro's body has brackets round its parameters; elsewhere the edit can go inside them.
    yield from dict.fromkeys([operand.written, inner] if operand.from_macro else [inner, operand.written])
    if inner.kind == Kind.BINARY and inner.operator in _UNBOUNDED_BY_EITHER_SIDE:
        for side in inner.children:
            if side.constant is None:
                yield from _parts(side)


RULE = Rule(
    "narrowed-division",
    check,
    fixable=True,
    compiler="clspv",
    without=("int8", "int16"),
    miscompiles=True,
    from_level=2,
)
