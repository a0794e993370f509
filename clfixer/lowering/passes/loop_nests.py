"""clspv misplaces the end of a deep nest of loops that have no test between them. So each gets a test."""

from clfixer.frontend.tree import LOOPS, Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import STATEMENTS, Code, Function, Module
from clfixer.lowering.ir.rewriter import Rewriter

TROUBLED_DEPTH = 4


def deepest_nest(module: Module) -> int:
    """Through calls too, since clspv inlines them."""
    depths: dict[Function, int] = {}

    def depth(code: Code) -> int:
        if code.kind in STATEMENTS:
            return max(map(depth, code.children), default=0) + (code.kind in LOOPS)
        if not any(depths.values()):
            return 0
        return max((depths[each.function] for each in code.walk() if each.function), default=0)

    for function in module.functions:
        depths[function] = depth(function.body)
    return max(depths.values(), default=0)


class LoopNests(Rewriter):
    def visit(self, code: Code) -> Code:
        code = self.descend(code) if code.kind in STATEMENTS else code
        if code.kind not in LOOPS:
            return code
        always = build.binary(self.tested_zero(), "==", 0)
        return Code(Kind.IF, children=[always, code], line=code.line)
