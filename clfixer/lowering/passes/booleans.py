"""Keeps each `bool` in an `int`, since in memory it would be an 8-bit integer."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import BOOL, INT, Type
from clfixer.lowering.rewriter import Retyper


class Booleans(Retyper):
    needs_any = removes = (features.BOOLEAN,)
    needs_absent = features.LAYOUT_DEPENDENT
    introduces = (features.COMMA_STATEMENT, features.BARE_DIVISION)

    def replacement(self, type: Type) -> Type | None:
        return INT if type == BOOL else None

    def visit(self, code: Code) -> Code:
        if code.type is BOOL and isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        if code.type is not BOOL or not isinstance(code, ir.Conversion):
            return self.descend(code)
        value = self.visit(code.operand)
        if isinstance(value, ir.Integer):
            return build.number(bool(value.value))
        return build.binary(value, "!=", build.zero_of(value.type))
