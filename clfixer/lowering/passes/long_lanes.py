"""Builds a vector of 8 or 16 lanes anew before `v[i]` reads from it.

clspv would index the memory that the vector was loaded from. That may have changed since, and inside a
private struct the access is invalid.
"""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.passes.lane_stores import LANE_STORE
from clfixer.lowering.rewriter import Pass, Steps


class LongLanes(Pass):
    needs_any = removes = (features.LONG_LANE,)
    needs_absent = (LANE_STORE, features.SMALL_INTEGER, features.WIDE_INTEGER)
    introduces = (features.COMMA_STATEMENT,)

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not features.is_long_lane(code):
            return code
        steps: Steps = []
        vector, index = code.children
        rebuilt = ir.VectorLiteral(vector.type, *build.lanes_of(self.held(vector, steps)))
        return build.sequence(steps, code.but(children=[rebuilt, index]))
