"""A `return` from a nest of loops leaves them one by one: clspv cannot structure a jump out of several."""

from clfixer.frontend.tree import LOOPS, Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import STATEMENTS, Code
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.ir.types import INT, VOID

_BREAK = Code(Kind.BREAK)


def _return_depth(code: Code) -> int:
    """The most loops that a `return` in this statement leaves; negative if there is none."""
    if code.kind == Kind.RETURN:
        return 0
    depth = max((_return_depth(child) for child in code.children if child.kind in STATEMENTS), default=-1)
    return depth + (depth >= 0 and code.kind in LOOPS)


class LoopExits(Rewriter):
    def visit(self, code: Code) -> Code:
        if code.kind not in LOOPS:
            return self.descend(code) if code.kind in STATEMENTS else code
        if _return_depth(code) < 2:
            return code
        assert self.function
        is_leaving = self.temporary(INT)
        result = [self.temporary(self.function.result)] if self.function.result != VOID else []

        def test(then: Code) -> Code:
            # Opaque, or else the optimiser threads the jumps together again.
            return Code(Kind.IF, children=[build.binary(is_leaving, "!=", self.tested_zero()), then])

        def inside(statement: Code) -> Code:
            if statement.kind == Kind.RETURN:
                values = [*map(build.assign, result, statement.children)] or statement.children
                leave = build.assign(is_leaving, build.number(1))
                return build.block([*values, leave, _BREAK]).but(line=statement.line)
            if statement.kind not in STATEMENTS or _return_depth(statement) < 0:
                return statement
            changed = statement.but(children=list(map(inside, statement.children)))
            is_breakable = statement.kind in LOOPS or statement.kind == Kind.SWITCH
            return build.block([changed, test(_BREAK)]) if is_breakable and statement is not code else changed

        start = build.assign(is_leaving, build.number(0))
        return build.block([start, inside(code), test(Code(Kind.RETURN, children=result))])
