"""Turns `v[i] = x` on a vector into a choice in every lane, where clspv or the pairs of words need that."""

from clfixer.analysis.clspv.faulty_builtins import mishandles_lane_store
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import integer
from clfixer.lowering.rewriter import Pass, Steps


def _is_lane_store(code: ir.Write) -> bool:
    if not code.operand.is_lane:
        return False
    vector, index = code.operand.children
    return not isinstance(index, ir.Integer) and (
        mishandles_lane_store(vector.type) or vector.type.bits == 64
    )


LANE_STORE = Feature(
    "lane store",
    lambda contents: any(map(_is_lane_store, contents.nodes(ir.Write))),
    lambda target: features.is_not_clspv(target) and target.int64,
)


class LaneStores(Pass):
    needs_any = removes = (LANE_STORE,)
    # Memory that has become words has no lanes left.
    needs_absent = features.LAYOUT_DEPENDENT
    introduces = (features.COMMA_STATEMENT, features.SMALL_INTEGER, features.BARE_DIVISION)

    def visit(self, code: Code) -> Code:
        if not (isinstance(code, ir.Write) and _is_lane_store(code)):
            return self.descend(code)
        if code.operator != "=":
            return self.visit(self.spelled_out(code))
        steps: Steps = []
        place, value = self.descend(code).children
        vector, index = self.stable(place, steps).children
        value, number = self.copied(value, steps), integer(code.type.size, True)
        type = vector.type.with_lanes(number)
        numbers = build.join(type, (build.number(lane, number) for lane in range(type.count)))
        is_chosen = build.binary(numbers, "==", build.convert(index, type))
        steps.append(build.assign(vector, build.choose(is_chosen, build.convert(value, vector.type), vector)))
        return build.sequence(steps, value)
