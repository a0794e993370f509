"""Expresses one 64-bit operation on `uint2` pairs, as calls of the helpers in `ir/printer/helpers/`."""

from clfixer.frontend import TypeKind
from clfixer.lowering.emulation.conversions import conversion_of, rounding_mode
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import BOOL, FLOAT, INT, PAIR, SIZE, UINT, Type

_EITHER_SIGN = {"+": "add", "-": "sub", "*": "mul", "-x": "negate", "<<": "shl"}
_BY_SIGN = {"/": "div", "%": "rem", ">>": "shr"}
_SIGNED_BUILTINS = ("abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "min", "max", "mul_hi", "mad_sat")


def constant(value: int) -> Code:
    return build.join(PAIR, [build.number(value, UINT), build.number(value >> 32, UINT)])


def _helper(name: str, *arguments: Code, type: Type = PAIR) -> Code:
    return call(f"clfixer_{name}64", type, *arguments)


def _signed(name: str, signed: bool, *arguments: Code, type: Type = PAIR) -> Code:
    return _helper(("s" if signed else "u") + name, *arguments, type=type)


def is_negative(pair: Code) -> Code:
    return binary(build.convert(build.swizzle(pair, [1]), INT), "<", 0)


def equals(pair: Code, value: int) -> Code:
    return _helper("equal", pair, constant(value), type=INT)


def _is_set(value: Code) -> Code:
    return build.unary("!x", equals(value, 0)) if value.type == PAIR else value


def _value(pair: Code) -> int | None:
    match pair.children:
        case [ir.Integer(value=low), ir.Integer(value=high)] if isinstance(pair, ir.VectorLiteral):
            return low | high << 32
    return None


def operation(operator: str, signed: bool, left: Code, right: Code | None = None) -> Code:
    if right is None:
        return equals(left, 0) if operator == "!x" else _helper("negate", left)
    if operator in ("<<", ">>"):
        right = build.convert(build.swizzle(right, [0]), UINT)
    if operator in _EITHER_SIGN:
        return _helper(_EITHER_SIGN[operator], left, right)
    if operator in ("/", "%") and not signed and (divisor := _value(right)) and divisor & divisor - 1 == 0:
        if operator == "%":
            return binary(left, "&", constant(divisor - 1))
        return _helper("ushr", left, build.number(divisor.bit_length() - 1, UINT))
    if operator in _BY_SIGN:
        return _signed(_BY_SIGN[operator], signed, left, right)
    if operator in ("&&", "||"):
        return binary(_is_set(left), operator, _is_set(right))
    if operator in ("==", "!="):
        result = _helper("equal", left, right, type=INT)
    else:
        operands = (left, right) if operator in ("<", ">=") else (right, left)
        result = _signed("less", signed, *operands, type=INT)
    return build.unary("!x", result) if operator in ("!=", "<=", ">=") else result


def converted(value: Code, given: Type, type: Type, saturates: bool = False, rounding: str = "") -> Code:
    """A conversion between scalars, at least one of which had 64 bits."""
    if type.kind == TypeKind.VOID:
        return build.convert(value, type)
    if any(each.is_pointer or (each.is_float and each != FLOAT) for each in (given, type)):
        if not isinstance(value, ir.Float):
            raise Unsupported(f"a conversion from `{given.name or 'pointer'}` to `{type.name or 'pointer'}`")
        return constant(int(value.value))
    if given.is_float:
        rounders = {"rte": "rint", "rtp": "ceil", "rtn": "floor"}
        whole = call(rounders[rounding], FLOAT, value) if rounding in rounders else value
        return _signed("from_float", type.signed, whole)
    if type.is_float:
        return _signed("to_float", given.signed, value, rounding_mode(rounding), type=FLOAT)
    if type == BOOL:
        return build.convert(_is_set(value), BOOL)
    if given.bits != 64:
        if isinstance(value, ir.Integer) and not saturates:
            return constant(value.value)
        value = _extended(value, given)
    if saturates and given.limits[0] < type.limits[0]:
        value = _helper("smax", value, constant(type.limits[0]))
    if saturates and given.limits[1] > type.limits[1]:
        value = _signed("min", given.signed, value, constant(type.limits[1]))
    if type.bits == 64:
        return value
    low = _helper("to_size", value, type=SIZE) if type.is_pointer_sized else build.swizzle(value, [0])
    return build.convert(low, type)


def _extended(value: Code, given: Type) -> Code:
    if given.is_pointer_sized:
        return _signed("from_size", given.signed, build.convert(value, given))
    word = build.convert(value, INT if given.signed else UINT)
    return _helper("extend", word) if given.signed else build.join(PAIR, [word, build.number(0, UINT)])


def builtin(code: ir.BuiltinCall, *lanes: Code) -> Code:
    """One lane of a call's result. `code` still has the 64-bit types, and `lanes` are pairs."""
    name, given, signed = code.name, code.operand.type, code.operand.type.signed
    if conversion := conversion_of(name):
        return converted(lanes[0], given.scalar, code.type.scalar, *conversion)
    if name in _SIGNED_BUILTINS:
        return _signed(name, signed, *lanes)
    if name == "abs":
        return _helper("abs", *lanes) if signed else lanes[0]
    if name == "clamp":
        return _signed("min", signed, _signed("max", signed, *lanes[:2]), lanes[2])
    if name == "mad_hi":
        return _helper("add", _signed("mul_hi", signed, *lanes[:2]), lanes[2])
    if name in ("clz", "ctz", "popcount", "rotate"):
        return _helper(name, *lanes)
    if name == "upsample":
        return build.join(PAIR, [build.convert(each, UINT) for each in lanes[::-1]])
    if name == "select" and given.bits:
        condition = is_negative(lanes[2]) if given.is_vector else _is_set(lanes[2])
        return _helper("select", *lanes[:2], condition)
    raise Unsupported(f"`{name}` on 64-bit integers")
