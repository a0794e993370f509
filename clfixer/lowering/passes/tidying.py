"""Splits the steps that other passes chained with commas into statements, so that a person can read them."""

from collections.abc import Iterator

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import EMPTY, Code
from clfixer.lowering.ir.types import VOID
from clfixer.lowering.rewriter import Pass


class Tidying(Pass):
    removes = (features.COMMA_STATEMENT,)

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.Sequential):
            return code.but(children=[each for child in code.children for each in self._statements(child)])
        children = list(code.children)
        for slot in code.statement_slots:
            if slot < len(children):
                parts = list(self._statements(children[slot])) or [EMPTY]
                if isinstance(code, ir.For) and slot < 3:
                    children[slot] = build.sequence(parts[:-1], parts[-1])
                else:
                    children[slot] = parts[0] if len(parts) == 1 else ir.Block(*parts)
        return code.but(children=children)

    def _statements(self, code: Code) -> Iterator[Code]:
        if isinstance(code, (ir.Statement, ir.Definition)):
            yield self.visit(code)
            return
        pending, line = [code], code.line
        while pending:
            part = pending.pop()
            if isinstance(part, ir.Comma):
                pending += part.children[::-1]
            elif not part.is_pure or (part.type != VOID and part is code):
                yield part.but(line=line)
