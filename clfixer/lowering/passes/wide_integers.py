"""64-bit integers as pairs of words, the low one first, which is also how memory and the host hold them."""

from collections.abc import Callable, Sequence

from clfixer.frontend.tree import COMPARISONS, Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Module, Unsupported
from clfixer.lowering.ir.rewriter import Retyper, Steps
from clfixer.lowering.ir.types import INT, PAIR, UINT, Type, vector
from clfixer.lowering.passes import pairs

_BITWISE = frozenset({"&", "|", "^", "~x", "+x", ",", "*x"})


def is_wide(type: Type) -> bool:
    return type.bits == 64


class WideIntegers(Retyper):
    def __init__(self, module: Module, is_for_clvk: bool) -> None:
        super().__init__(module)
        self._is_for_clvk = is_for_clvk

    def replacement(self, type: Type) -> Type | None:
        if is_wide(type) and type.count == 16:
            raise Unsupported("a vector of sixteen 64-bit integers")
        return vector(UINT, type.size // 4) if is_wide(type) else None

    def visit(self, code: Code) -> Code:
        kind, type, children = code.kind, code.type, code.children
        is_wide_result = is_wide(type)
        if not is_wide_result and 64 not in [each.type.bits for each in children]:
            return self.descend(code)
        if kind == Kind.INTEGER:
            return pairs.constant(code.value)
        if code.is_write and code.text != "=":
            return self.visit(self.spelled_out(code))
        if kind == Kind.SWITCH and is_wide(code.operand.type):
            return self._switch(code)
        is_cut = code.is_cast or (code.text.startswith("convert_") and "sat" not in code.text)
        if is_cut and type.bits == 32 and not (type.is_vector or type.is_pointer_sized):
            return build.convert(self._low(code.operand), type)
        if code.is_lane and is_wide_result:
            if children[1].kind != Kind.INTEGER:
                raise Unsupported("a variable subscript on a vector of 64-bit integers")
            return self.visit(build.swizzle(children[0], [children[1].value]))
        if kind == Kind.SUBSCRIPT or (kind == Kind.BINARY and type.is_pointer and code.text != ","):
            # Addresses have 32 bits.
            parts = [
                build.convert(self._low(each), INT) if is_wide(each.type) else self.visit(each)
                for each in children
            ]
            return code.but(type=self.retype(type), children=parts)
        if kind == Kind.BINARY and code.text in ("<<", ">>") and not is_wide_result:
            return binary(self.visit(children[0]), code.text, self.visit(build.convert(children[1], type)))
        return self._rebuilt(code, self.descend(code))

    def _rebuilt(self, code: Code, new: Code) -> Code:
        kind, type, given = code.kind, code.type, [each.type for each in code.children]
        if code.is_cast:
            if type.is_vector and not given[0].is_vector:
                return build.swizzle(new.operand, [0, 1] * (type.size // 8))
            return pairs.converted(new.operand, given[0], type)
        if kind == Kind.REINTERPRET:
            return build.reinterpret(new.operand, new.type)
        if kind == Kind.SWIZZLE:
            lanes = (*code.lanes, code.lanes[-1]) if len(code.lanes) == 3 else code.lanes
            return new.but(lanes=tuple(2 * lane + half for lane in lanes for half in (0, 1)))
        if kind == Kind.COMPOUND_LITERAL and type.is_vector:
            steps: Steps = []
            if all(each.count != 3 for each in (type, *given)):
                return new
            parts = [
                lane
                for part, old in zip(new.children, given, strict=True)
                for lane in self._lanes(part, old, steps)
            ]
            return build.sequence(steps, self._joined(type, parts))
        if kind == Kind.ASSIGN and code.operand.kind == Kind.SWIZZLE and type.count == 3:
            raise Unsupported("a store to three lanes of a vector of 64-bit integers")
        if kind == Kind.CALL and not code.function:
            return self._builtin(code, new)
        if kind == Kind.CONDITIONAL and given[0].is_vector:
            return self._lanewise(
                type,
                new.children,
                given,
                lambda *lanes: build.choose(pairs.is_negative(lanes[0]), *lanes[1:]),
            )
        if kind in (Kind.BINARY, Kind.UNARY) and code.text not in _BITWISE and not type.is_pointer:
            return self._operation(code, new)
        return new

    def _operation(self, code: Code, new: Code) -> Code:
        given = [each.type for each in code.children]
        is_test = code.text in COMPARISONS or code.text in ("&&", "||", "!x")

        def lane(*operands: Code) -> Code:
            result = pairs.operation(code.text, given[0].signed, *operands)
            is_mask = is_test and code.type.is_vector
            return build.convert(build.convert(build.unary("-x", result), UINT), PAIR) if is_mask else result

        return self._lanewise(code.type, new.children, given, lane)

    def _builtin(self, code: Code, new: Code) -> Code:
        given = [each.type for each in code.children]
        if code.text in ("any", "all"):
            highs = build.swizzle(new.operand, range(1, 2 * given[0].count, 2))
            return call(code.text, INT, build.reinterpret(highs, highs.type.with_lanes(INT)))
        # clvk prints an argument by its size and format, not its type.
        if code.text == "bitselect" or (code.text == "printf" and self._is_for_clvk):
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
        if not is_wide(old):
            return build.lanes_of(value)
        return [build.swizzle(value, [2 * lane, 2 * lane + 1]) for lane in range(old.count)]

    def _joined(self, type: Type, lanes: list[Code]) -> Code:
        return build.join(
            self.retype(type), lanes + [pairs.constant(0)] * (is_wide(type) and type.count == 3)
        )

    def _low(self, code: Code) -> Code:
        """The low word alone, without computing the high one where it has no say."""
        if code.kind == Kind.INTEGER or 0 < code.type.bits <= 32:
            return build.convert(code if code.kind == Kind.INTEGER else self.visit(code), UINT)
        if code.is_cast and code.operand.type.bits:
            return self._low(code.operand)
        if code.kind == Kind.UNARY and code.text in ("-x", "~x"):
            return build.unary(code.text, self._low(code.operand))
        if code.kind == Kind.BINARY and code.text in ("+", "-", "*", "&", "|", "^"):
            return binary(self._low(code.operand), code.text, self._low(code.children[1]))
        return build.swizzle(self.visit(code), [0])

    def _switch(self, code: Code) -> Code:
        """On the number of the case that matches."""
        steps: Steps = []
        value, labels = self.held(self.visit(code.operand), steps), list[int]()

        def numbered(statement: Code) -> Code:
            if statement.kind == Kind.SWITCH:
                return statement
            children = list(map(numbered, statement.children))
            if statement.kind == Kind.CASE:
                labels.append(statement.operand.value)
                children[0] = build.number(len(labels))
            return statement.but(children=children)

        body, selector = self.visit(numbered(code.children[1])), build.number(0)
        for number, label in enumerate(labels, 1):
            selector = build.choose(
                pairs.operation("==", False, value, pairs.constant(label)), build.number(number), selector
            )
        return code.but(children=[build.sequence(steps, selector), body])
