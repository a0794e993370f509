"""What OpenCL C's operators and built-ins give for one lane, in exact arithmetic. None: undefined."""

import math
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

SIZES = {"char": 8, "short": 16, "int": 32, "long": 64}
INTEGERS = [sign + name for name in SIZES for sign in ("", "u")]
_ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


class Integer(NamedTuple):
    name: str
    bits: int
    low: int
    high: int

    def wrap(self, value):
        return (value - self.low) % (1 << self.bits) + self.low

    def saturate(self, value):
        return min(max(value, self.low), self.high)

    def checked(self, value):
        """Signed arithmetic must not overflow."""
        return value if not self.low or self.low <= value <= self.high else None


def integer(name):
    bits = SIZES[name.removeprefix("u")]
    low = 0 if name[0] == "u" else -(1 << bits - 1)
    return Integer(name, bits, low, low + (1 << bits) - 1)


class Case(NamedTuple):
    text: str
    """Of `a`, `b` and `c`, which have the type `T`, and the `float` `f`. `U` is the unsigned `T`."""
    result: str
    """The type of a lane. The model's value is wrapped into it."""
    model: Callable
    """Of a, b, c and f."""


def _quotient(a, b):
    return math.trunc(Fraction(a, b))


def operators(type, lanes):
    bits, true = type.bits, -1 if lanes else 1
    # A small scalar is promoted to `int`, and a vector is not.
    wide = integer("int") if bits < 32 and not lanes else type
    top = 1 << bits - 1

    def divisor(b):
        return 3 if b in (0, type.wrap(-1)) else b

    safe = "((b == (T)(0)) | (b == (T)(-1)) ? (T)(3) : b)"
    models = {
        "a + b": lambda a, b, c: wide.checked(a + b),
        "a - b": lambda a, b, c: wide.checked(a - b),
        "a * b": lambda a, b, c: wide.checked(a * b),
        "-a": lambda a, b, c: wide.checked(-a),
        "~a ^ b & c | a": lambda a, b, c: ~a ^ b & c | a,
        "a << b": lambda a, b, c: a << b % wide.bits,
        "a >> b": lambda a, b, c: a >> b % wide.bits,
        f"a / {safe}": lambda a, b, c: _quotient(a, divisor(b)),
        f"a % {safe}": lambda a, b, c: a - _quotient(a, divisor(b)) * divisor(b),
        "a < b": lambda a, b, c: true * (a < b),
        "a >= b": lambda a, b, c: true * (a >= b),
        "a != b": lambda a, b, c: true * (a != b),
        "!a": lambda a, b, c: true * (not a),
        "a && b": lambda a, b, c: true * bool(a and b),
        "a || b": lambda a, b, c: true * bool(a or b),
        "c ? a : b": lambda a, b, c: a if (c & top if lanes else c) else b,
    }
    return _cases(type, models)


def functions(type, lanes):
    bits, top = type.bits, 1 << type.bits - 1
    mask = 2 * top - 1
    models = {
        "abs(a)": lambda a, b, c: abs(a),
        "abs_diff(a, b)": lambda a, b, c: abs(a - b),
        "add_sat(a, b)": lambda a, b, c: type.saturate(a + b),
        "sub_sat(a, b)": lambda a, b, c: type.saturate(a - b),
        "hadd(a, b)": lambda a, b, c: a + b >> 1,
        "rhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
        "min(a, b)": lambda a, b, c: min(a, b),
        "max(a, b)": lambda a, b, c: max(a, b),
        "clamp(a, min(b, c), max(b, c))": lambda a, b, c: sorted((a, b, c))[1],
        "clz(a)": lambda a, b, c: bits - (a & mask).bit_length(),
        "popcount(a)": lambda a, b, c: (a & mask).bit_count(),
        "mul_hi(a, b)": lambda a, b, c: a * b >> bits,
        "mad_hi(a, b, c)": lambda a, b, c: type.checked((a * b >> bits) + c),
        "mad_sat(a, b, c)": lambda a, b, c: type.saturate(a * b + c),
        "rotate(a, b)": lambda a, b, c: (a & mask) * (mask + 2) << b % bits >> bits,
        "bitselect(a, b, c)": lambda a, b, c: a & ~c | b & c,
        "select(a, b, c)": lambda a, b, c: b if (c & top if lanes else c) else a,
    }
    if bits == 32:
        models["mul24(a >> 8, b >> 24)"] = lambda a, b, c: (a >> 8) * (b >> 24)
        models["mad24(a >> 9, b >> 24, c >> 2)"] = lambda a, b, c: (a >> 9) * (b >> 24) + (c >> 2)
    cases = _cases(type, models)
    if bits < 64:
        wider = INTEGERS[INTEGERS.index(type.name) + 2]
        cases.append(Case("upsample(a, as_U(b))", wider, lambda a, b, c, f: a << bits | b & mask))
    return cases


def since_version_2(type, lanes):
    return _cases(type, {"ctz(a)": lambda a, b, c: (~a & a - 1 & (1 << type.bits) - 1).bit_count()})


def _cases(type, models):
    return [Case(text, type.name, lambda a, b, c, f, m=model: m(a, b, c)) for text, model in models.items()]


def with_constants(type, lanes):
    """The optimiser folds these, or rewrites them into others."""
    cases = []
    for case in (*operators(type, lanes), *functions(type, lanes)):
        for value in (0, 1, 8, type.high, type.low or type.high // 2 + 1, type.wrap(-1)):
            if ", b" in case.text or case.text.endswith((" b", ": b)")):
                text = f"({{ const T b = (T)(({type.name}){value % 2**type.bits:#x}); {case.text}; }})"
                cases.append(Case(text, case.result, lambda a, b, c, f, m=case.model, v=value: m(a, v, c, f)))
    return list({case.text: case for case in cases}.values())


def float_bits(value):
    return int.from_bytes(struct.pack("<f", value), "little")


def _to_float(value, rounding):
    unit = 1 << max(abs(value).bit_length() - 24, 0)
    return float_bits(rounding(Fraction(value, unit)) * unit)


def _from_float(value, type, rounding, saturates):
    if not math.isfinite(value):
        return None if not saturates else 0 if math.isnan(value) else type.high if value > 0 else type.low
    whole = rounding(value)
    return type.saturate(whole) if saturates or type.saturate(whole) == whole else None


def conversions(type, lanes):
    cases = []
    for other in map(integer, INTEGERS):
        name = f"convert_{other.name}{lanes}"
        cases.append(Case(f"{name}(a)", other.name, lambda a, b, c, f: a))
        cases.append(Case(f"{name}_sat(a)", other.name, lambda a, b, c, f, to=other: to.saturate(a)))
    for mode in ("", *_ROUNDINGS):
        to_float, to_whole = _ROUNDINGS[mode or "_rte"], _ROUNDINGS[mode or "_rtz"]
        text = f"as_uint{lanes}(convert_float{lanes}{mode}(a))"
        cases.append(Case(text, "uint", lambda a, b, c, f, r=to_float: _to_float(a, r)))
        for sat in ("", "_sat"):
            text = f"convert_{type.name}{lanes}{sat}{mode}(f)"
            cases.append(
                Case(text, type.name, lambda a, b, c, f, r=to_whole, s=sat: _from_float(f, type, r, s))
            )
    return cases


FAMILIES = {
    each.__name__: each for each in (operators, functions, conversions, with_constants, since_version_2)
}
