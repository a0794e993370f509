"""Refuses `double` on a device without it, since no pass emulates it."""

from clfixer.lowering.ir import features
from clfixer.lowering.ir.nodes import Function, Unsupported
from clfixer.lowering.rewriter import Pass


class Doubles(Pass):
    needs_any = removes = (features.DOUBLE,)

    def run(self, functions: list[Function]) -> None:
        raise Unsupported("`double`, which the device lacks")
