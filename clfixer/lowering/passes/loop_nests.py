"""Puts an opaque test before each loop, since clspv misplaces the end of a deep nest that has none."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.passes import Pass
from clfixer.lowering.rewriter import Rewriter


class LoopNests(Rewriter):
    def visit(self, code: Code) -> Code:
        code = self.descend(code) if isinstance(code, ir.Statement) else code
        if not isinstance(code, ir.Loop):
            return code
        return ir.If(build.binary(self.fresh_zero(), "==", 0), code).but(line=code.line)


PASS = Pass(
    "loop_nests",
    LoopNests,
    needs_any=(features.DEEP_LOOP_NEST,),
    removes=(features.DEEP_LOOP_NEST,),
    is_forced=lambda plan: plan.loop_nests,
    # clspv inlines calls, so a nest can span functions.
    is_module_wide=True,
)
