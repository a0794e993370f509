"""8- and 16-bit integers live in `int`, always within their own type's range.

Masks and shifts are opaque, or else the optimiser would narrow the code again.
"""

from clfixer.frontend.tree import COMPARISONS, Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.rewriter import Retyper, Steps
from clfixer.lowering.ir.types import INT, UINT, Type, vector
from clfixer.lowering.passes import small_builtins

_STAY_IN_RANGE = frozenset({"&", "|", "^", "%", ",", "+x"})
_TESTS = COMPARISONS | {"&&", "||", "!x"}


def is_small(type: Type) -> bool:
    return 0 < type.bits < 32


class SmallIntegers(Retyper):
    def replacement(self, type: Type) -> Type | None:
        return type.with_lanes(INT) if is_small(type) else None

    def visit(self, code: Code) -> Code:
        kind, type = code.kind, code.type
        if kind == Kind.CALL and code.text == "printf":
            return self._printf(code)
        is_small_result = is_small(type)
        if is_small_result and code.is_write and code.text != "=":
            return self.visit(self.spelled_out(code))
        new = self.descend(code)
        if not code.children or not (is_small_result or any(is_small(each.type) for each in code.children)):
            return new
        if code.is_cast:
            return self.converted(new.operand, code.operand.type, type)
        if kind == Kind.REINTERPRET:
            return self._from_bits(self._bits(new.operand, code.operand.type), type)
        if kind == Kind.CALL and not code.function:
            return small_builtins.lower(self, code, [build.explicit(each) for each in new.children])
        if kind == Kind.CONDITIONAL and code.operand.type.is_vector:
            return build.choose(self.signed(new.operand, code.operand.type), *new.children[1:])
        if kind in (Kind.BINARY, Kind.UNARY) and is_small_result and code.text not in ("*x", ","):
            return self._operation(code, new)
        return new

    def wrapped(self, value: Code, type: Type) -> Code:
        """A 32-bit integer, cut down to the small type."""
        value = build.convert(value, value.type.with_lanes(INT))
        if value.kind == Kind.INTEGER:
            return build.number(build.number(value.value, type.scalar).value)
        if type.signed:
            return binary(binary(value, "<<", 32 - type.bits), ">>", self.opaque(32 - type.bits))
        return binary(value, "&", self.opaque(type.limits[1]))

    def unsigned(self, value: Code, type: Type) -> Code:
        return binary(value, "&", self.opaque((1 << type.bits) - 1)) if type.signed else value

    def signed(self, value: Code, type: Type) -> Code:
        """With the small type's top bit as the sign."""
        return value if type.signed else binary(value, "<<", 32 - type.bits)

    def converted(self, value: Code, given: Type, type: Type) -> Code:
        if type.is_vector and not given.is_vector:
            return build.convert(self.converted(value, given, type.scalar), self.retype(type))
        if not is_small(type):
            return build.convert(value, type)
        fits = is_small(given) and type.limits[0] <= given.limits[0] and given.limits[1] <= type.limits[1]
        if value.kind == Kind.LITERAL:
            value = build.number(int(value.number))
        return value if fits else self.wrapped(value, type)

    def _operation(self, code: Code, new: Code) -> Code:
        """On vectors, since scalars are promoted first."""
        operator, type = code.text, code.type
        if operator in _TESTS or operator in _STAY_IN_RANGE:
            return new
        if operator in ("<<", ">>"):
            left, count = new.children
            new = binary(left, operator, binary(build.convert(count, new.type), "&", type.bits - 1))
        elif operator == "*":
            left, right = (build.convert(each, type.with_lanes(UINT)) for each in new.children)
            new = binary(left, "*", right)
        return new if operator == ">>" else self.wrapped(new, type)

    def _bits(self, value: Code, type: Type) -> Code:
        """As words, the first lane lowest."""
        if not is_small(type):
            if type.size < 4:
                raise Unsupported("the bits of a `half` without 16-bit integers")
            return build.reinterpret(value, vector(UINT, type.size // 4))
        steps: Steps = []
        value = build.convert(self.unsigned(value, type), type.with_lanes(UINT))
        value = self.held(value, steps) if type.is_vector else value
        in_word, slots = 32 // type.bits, type.size // type.scalar.size
        words = build.swizzle(value, range(0, slots, in_word))
        for position in range(1, min(in_word, type.count)):
            lanes = [min(lane, type.count - 1) for lane in range(position, slots, in_word)]
            words = binary(
                words, "|", binary(build.swizzle(value, lanes), "<<", self.opaque(position * type.bits))
            )
        return build.sequence(steps, words)

    def _from_bits(self, words: Code, type: Type) -> Code:
        if not is_small(type):
            if type.size < 4:
                raise Unsupported("a `half` from bits without 16-bit integers")
            return build.reinterpret(words, type)
        if not type.is_vector:
            return self.wrapped(words, type)
        starts = [divmod(lane * type.bits, 32) for lane in range(type.count)]
        shifts = build.join(type.with_lanes(UINT), [build.number(shift, UINT) for _, shift in starts])
        return self.wrapped(binary(build.swizzle(words, [word for word, _ in starts]), ">>", shifts), type)

    def _printf(self, code: Code) -> Code:
        if any(is_small(each.type) and each.type.is_vector for each in code.children):
            raise Unsupported("`printf` of a vector of 8- or 16-bit integers")
        return code.but(
            children=[each if each.type.is_pointer else self.visit(each) for each in code.children]
        )
