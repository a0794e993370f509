"""Leaves each loop by one test, since clspv may run a loop with several exits only once.

LLVM's structuriser loses the branch back if the loop is entered under a test and its exits lead to different
places. The optimiser makes that of any two exits, by threading them through the code that follows.
"""

from clfixer.lowering.emulation.control_flow import jumps
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import return_depth
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import INT, VOID
from clfixer.lowering.rewriter import Pass


class LoopExits(Pass):
    needs_any = removes = (features.EARLY_EXIT,)
    # The result goes through a temporary, which Vulkan does not allow for a pointer.
    needs_absent = (features.RETURNED_POINTER, *features.UNPREPARED)
    introduces = (features.AGGREGATE_COPY, features.COMMA_STATEMENT)

    def visit(self, code: Code) -> Code:
        if not isinstance(code, ir.Loop):
            return self.descend(code)
        loop = code if return_depth(code) > 0 else code.mapped(self.visit)
        # The results are visited again, since a condition that moves into the body may have a `return`.
        if return_depth(loop) > 0:
            return self.descend(self._without_returns(loop))
        return self.descend(self._with_one_exit(loop)) if features.has_early_exit(loop) else loop

    def _without_returns(self, loop: Code) -> Code:
        """A `return` leaves the loops one by one."""
        assert self.function
        is_returning = self.temporary(INT)
        result = [self.temporary(self.function.result)] if self.function.result != VOID else []

        def test(then: Code) -> Code:
            # Opaque, or else the optimiser threads the jumps together again.
            return ir.If(build.binary(is_returning, "!=", self.fresh_zero()), then)

        def inside(statement: Code) -> Code:
            if return_depth(statement) < 0:
                return statement
            # Compilers disagree on what a `break` in a loop's head leaves, so a `return` there stays.
            body = statement.body if isinstance(statement, ir.Loop) else None
            changed = statement.mapped(lambda child: inside(child) if body in (None, child) else child)
            if isinstance(statement, ir.Return):
                values = [*map(build.assign, result, changed.children)] if result else changed.children
                leave = build.assign(is_returning, build.number(1))
                return ir.Block(*values, leave, ir.Break()).but(line=statement.line)
            is_breakable = isinstance(statement, (ir.Loop, ir.Switch)) and statement is not loop
            return ir.Block(changed, test(ir.Break())) if is_breakable else changed

        return ir.Block(build.assign(is_returning, build.number(0)), inside(loop), test(ir.Return(*result)))

    def _with_one_exit(self, loop: ir.Loop) -> Code:
        """A `do` loop, whose test is the only way out and the only way back. A `break` sets a flag for it."""
        is_done = self.temporary(INT)
        leave = ir.Block(build.assign(is_done, build.number(1)), ir.Continue())
        start, condition, step = jumps.head_of(loop)
        statements = jumps.statements_of(jumps.redirected(loop.body, leave, None))
        if isinstance(loop, ir.Do):
            step = build.assign(is_done, build.negated(condition))
        elif not isinstance(condition, ir.Empty):
            test = ir.If(build.negated(condition), leave).but(line=loop.line)
            has_pragmas = any(isinstance(each, ir.Pragma) for each in statements)
            statements = (test, ir.Block(*statements)) if has_pragmas else (test, *statements)
        steps = (
            [] if isinstance(step, ir.Empty) else [build.choose(is_done, build.NOTHING, ir.Cast(VOID, step))]
        )
        # With `==`, a loop that always breaks would be endless for some zero, and clspv crashes on those.
        goes_on = build.sequence(steps, build.binary(build.binary(is_done, "|", self.fresh_zero()), "==", 0))
        changed = ir.Do(ir.Block(*statements), goes_on, hint=loop.hint).but(line=loop.line)
        return ir.Block(start, build.assign(is_done, build.number(0)), changed).but(line=loop.line)
