"""The types that each kind of node demands of its children, for the verifier.

The printer leaves some conversions to C, so the rules allow those that C makes without losing a lane or
reinterpreting an address.
"""

from collections.abc import Sequence

from clfixer.frontend import COMPARISONS, STEPS, WRITES, TypeKind
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.printer.helper_library import helpers
from clfixer.lowering.ir.types import VOID, Type

_ON_BITS = frozenset({"%", "<<", ">>", "&", "|", "^", "~x"})
_OPERATORS = {
    ir.Unary: {"+x", "-x", "~x", "!x"},
    ir.Binary: (ir.TESTS | _ON_BITS | {"+", "-", "*", "/"}) - {"!x", "~x"},
    ir.Assign: WRITES - STEPS,
    ir.Step: STEPS,
}


def agree(one: Type, other: Type) -> bool:
    """Whether they are the same but for qualifiers, and for `size_t` in place of an integer of its width."""
    if one is other:
        return True
    if one.kind != other.kind:
        return False
    if one.inner and other.inner:
        return (one.count, one.space) == (other.count, other.space) and agree(one.inner, other.inner)
    return (one.size, one.signed) == (other.size, other.signed) if one.bits else one == other


def type_error(code: Code) -> str | None:
    """What is wrong with this node itself. Its children are taken to be right."""
    if isinstance(code, (ir.Write, ir.Address)) and not _is_object(code.operand):
        return "its operand is not a place"
    if isinstance(code, ir.Operation) and code.operator not in _OPERATORS[type(code)]:
        return f"`{code.operator}` is no such operator"
    given = [each.type for each in code.children]
    if _is_well_typed(code, code.type, given):
        return None
    label = getattr(code, "operator", None) or getattr(code, "name", "")
    return f"{label}({', '.join(map(_spelled, given))}) cannot give {_spelled(code.type)}"


def _is_well_typed(code: Code, type: Type, given: list[Type]) -> bool:
    match code:
        case ir.Integer():
            fits = not type.bits or type.limits[0] <= code.value <= type.limits[1]
            return _is_scalar(type) and not type.is_float and fits
        case ir.Name():
            return agree(type, code.variable.type)
        case ir.Binary() | ir.Unary():
            return _can_compute(code.operator, type, given)
        case ir.Conversion():
            return _can_convert(given[0], type)
        case ir.Subscript():
            has_elements = given[0].is_pointer or given[0].is_vector
            return has_elements and given[1].is_integer and agree(given[0].element, type)
        case ir.Comma():
            return agree(type, given[1])
        case ir.Assign() if code.operator == "=":
            return agree(type, given[0]) and agree(type, given[1])
        case ir.Assign():
            return agree(type, given[0]) and _can_compute(code.operator[:-1], type, given)
        case ir.Step():
            return agree(type, given[0]) and (type.is_pointer or _is_number(type))
        case ir.BuiltinCall():
            helper = helpers().get(code.name)
            return _can_call_helper(helper.types, [type, *given]) if helper else "clfixer_" not in code.name
        case ir.FunctionCall():
            return _all_agree([type, *given], code.function.signature)
        case ir.Definition():
            return all(agree(each, code.variable.type) for each in (type, *given))
        case ir.Swizzle():
            are_lanes = given[0].is_vector and max(code.lanes) < given[0].size // given[0].scalar.size
            return are_lanes and agree(type.scalar, given[0].scalar) and type.count == len(code.lanes)
        case ir.Member():
            record = given[0].definition
            return record is not None and code.field in record.fields and agree(type, code.field.type)
        case ir.Conditional():
            is_mask = given[0].is_vector and given[0].bits > 0 and given[0].size == type.size
            return (_is_scalar(given[0]) or is_mask) and all(_is_operand(each, type) for each in given[1:])
        case ir.Address():
            is_in_space = not code.operand.is_place or code.operand.space == type.space
            return type.is_pointer and is_in_space and agree(type.element, given[0])
        case ir.Dereference():
            return given[0].is_pointer and agree(given[0].element, type)
        case ir.Reinterpret():
            return _is_number(type) and _is_number(given[0]) and type.size == given[0].size
        case ir.VectorLiteral():
            are_lanes = all(agree(each.scalar, type.scalar) for each in given)
            return type.is_vector and are_lanes and sum(each.count for each in given) == type.count
        case ir.UnionInitializer():
            return code.field in type.record.fields and agree(given[0], code.field.type)
        case ir.Initializers():
            return type.is_aggregate and all(
                at < type.member_count and agree(each.type, type.member(at)[1]) for at, each in code.listed()
            )
        case ir.CompoundLiteral():
            return type.is_aggregate and agree(type, given[0])
        case ir.Float():
            return type.kind == TypeKind.FLOAT
        case ir.NonNull():
            return given[0].is_pointer
        case ir.StatementValue():
            return isinstance(code.operand, ir.Block)
        case ir.Switch():
            return given[0].is_integer
        case ir.Case():
            return isinstance(code.operand, ir.Integer)
    slot = code.condition_slot
    return slot is None or isinstance(code.children[slot], ir.Empty) or _is_scalar(given[slot])


