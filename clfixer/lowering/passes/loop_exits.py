"""Makes a `return` leave nested loops one by one, since clspv cannot structure a jump out of several."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import return_depth
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import INT, VOID
from clfixer.lowering.rewriter import Pass


class LoopExits(Pass):
    needs_any = removes = (features.NESTED_RETURN,)
    # The result goes through a temporary, which Vulkan does not allow for a pointer.
    needs_absent = (features.RETURNED_POINTER,)
    introduces = (features.AGGREGATE_COPY, features.COMMA_STATEMENT)

    def visit(self, code: Code) -> Code:
        if not isinstance(code, ir.Loop):
            return self.descend(code)
        if return_depth(code) < 2:
            return code
        assert self.function
        is_leaving = self.temporary(INT)
        result = [self.temporary(self.function.result)] if self.function.result != VOID else []

        def test(then: Code) -> Code:
            # Opaque, or else the optimiser threads the jumps together again.
            return ir.If(build.binary(is_leaving, "!=", self.fresh_zero()), then)

        def inside(statement: Code) -> Code:
            if return_depth(statement) < 0:
                return statement
            # Compilers disagree on what a `break` in a loop's head leaves, so a `return` there stays.
            body = statement.body if isinstance(statement, ir.Loop) else None
            changed = statement.mapped(lambda child: inside(child) if body in (None, child) else child)
            if isinstance(statement, ir.Return):
                values = [*map(build.assign, result, changed.children)] or changed.children
                leave = build.assign(is_leaving, build.number(1))
                return ir.Block(*values, leave, ir.Break()).but(line=statement.line)
            is_breakable = isinstance(statement, (ir.Loop, ir.Switch)) and statement is not code
            return ir.Block(changed, test(ir.Break())) if is_breakable else changed

        # Cleared on entry to the function, since a `goto` or a `case` may lead into the loop.
        self.prologue.append(build.assign(is_leaving, build.number(0)))
        return ir.Block(inside(code), test(ir.Return(*result)))
