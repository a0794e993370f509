"""Expresses arithmetic and built-ins on 8- and 16-bit integers in terms of those on `int`."""

from clfixer.core.arithmetic import wrap
from clfixer.frontend.builtins.vector_access import vector_access
from clfixer.lowering.emulation.conversions import conversion_of
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import INT, UINT, Type
from clfixer.lowering.rewriter import Retyper, Steps

_THE_SAME = frozenset({"min", "max", "clamp", "hadd", "rhadd", "bitselect", "any", "all"})
_DOT_PRODUCTS = frozenset({"dot", "dot_acc_sat", "arm_dot", "arm_dot_acc", "arm_dot_acc_sat"})


class SmallArithmetic(Retyper):
    """In its methods, a `value` is already an `int`, and `type` is the small type that it stands for."""

    def replacement(self, type: Type) -> Type | None:
        return type.with_lanes(INT) if type.is_small_integer else None

    def wrapped(self, value: Code, type: Type) -> Code:
        """Any 32-bit integer, cut down to the range of the type."""
        value = build.convert(value, value.type.with_lanes(INT))
        if isinstance(value, ir.Integer):
            return build.number(wrap(value.value, type.bits, type.signed))
        if type.signed:
            return binary(binary(value, "<<", 32 - type.bits), ">>", self.opaque(32 - type.bits))
        return binary(value, "&", self.opaque(type.limits[1]))

    def unsigned(self, value: Code, type: Type) -> Code:
        return binary(value, "&", self.opaque((1 << type.bits) - 1)) if type.signed else value

    def signed(self, value: Code, type: Type) -> Code:
        """A value that is negative if the type's top bit is set."""
        return value if type.signed else binary(value, "<<", 32 - type.bits)

    def converted(self, value: Code, given: Type, type: Type) -> Code:
        if type.is_vector and not given.is_vector:
            return build.convert(self.converted(value, given, type.scalar), self.retype(type))
        if not type.is_small_integer:
            return build.convert(value, type)
        fits = given.is_small_integer and all(type.limits[0] <= end <= type.limits[1] for end in given.limits)
        if isinstance(value, ir.Float):
            value = build.number(int(value.value))
        return value if fits else self.wrapped(value, type)

    def builtin(self, code: ir.BuiltinCall, arguments: list[Code]) -> Code:
        """`code` has the old types, and `arguments` the new values."""
        name, given, result = code.name, code.operand.type, self.retype(code.type)
        if conversion := conversion_of(name):
            return self._conversion(arguments[0], given, code.type, *conversion)
        if name in _THE_SAME or ((access := vector_access(name)) and not access.is_half):
            return call(name, result, *arguments)
        if name in ("abs", "abs_diff"):
            return build.convert(call(name, given.with_lanes(UINT), *arguments), result)
        if name == "select":
            condition = self.signed(arguments[2], code.children[2].type) if given.is_vector else arguments[2]
            return call(name, result, *arguments[:2], condition)
        if name in ("shuffle", "shuffle2"):
            return call(name, result, *arguments[:-1], build.convert(arguments[-1], result.with_lanes(UINT)))
        if name == "upsample":
            high = binary(arguments[0], "<<", self.opaque(given.bits))
            return build.convert(binary(high, "|", arguments[1]), result)
        if name in _DOT_PRODUCTS:
            return self._dot_product(name, result, arguments)
        return self._arithmetic(name, given, arguments)

    def _dot_product(self, name: str, result: Type, arguments: list[Code]) -> Code:
        # Unsigned, so that sums wrap. Only bytes saturate, and their products' sum always fits.
        left, right = (build.convert(each, each.type.with_lanes(UINT)) for each in arguments[:2])
        steps: Steps = []
        total, *terms = build.lanes_of(self.held(binary(left, "*", right), steps))
        for term in terms:
            total = binary(total, "+", term)
        if name.endswith("_sat"):
            total = call("add_sat", result, build.convert(total, result), arguments[2])
        elif name.endswith("_acc"):
            total = binary(total, "+", build.convert(arguments[2], UINT))
        return build.sequence(steps, build.convert(total, result))

    def _arithmetic(self, name: str, type: Type, arguments: list[Code]) -> Code:
        first, *others = arguments
        if name in ("add_sat", "sub_sat"):
            return self._clamped(binary(first, "+" if name == "add_sat" else "-", others[0]), type)
        if name in ("mul_hi", "mad_hi", "mad_sat"):
            # No product or sum of 16-bit values overflows 32 bits of the same sign.
            wide = type.with_lanes(INT if type.signed else UINT)
            left, right, *addend = (build.convert(each, wide) for each in arguments)
            product = binary(left, "*", right)
            if name == "mad_sat":
                return self._clamped(binary(product, "+", addend[0]), type)
            high = binary(product, ">>", self.opaque(type.bits))
            return self.wrapped(binary(high, "+", addend[0]) if addend else high, type)
        bits = self.unsigned(first, type)
        if name == "popcount":
            return call(name, bits.type, bits)
        if name == "clz":
            return binary(call(name, bits.type, bits), "-", 32 - type.bits)
        if name == "ctz":
            return call(name, bits.type, binary(bits, "|", 1 << type.bits))
        if name == "rotate":
            steps: Steps = []
            bits, count = self.held(bits, steps), self.held(binary(others[0], "&", type.bits - 1), steps)
            back = binary(self.opaque(type.bits), "-", count)
            rotated = binary(binary(bits, "<<", count), "|", binary(bits, ">>", back))
            return build.sequence(steps, self.wrapped(rotated, type))
        raise Unsupported(f"`{name}` on 8- or 16-bit integers")

    def _clamped(self, value: Code, type: Type) -> Code:
        low, high = (build.convert(self.opaque(limit), value.type) for limit in type.limits)
        name, bounds = ("clamp", (low, high)) if value.type.signed else ("min", (high,))
        return build.convert(call(name, value.type, value, *bounds), type.with_lanes(INT))

    def _conversion(self, value: Code, given: Type, type: Type, saturates: bool, rounding: str) -> Code:
        if not 0 < type.bits < 32:
            # Every small integer is exact in a float, and only a negative one can need saturating.
            suffix = "_sat" if saturates and given.signed and not type.signed else ""
            return call(f"convert_{type.name}{suffix}", type, value) if suffix else build.convert(value, type)
        whole = type.with_lanes(INT)
        if given.is_float or given.bits == 64:
            suffix = "_sat" * saturates + (f"_{rounding}" if rounding and given.is_float else "")
            value = call(f"convert_{whole.name}{suffix}", whole, value)
        return self._clamped(value, type) if saturates else self.converted(value, given, type)
