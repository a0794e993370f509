"""Keeps 8- and 16-bit integers in `int`, always within the range of their own type.

Masks and shifts are opaque, or else the optimiser would narrow the code again.
"""

from clfixer.lowering.emulation.small_arithmetic import SmallArithmetic
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import UINT, Type, vector
from clfixer.lowering.rewriter import Steps

_STAY_IN_RANGE = frozenset({"&", "|", "^", "%", "+x"})


class SmallIntegers(SmallArithmetic):
    needs_any = removes = (features.SMALL_INTEGER,)
    needs_absent = features.LAYOUT_DEPENDENT
    introduces = (features.COMMA_STATEMENT, features.BARE_DIVISION)

    def visit(self, code: Code) -> Code:
        type = code.type
        if isinstance(code, ir.BuiltinCall) and code.name == "printf":
            return self._printf(code)
        if type.is_small_integer and isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        new = self.descend(code)
        if not code.children or not any(each.type.is_small_integer for each in (code, *code.children)):
            return new
        if isinstance(code, ir.Conversion):
            return self.converted(new.operand, code.operand.type, type)
        if isinstance(code, ir.Reinterpret):
            return self._from_bits(self._bits(new.operand, code.operand.type), type)
        if isinstance(code, ir.BuiltinCall):
            return self.builtin(code, [build.explicit(each) for each in new.children])
        if isinstance(code, ir.Conditional) and code.operand.type.is_vector:
            return build.choose(self.signed(new.operand, code.operand.type), *new.children[1:])
        if isinstance(code, (ir.Binary, ir.Unary)) and type.is_small_integer:
            return self._operation(code, new)
        return new

    def _operation(self, code: ir.Operation, new: Code) -> Code:
        """Only vectors get here, since C promotes small scalars to `int` first."""
        operator, type = code.operator, code.type
        if operator in ir.TESTS or operator in _STAY_IN_RANGE:
            return new
        if operator in ("<<", ">>"):
            left, count = new.children
            new = binary(left, operator, binary(build.convert(count, new.type), "&", type.bits - 1))
        elif operator == "*":
            left, right = (build.convert(each, type.with_lanes(UINT)) for each in new.children)
            new = binary(left, "*", right)
        return new if operator == ">>" else self.wrapped(new, type)

    def _bits(self, value: Code, type: Type) -> Code:
        """The value's bits as words, with the first lane lowest."""
        if not type.is_small_integer:
            if type.size < 4:
                value = build.join(self._pair_of(type), [value, build.convert(build.number(0), type)])
            return build.reinterpret(value, vector(UINT, value.type.size // 4))
        steps: Steps = []
        value = build.convert(self.unsigned(value, type), type.with_lanes(UINT))
        value = self.held(value, steps) if type.is_vector else value
        in_word, slots = 32 // type.bits, type.size // type.scalar.size
        words = build.swizzle(value, range(0, slots, in_word))
        for position in range(1, min(in_word, type.count)):
            lanes = [min(lane, type.count - 1) for lane in range(position, slots, in_word)]
            moved = binary(build.swizzle(value, lanes), "<<", self.opaque(position * type.bits))
            words = binary(words, "|", moved)
        return build.sequence(steps, words)

    def _from_bits(self, words: Code, type: Type) -> Code:
        if not type.is_small_integer:
            if type.size < 4:
                return build.swizzle(build.reinterpret(words, self._pair_of(type)), [0])
            return build.reinterpret(words, type)
        if not type.is_vector:
            return self.wrapped(words, type)
        starts = [divmod(lane * type.bits, 32) for lane in range(type.count)]
        shifts = build.join(type.with_lanes(UINT), [build.number(shift, UINT) for _, shift in starts])
        return self.wrapped(binary(build.swizzle(words, [word for word, _ in starts]), ">>", shifts), type)

    def _pair_of(self, half: Type) -> Type:
        """Two halves fill a word. The optimiser takes one out of it as a 16-bit integer."""
        if not (self.target.fp16 and self.target.int16):
            raise Unsupported("the bits of a `half` without 16-bit integers")
        return vector(half, 2)

    def _printf(self, code: Code) -> Code:
        if any(each.type.is_small_integer and each.type.is_vector for each in code.children):
            raise Unsupported("`printf` of a vector of 8- or 16-bit integers")
        return code.mapped(lambda each: each if each.type.is_pointer else self.visit(each))
