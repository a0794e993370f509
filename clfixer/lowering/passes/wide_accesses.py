"""Rewrites the uses of memory that `wide_integers` cannot, where `memory` has not made words of it."""

from clfixer.frontend.builtins.vector_access import vector_access
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import SIZE
from clfixer.lowering.rewriter import Pass, Steps


def _is_wide_access(code: Code) -> bool:
    """`vloadn` or `vstoren` of 64-bit integers, or a cast between one and a pointer."""
    if isinstance(code, ir.BuiltinCall):
        return vector_access(code.name) is not None and code.children[-1].type.element.is_wide_integer
    types = [code.type, code.operand.type] if isinstance(code, ir.Conversion) else []
    return any(each.is_pointer for each in types) and any(each.is_wide_integer for each in types)


WIDE_ACCESS = Feature(
    "wide access",
    lambda contents: any(map(_is_wide_access, contents.nodes(Code))),
    lambda target: target.int64 or not features.is_not_clspv(target),
)


class WideAccesses(Pass):
    needs_any = removes = (WIDE_ACCESS,)
    introduces = (features.WIDE_INTEGER, features.SIZE_T, features.COMMA_STATEMENT)

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not _is_wide_access(code):
            return code
        if not isinstance(code, ir.BuiltinCall):
            return ir.Cast(code.type, ir.Cast(SIZE, code.operand)).but(line=code.line)
        steps: Steps = []
        *values, index, address = code.children
        lanes = (values[0] if values else code).type.count
        start = self.held(ir.Binary(address.type, "+", address, build.binary(index, "*", lanes)), steps)
        places = [build.subscript(start, build.number(lane)) for lane in range(lanes)]
        if not values:
            return build.sequence(steps, build.join(code.type, places))
        parts = build.lanes_of(self.held(values[0], steps))
        return build.effects([*steps, *map(build.assign, places, parts)]).but(line=code.line)
