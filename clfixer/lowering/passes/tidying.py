"""The last pass. Steps that passes chained with commas become statements, and the opaque zero is declared."""

from collections.abc import Iterator

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import EMPTY, STATEMENT_SLOTS, STATEMENTS, Code, Function
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.ir.types import INT, VOID


class Tidying(Rewriter):
    def enter(self, function: Function) -> None:
        if function.zero:
            # Exactly 0 everywhere. clspv cannot see that, and the driver after it folds it away.
            value = build.call("mul_hi", INT, build.number(0), build.number(0))
            self.declarations.append(build.declare(function.zero, value))

    def visit(self, code: Code) -> Code:
        kind = code.kind
        if kind in (Kind.BLOCK, Kind.DECLARATION):
            return code.but(children=[each for child in code.children for each in self._statements(child)])
        if kind not in STATEMENT_SLOTS:
            return code
        children = list(code.children)
        for slot in STATEMENT_SLOTS[kind]:
            if slot < len(children):
                parts = list(self._statements(children[slot])) or [EMPTY]
                if kind == Kind.FOR and slot < 3:
                    children[slot] = build.sequence(parts[:-1], parts[-1])
                else:
                    children[slot] = parts[0] if len(parts) == 1 else build.block(parts)
        return code.but(children=children)

    def _statements(self, code: Code) -> Iterator[Code]:
        if code.kind in STATEMENTS or code.kind == Kind.VARIABLE:
            yield self.visit(code)
            return
        pending, line = [code], code.line
        while pending:
            part = pending.pop()
            if part.kind == Kind.BINARY and part.text == ",":
                pending += part.children[::-1]
            elif not part.is_pure or (part.type != VOID and part is code):
                yield part.but(line=line)
