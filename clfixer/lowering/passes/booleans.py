"""A `bool` lives in an `int`. In memory it would be a byte."""

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.rewriter import Retyper
from clfixer.lowering.ir.types import BOOL, INT, Type


class Booleans(Retyper):
    def replacement(self, type: Type) -> Type | None:
        return INT if type == BOOL else None

    def visit(self, code: Code) -> Code:
        if code.type is not BOOL:
            return self.descend(code)
        if code.is_write and code.text != "=":
            return self.visit(self.spelled_out(code))
        if not code.is_cast:
            return self.descend(code)
        value = self.visit(code.operand)
        if value.kind == Kind.INTEGER:
            return build.number(bool(value.value))
        return build.binary(value, "!=", build.zero_of(value.type))
