"""Built-ins on 8- and 16-bit integers, in terms of those on `int`."""

import re
from typing import TYPE_CHECKING

from clfixer.lowering.ir import build
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.rewriter import Steps
from clfixer.lowering.ir.types import INT, UINT, Type

if TYPE_CHECKING:
    from clfixer.lowering.passes.small_integers import SmallIntegers

CONVERSION = re.compile(r"convert_[a-z]+\d*(_sat)?(_rt[eznp])?")
_THE_SAME = re.compile(r"min|max|clamp|hadd|rhadd|bitselect|v(load|store)\d+")


def lower(small: "SmallIntegers", code: Code, arguments: list[Code]) -> Code:
    """`code` has the old types, and `arguments` the new values."""
    name, given, result = code.text, code.operand.type, small.retype(code.type)
    first = arguments[0]
    if conversion := CONVERSION.fullmatch(name):
        return _conversion(small, first, given, code.type, bool(conversion[1]), conversion[2] or "")
    if _THE_SAME.fullmatch(name):
        return call(name, result, *arguments)
    if name in ("abs", "abs_diff"):
        return build.convert(call(name, given.with_lanes(UINT), *arguments), result)
    if name in ("any", "all"):
        return call(name, result, first)
    if name == "select":
        condition = small.signed(arguments[2], code.children[2].type) if given.is_vector else arguments[2]
        return call(name, result, *arguments[:2], condition)
    if name in ("shuffle", "shuffle2"):
        return call(name, result, *arguments[:-1], build.convert(arguments[-1], result.with_lanes(UINT)))
    if name == "upsample":
        return build.convert(binary(binary(first, "<<", small.opaque(given.bits)), "|", arguments[1]), result)
    return _arithmetic(small, name, given, arguments)


def _arithmetic(small: "SmallIntegers", name: str, type: Type, arguments: list[Code]) -> Code:
    first, *others = arguments
    if name in ("add_sat", "sub_sat"):
        return _clamped(small, binary(first, "+" if name == "add_sat" else "-", others[0]), type)
    if name in ("mul_hi", "mad_hi", "mad_sat"):
        # No product or sum of 16-bit values overflows 32 bits of the same sign.
        wide = type.with_lanes(INT if type.signed else UINT)
        left, right, *addend = (build.convert(each, wide) for each in arguments)
        product = binary(left, "*", right)
        if name == "mad_sat":
            return _clamped(small, binary(product, "+", addend[0]), type)
        high = binary(product, ">>", small.opaque(type.bits))
        return small.wrapped(binary(high, "+", addend[0]) if addend else high, type)
    bits = small.unsigned(first, type)
    if name == "popcount":
        return call(name, bits.type, bits)
    if name == "clz":
        return binary(call(name, bits.type, bits), "-", 32 - type.bits)
    if name == "ctz":
        return call(name, bits.type, binary(bits, "|", 1 << type.bits))
    if name == "rotate":
        steps: Steps = []
        bits, count = small.held(bits, steps), small.held(binary(others[0], "&", type.bits - 1), steps)
        back = binary(small.opaque(type.bits), "-", count)
        return build.sequence(
            steps, small.wrapped(binary(binary(bits, "<<", count), "|", binary(bits, ">>", back)), type)
        )
    raise Unsupported(f"`{name}` on 8- or 16-bit integers")


def _clamped(small: "SmallIntegers", value: Code, type: Type) -> Code:
    low, high = (build.convert(small.opaque(limit), value.type) for limit in type.limits)
    inside = (
        call("clamp", value.type, value, low, high)
        if value.type.signed
        else call("min", value.type, value, high)
    )
    return build.convert(inside, type.with_lanes(INT))


def _conversion(
    small: "SmallIntegers", value: Code, given: Type, type: Type, saturates: bool, rounding: str
) -> Code:
    if not 0 < type.bits < 32:
        # Every small integer is exact in a float, and only a negative one can need saturating.
        suffix = "_sat" if saturates and given.signed and not type.signed else ""
        return call(f"convert_{type.name}{suffix}", type, value) if suffix else build.convert(value, type)
    whole = type.with_lanes(INT)
    if given.is_float or given.bits == 64:
        suffix = "_sat" * saturates + rounding * given.is_float
        value = call(f"convert_{whole.name}{suffix}", whole, value)
    return _clamped(small, value, type) if saturates else small.converted(value, given, type)
