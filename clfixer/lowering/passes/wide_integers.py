"""Keeps 64-bit integers as pairs of words, the low one first, which is how memory and the host hold them."""

from collections.abc import Callable, Sequence

from clfixer.analysis.values.low_bits import KEEP_LOW_BITS
from clfixer.frontend.tree import COMPARISONS
from clfixer.lowering.emulation import pairs
from clfixer.lowering.emulation.conversions import conversion_of
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import INT, PAIR, UINT, Type, vector
from clfixer.lowering.rewriter import Retyper, Steps

_BITWISE = frozenset({"&", "|", "^", "~x", "+x"})


class WideIntegers(Retyper):
    needs_any = removes = (features.WIDE_INTEGER,)
    # It knows conversions to and from 32 bits only.
    needs_absent = (features.SMALL_INTEGER, *features.LAYOUT_DEPENDENT)
    introduces = (features.COMMA_STATEMENT,)

    def replacement(self, type: Type) -> Type | None:
        if type.is_wide_integer and type.count == 16:
            raise Unsupported("a vector of sixteen 64-bit integers")
        return vector(UINT, type.size // 4) if type.is_wide_integer else None

    def visit(self, code: Code) -> Code:
        type, children = code.type, code.children
        is_wide_result = type.is_wide_integer
        if not is_wide_result and 64 not in [each.type.bits for each in children]:
            return self.descend(code)
        if isinstance(code, ir.Integer):
            return pairs.constant(code.value)
        if isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        if isinstance(code, ir.Switch) and code.operand.type.is_wide_integer:
            return self._switch(code)
        conversion = conversion_of(code.name) if isinstance(code, ir.BuiltinCall) else None
        is_cut = isinstance(code, ir.Conversion) or (conversion and not conversion.saturates)
        if is_cut and type.bits == 32 and not (type.is_vector or type.is_pointer_sized):
            return build.convert(self._low(code.operand), type)
        if code.is_lane and is_wide_result:
            if not isinstance(index := children[1], ir.Integer):
                raise Unsupported("a variable subscript on a vector of 64-bit integers")
            return self.visit(build.swizzle(children[0], [index.value]))
        if isinstance(code, ir.Subscript) or (isinstance(code, ir.Binary) and type.is_pointer):
            # Addresses have 32 bits.
            parts = [
                build.convert(self._low(each), INT) if each.type.is_wide_integer else self.visit(each)
                for each in children
            ]
            return code.but(type=self.retype(type), children=parts)
        if isinstance(code, ir.Binary) and code.operator in ("<<", ">>") and not is_wide_result:
            return binary(
                self.visit(children[0]), code.operator, self.visit(build.convert(children[1], type))
            )
        return self._rebuilt(code, self.descend(code))

    def _rebuilt(self, code: Code, new: Code) -> Code:
        type, given = code.type, [each.type for each in code.children]
        if isinstance(code, ir.Conversion):
            if type.is_vector and not given[0].is_vector:
                return build.swizzle(new.operand, [0, 1] * (type.size // 8))
            return pairs.converted(new.operand, given[0], type)
        if isinstance(code, ir.Reinterpret):
            return build.reinterpret(new.operand, new.type)
        if isinstance(code, ir.Swizzle):
            lanes = (*code.lanes, code.lanes[-1]) if len(code.lanes) == 3 else code.lanes
            halves = tuple(2 * lane + half for lane in lanes for half in (0, 1))
            return ir.Swizzle(new.type, new.operand, halves).but(line=code.line)
        if isinstance(code, ir.VectorLiteral):
            steps: Steps = []
            if all(each.count != 3 for each in (type, *given)):
                return new
            parts = [
                lane
                for part, old in zip(new.children, given, strict=True)
                for lane in self._lanes(part, old, steps)
            ]
            return build.sequence(steps, self._joined(type, parts))
        if isinstance(code, ir.Assign) and isinstance(code.operand, ir.Swizzle) and type.count == 3:
            raise Unsupported("a store to three lanes of a vector of 64-bit integers")
        if isinstance(code, ir.BuiltinCall):
            return self._builtin(code, new)
        if isinstance(code, ir.Conditional) and given[0].is_vector:
            return self._lanewise(
                type,
                new.children,
                given,
                lambda *lanes: build.choose(pairs.is_negative(lanes[0]), *lanes[1:]),
            )
        if isinstance(code, (ir.Binary, ir.Unary)) and code.operator not in _BITWISE and not type.is_pointer:
            return self._operation(code, new)
        return new

    def _operation(self, code: ir.Operation, new: Code) -> Code:
        given = [each.type for each in code.children]
        is_test = code.operator in COMPARISONS or code.operator in ("&&", "||", "!x")

        def lane(*operands: Code) -> Code:
            result = pairs.operation(code.operator, given[0].signed, *operands)
            is_mask = is_test and code.type.is_vector
            return build.convert(build.convert(build.unary("-x", result), UINT), PAIR) if is_mask else result

        return self._lanewise(code.type, new.children, given, lane)

    def _builtin(self, code: ir.BuiltinCall, new: Code) -> Code:
        given = [each.type for each in code.children]
        if code.name in ("any", "all"):
            highs = build.swizzle(new.operand, range(1, 2 * given[0].count, 2))
            return call(code.name, INT, build.reinterpret(highs, highs.type.with_lanes(INT)))
        # clvk prints an argument by its size and format, not its type.
        if code.name == "bitselect" or (code.name == "printf" and self.target.compiler == "clspv"):
            return new
        return self._lanewise(code.type, new.children, given, lambda *lanes: pairs.builtin(code, *lanes))

    def _lanewise(
        self, type: Type, operands: Sequence[Code], given: list[Type], compute: Callable[..., Code]
    ) -> Code:
        if not type.is_vector:
            return compute(*map(build.explicit, operands))
        steps: Steps = []
        rows = [self._lanes(operand, old, steps) for operand, old in zip(operands, given, strict=True)]
        lanes = [compute(*(row[lane % len(row)] for row in rows)) for lane in range(type.count)]
        return build.sequence(steps, self._joined(type, lanes))

    def _lanes(self, value: Code, old: Type, steps: Steps) -> list[Code]:
        value = self.held(value, steps)
        if not old.is_wide_integer:
            return build.lanes_of(value)
        return [build.swizzle(value, [2 * lane, 2 * lane + 1]) for lane in range(old.count)]

    def _joined(self, type: Type, lanes: list[Code]) -> Code:
        return build.join(
            self.retype(type), lanes + [pairs.constant(0)] * (type.is_wide_integer and type.count == 3)
        )

    def _low(self, code: Code) -> Code:
        """The low word of a value. The high one is not computed where the low one does not depend on it."""
        if isinstance(code, ir.Integer) or 0 < code.type.bits <= 32:
            return build.convert(code if isinstance(code, ir.Integer) else self.visit(code), UINT)
        if isinstance(code, ir.Conversion) and code.operand.type.bits:
            return self._low(code.operand)
        if isinstance(code, ir.Unary) and code.operator in KEEP_LOW_BITS:
            return build.unary(code.operator, self._low(code.operand))
        if isinstance(code, ir.Binary) and code.operator in KEEP_LOW_BITS:
            return binary(self._low(code.operand), code.operator, self._low(code.children[1]))
        return build.swizzle(self.visit(code), [0])

    def _switch(self, code: Code) -> Code:
        """Replace a switch on 64 bits with one on the number of the case that matches."""
        steps: Steps = []
        value, labels = self.held(self.visit(code.operand), steps), list[int]()

        def numbered(statement: Code) -> Code:
            if isinstance(statement, ir.Switch):
                return statement
            children = list(map(numbered, statement.children))
            if isinstance(statement, ir.Case) and isinstance(statement.operand, ir.Integer):
                labels.append(statement.operand.value)
                children[0] = build.number(len(labels))
            return statement.but(children=children)

        body, selector = self.visit(numbered(code.children[1])), build.number(0)
        for number, label in enumerate(labels, 1):
            selector = build.choose(
                pairs.operation("==", False, value, pairs.constant(label)), build.number(number), selector
            )
        return code.but(children=[build.sequence(steps, selector), body])
