"""Puts an opaque test before each loop, since clspv misplaces the end of a deep nest that has none."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.rewriter import Pass


class LoopNests(Pass):
    needs_any = removes = (features.DEEP_LOOP_NEST,)
    # clspv inlines calls, so a nest can span functions.
    is_module_wide = True
    forced_by = "loop_nests"

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not isinstance(code, ir.Loop):
            return code
        return ir.If(build.binary(self.fresh_zero(), "==", 0), code).but(line=code.line)
