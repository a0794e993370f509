"""Replaces the built-ins that clspv gets wrong, as `analysis/clspv/faulty_builtins.py` lists them."""

from clfixer.analysis.clspv.faulty_builtins import FAULTY_BUILTINS
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.rewriter import Pass, Steps


def _is_hidden(mask: Code) -> bool:
    is_wrapped = isinstance(mask, ir.Binary) and mask.operator == "&"
    return is_wrapped and ir.OpaqueZero in map(type, mask.children[1].walk())


def _is_faulty(call: ir.BuiltinCall) -> bool:
    fault = FAULTY_BUILTINS.get(call.name)
    if fault is None or not fault.affects(call.operand.type):
        return False
    return not (fault.lanes_to_choose and _is_hidden(call.children[-1]))


FAULTY_BUILTIN = Feature(
    "faulty built-in", lambda contents: any(map(_is_faulty, contents.nodes(ir.BuiltinCall)))
)


class OwnBuiltins(Pass):
    needs_any = removes = (FAULTY_BUILTIN,)
    # These call the built-ins on 32 bits.
    needs_absent = (features.SMALL_INTEGER, features.WIDE_INTEGER)
    introduces = (features.COMMA_STATEMENT,)

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not (isinstance(code, ir.BuiltinCall) and _is_faulty(code)):
            return code
        vectors = FAULTY_BUILTINS[code.name].lanes_to_choose
        return self._shuffle(code, vectors) if vectors else self._by_helper(code)

    def _shuffle(self, call: Code, vectors: int) -> Code:
        """clspv is right for a mask that it cannot fold."""
        *values, mask = call.children
        last = build.convert(self.opaque(vectors * call.operand.type.count - 1), mask.type.scalar)
        return call.but(children=[*values, build.binary(mask, "&", last)])

    def _by_helper(self, call: ir.BuiltinCall) -> Code:
        """Lane by lane, with the function in `helpers/builtins.cl` that has the call's name and type."""
        if call.type.is_pointer_sized:
            self.module.assumptions.add(NARROW_SIZES)
        steps: Steps = []
        type, name = call.type.scalar, f"clfixer_{call.name}_{call.type.scalar.opencl_name}"
        arguments = [self.held(each, steps) if call.type.is_vector else each for each in call.children]
        lanes = zip(*map(build.lanes_of, arguments), strict=True)
        return build.sequence(steps, build.join(call.type, (build.call(name, type, *each) for each in lanes)))
