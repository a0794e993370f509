"""Hides from LLVM's InstCombine, which clspv runs at every `-O` level, what it would rewrite into trouble.

    (x << 24) < 5                       a comparison in 8 bits, which clspv does without the sign
    (x & 255) << 8 | x >> 8 & 255       a byte swap in 16 bits; with other masks, a bit reversal in 2
    (a > b) - (a < b), a * b / a != b   intrinsics that clspv does not know
    v.x & 1, (uchar)(v.x >> 16),        a lane of a longer vector, of which clspv takes the wrong one
    as_uchar8(v).s2

Each needs to see an operand of a mask, left shift, division, ordering or truncation. So all of those are
hidden, whatever is around them. The Vulkan driver folds that away.
"""

from clfixer.analysis.clspv.faulty_builtins import mishandles_split
from clfixer.lowering.emulation.conversions import conversion_of
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import is_constant
from clfixer.lowering.ir.nodes import Code, Function
from clfixer.lowering.ir.printer.helper_library import helpers
from clfixer.lowering.ir.types import INT, vector
from clfixer.lowering.passes.own_builtins import FAULTY_BUILTIN
from clfixer.lowering.rewriter import Pass, Steps

# Of an ordering it is the greater side, so that `x > 0` and `x < 0` do not get the same operands.
_HIDDEN_SLOT = dict.fromkeys(("/", "%", ">", ">="), 0) | dict.fromkeys(("&", "&=", "<<", "<<=", "<", "<="), 1)


class IdiomGuards(Pass):
    # It guards the operations that these turn into.
    needs_absent = (features.SMALL_INTEGER, features.WIDE_INTEGER, features.BARE_DIVISION, FAULTY_BUILTIN)
    introduces = (features.COMMA_STATEMENT,)

    def run(self, functions: list[Function]) -> None:
        if self.plan.opaque_idioms and self.target.compiler == "clspv":
            super().run(functions)

    def visit(self, code: Code) -> Code:
        if not code.children or is_constant(code):
            return code
        if isinstance(code, ir.Definition) and code.variable.space != "private":
            return code
        if isinstance(code, ir.For) and _tests_counter(code):
            test = code.children[1]
            return code.mapped(lambda each: self.descend(each) if each is test else self.visit(each))
        if isinstance(code, ir.Assign) and code.operator in ("/=", "%=") and code.type.bits:
            return self.visit(self.spelled_out(code))
        if isinstance(code, ir.Reinterpret) and mishandles_split(code.operand.type, code.type):
            return self._lane_by_lane(code)
        slots, children = _slots_to_hide(code), list(map(self.visit, code.children))
        for slot, child in enumerate(children):
            if _is_small_load(code, slot):
                children[slot] = _combined(child, self.fresh_zero())
            elif (
                slot in slots and child.type.bits and ir.OpaqueZero not in map(type, (child, *child.children))
            ):
                children[slot] = _combined(child, self.zero)
        return code.but(children=children)

    def _lane_by_lane(self, code: ir.Reinterpret) -> Code:
        """To hide the whole vector is not enough, since clspv itself takes the lanes out of it."""
        steps: Steps = []
        lanes = build.lanes_of(self.held(self.visit(code.operand), steps))
        lanes += lanes[-1:] if len(lanes) == 3 else []
        part = vector(code.type.scalar, code.type.count // len(lanes))
        parts = (build.reinterpret(_combined(lane, self.zero), part) for lane in lanes)
        return build.sequence(steps, build.join(code.type, parts))


def _combined(value: Code, zero: Code) -> Code:
    if value.type.is_vector:
        return build.binary(value, "^", build.convert(zero, value.type.scalar))
    promoted = build.convert(value, INT) if value.type.is_small_integer else value
    return build.convert(build.binary(promoted, "^", zero), value.type)


def _is_small_load(user: Code, slot: int) -> bool:
    """Two of these in the arms of a branch would become one load through a choice of pointers."""
    place = user.children[slot]
    is_read = slot or not (user.is_part or isinstance(user, (ir.Write, ir.Address)))
    if not (place.type.is_small_integer and is_read and place.is_place):
        return False
    return any(isinstance(each, (ir.Subscript, ir.Dereference)) for each in place.walk())


def _slots_to_hide(code: Code) -> range:
    if isinstance(code, ir.Binary) and code.operator == "&" and is_constant(code.operand):
        return range(1)
    if isinstance(code, ir.Operation) and (slot := _HIDDEN_SLOT.get(code.operator)) is not None:
        return range(slot, slot + 1)
    if isinstance(code, (ir.Subscript, ir.Binary)) and code.operand.type.is_pointer:
        # clspv has trouble with the byte offsets that LLVM makes of indices. Other memory is words by now.
        return range(1, 2 if code.operand.type.element.innermost.is_small_integer else 0)
    is_call = isinstance(code, ir.BuiltinCall) and code.name
    if is_call in helpers():
        return range(len(code.children))
    is_conversion = isinstance(code, (ir.Conversion, ir.Reinterpret)) or (is_call and conversion_of(is_call))
    is_truncation = is_conversion and 0 < code.type.bits < code.operand.type.bits
    return range(is_truncation or isinstance(code, ir.Switch))


def _tests_counter(loop: ir.For) -> bool:
    """A counter is no shift, and a plain test keeps the loop easy to unroll."""
    test, step = loop.children[1:3]
    if not (isinstance(test, ir.Binary) and test.operator in ir.TESTS and isinstance(step, ir.Write)):
        return False
    match test.operand, step.operand:
        case ir.Name(variable=tested), ir.Name(variable=stepped):
            return tested is stepped and step.operator != "="
    return False