def _can_compute(operator: str, type: Type, given: list[Type]) -> bool:
    if any(each.is_pointer for each in given):
        if operator in ir.TESTS or all(each.is_pointer for each in given):
            is_compared = operator in COMPARISONS
            return type.is_integer and (not is_compared or all(each.is_pointer for each in given))
        is_moved = all(each.is_integer or agree(each, type) for each in given)
        return operator in ("+", "-") and type.is_pointer and is_moved
    if not all(_is_number(each) and each.count in (1, type.count) for each in (type, *given)):
        return False
    if operator in _ON_BITS and any(each.is_float for each in (type, *given)):
        return False
    if type.count != max(each.count for each in given):
        return False
    if operator in ir.TESTS:
        return type.bits > 0 and type.signed
    return all(_is_operand(each, type) for each in (given[:1] if operator in ("<<", ">>") else given))


def _can_convert(given: Type, type: Type) -> bool:
    if type == VOID or TypeKind.OTHER in (given.kind, type.kind) or agree(given, type):
        return True
    if given.kind == TypeKind.ARRAY:
        return type.is_pointer and agree(type.element, given.element)
    return _is_scalar(given) and (_is_scalar(type) or type.is_vector)


def _can_call_helper(wanted: Sequence[str], given: list[Type]) -> bool:
    return len(wanted) == len(given) and all(
        _spelled(type) == name or (type.is_integer and type.bits == 32 and name in ("int", "uint"))
        for type, name in zip(given, wanted, strict=True)
    )


def _is_operand(given: Type, type: Type) -> bool:
    """Whether it has the operation's type, or is a scalar that C converts to it."""
    return agree(given, type) or (_is_number(given) and _is_number(type) and not given.is_vector)


def _is_object(code: Code) -> bool:
    """A place, or a part of a compound literal, which C also counts as an lvalue."""
    return _is_object(code.operand) if code.is_part else code.is_place or isinstance(code, ir.CompoundLiteral)


def _is_number(type: Type) -> bool:
    return type.integer_bits > 0 or type.is_float


def _is_scalar(type: Type) -> bool:
    return type.is_pointer or type.kind == TypeKind.OTHER or (_is_number(type) and not type.is_vector)


def _all_agree(given: Sequence[Type], wanted: Sequence[Type]) -> bool:
    return len(given) == len(wanted) and all(map(agree, given, wanted))


def _spelled(type: Type) -> str:
    if type.is_pointer or type.kind == TypeKind.ARRAY:
        return _spelled(type.element) + (" *" if type.is_pointer else f"[{type.count}]")
    return type.record.name if type.definition else type.name
