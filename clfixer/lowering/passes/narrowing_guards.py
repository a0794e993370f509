"""Hides the operands of divisions and switches: the optimiser does them in 8 or 16 bits if they fit."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import can_narrow_division, is_constant
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.rewriter import Pass


class NarrowingGuards(Pass):
    needs_any = removes = (features.BARE_DIVISION, features.BARE_SWITCH)
    # It guards the 32-bit operations that these turn into.
    needs_absent = (features.SMALL_INTEGER, features.WIDE_INTEGER)
    introduces = (features.COMMA_STATEMENT,)
    forced_by = "opaque_masks"

    def visit(self, code: Code) -> Code:
        if not code.children:
            return code
        if isinstance(code, ir.Case):
            return code.but(children=[code.operand, self.visit(code.children[1])])
        if isinstance(code, ir.Definition) and code.variable.space != "private":
            return code
        code = self.descend(code)
        if isinstance(code, ir.Switch):
            return code.but(children=[build.binary(code.operand, "^", self.fresh_zero()), code.children[1]])
        if isinstance(code, ir.Operation) and can_narrow_division(code):
            if isinstance(code, ir.Assign):
                return self.visit(self.spelled_out(code))
            return code.but(children=[self.opaque(code.operand), code.children[1]])
        return self._without_range(code) if self.plan.opaque_masks and code.type.bits >= 32 else code

    def _without_range(self, code: Code) -> Code:
        """Hide the range that a mask, a shift or a choice between constants gives a value."""
        is_mask = isinstance(code, ir.Operation) and code.operator in ("&", "&=", ">>", ">>=")
        if is_mask and is_constant(code.children[1]) and not is_constant(code):
            return code.but(children=[code.operand, self.opaque(code.children[1])])
        return self.opaque(code) if isinstance(code, ir.Conditional) and not is_constant(code) else code
