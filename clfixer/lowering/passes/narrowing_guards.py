"""The optimiser divides and switches in 8 or 16 bits if it knows that the operands fit. So hide that."""

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Module
from clfixer.lowering.ir.rewriter import Rewriter

DIVISIONS = frozenset({"/", "%", "/=", "%="})


def is_constant(code: Code) -> bool:
    if code.kind == Kind.NAME:
        return code.variable.constant is not None
    is_operation = code.is_cast or code.kind in (Kind.BINARY, Kind.UNARY, Kind.CONDITIONAL)
    return code.kind == Kind.INTEGER or (is_operation and all(map(is_constant, code.children)))


class NarrowingGuards(Rewriter):
    def __init__(self, module: Module, masks_too: bool) -> None:
        """With `masks_too`, no range comes from a mask, a shift or a choice between constants either."""
        super().__init__(module)
        self._masks_too = masks_too

    def visit(self, code: Code) -> Code:
        if code.kind == Kind.CASE:
            return code.but(children=[code.operand, self.visit(code.children[1])])
        if code.kind == Kind.VARIABLE and code.variable.space != "private":
            return code
        code = self.descend(code)
        if code.kind == Kind.SWITCH:
            return code.but(children=[build.binary(code.operand, "^", self.tested_zero()), code.children[1]])
        if code.kind not in (Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL) or code.type.bits < 32:
            return code
        if code.text in DIVISIONS:
            return self._division(code)
        if self._masks_too and not is_constant(code):
            if code.text in ("&", "&=", ">>", ">>=") and is_constant(code.children[1]):
                return code.but(children=[code.operand, self.opaque(code.children[1])])
            if code.kind == Kind.CONDITIONAL:
                return self.opaque(code)
        return code

    def _division(self, code: Code) -> Code:
        dividend, divisor = code.children
        known = build.explicit(divisor)
        is_shift = known.kind == Kind.INTEGER and not known.type.signed and known.value & known.value - 1 == 0
        if is_shift or not divisor.type.bits or is_constant(code):
            return code
        if code.kind == Kind.ASSIGN:
            return self.visit(self.spelled_out(code))
        return code.but(children=[self.opaque(dividend), divisor])
