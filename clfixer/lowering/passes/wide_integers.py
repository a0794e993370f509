"""Keeps 64-bit integers as pairs of words, the low one first, which is how memory and the host hold them."""

from collections.abc import Callable, Iterator
from functools import partial

from clfixer.analysis.values.low_bits import KEEP_LOW_BITS
from clfixer.lowering.emulation import pairs
from clfixer.lowering.emulation.conversions import conversion_of
from clfixer.lowering.emulation.switches import numbered_switch
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import INT, PAIR, UINT, Type, vector
from clfixer.lowering.rewriter import Retyper, Steps

_BITWISE = frozenset({"&", "|", "^", "~x", "+x"})


class WideIntegers(Retyper):
    needs_any = removes = (features.WIDE_INTEGER,)
    # It knows conversions to and from 32 bits only.
    needs_absent = (features.SMALL_INTEGER, features.LONG_VECTOR, *features.LAYOUT_DEPENDENT)
    introduces = (
        features.LONG_LANE,
        features.COMMA_STATEMENT,
    )

    def replacement(self, type: Type) -> Type | None:
        return vector(UINT, type.size // 4) if type.is_wide_integer else None

    def visit(self, code: Code) -> Code:
        type, children = code.type, code.children
        is_wide_result = type.is_wide_integer
        if not is_wide_result and 64 not in [each.type.bits for each in children]:
            return self.descend(code)
        if isinstance(code, ir.Integer):
            return pairs.constant(code.value)
        if isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        if isinstance(code, ir.Switch) and code.operand.type.is_wide_integer:
            return numbered_switch(self, code, pairs.equals)
        conversion = conversion_of(code.name) if isinstance(code, ir.BuiltinCall) else None
        is_cut = isinstance(code, ir.Conversion) or (conversion and not conversion.saturates)
        if is_cut and type.bits == 32 and not (type.is_vector or type.is_pointer_sized):
            return build.convert(self._low(code.operand), type)
        if code.is_lane and is_wide_result:
            if isinstance(index := children[1], ir.Integer):
                return self.visit(build.swizzle(children[0], [index.value]))
            return self._by_halves(code, 1, lambda words, at: ir.Subscript(UINT, words, at))
        if isinstance(code, ir.BuiltinCall) and code.name in ("shuffle", "shuffle2"):
            shuffled = partial(call, code.name, type.with_lanes(UINT))
            return self._by_halves(code, len(children) - 1, shuffled)
        if isinstance(code, ir.Assign) and isinstance(code.operand, ir.Swizzle) and type.count == 3:
            return self._lane_by_lane(code)
        if isinstance(code, ir.Subscript) or (isinstance(code, ir.Binary) and type.is_pointer):
            return code.but(type=self.retype(type), children=map(self._index, children))
        if isinstance(code, ir.Binary) and code.operator in ("<<", ">>") and not is_wide_result:
            value, count = self.visit(children[0]), self.visit(build.convert(children[1], type))
            return binary(value, code.operator, count)
        return self._rebuilt(code, self.descend(code))

    def _rebuilt(self, code: Code, new: Code) -> Code:
        type, given = code.type, [each.type for each in code.children]
        if isinstance(code, ir.Conversion):
            if type.is_vector and not given[0].is_vector:
                return build.swizzle(new.operand, [0, 1] * (type.size // 8))
            return pairs.converted(new.operand, given[0], type)
        if isinstance(code, ir.Reinterpret):
            return build.reinterpret(new.operand, new.type)
        if isinstance(code, ir.Swizzle):
            lanes = (*code.lanes, code.lanes[-1]) if len(code.lanes) == 3 else code.lanes
            halves = tuple(2 * lane + half for lane in lanes for half in (0, 1))
            return ir.Swizzle(new.type, new.operand, halves).but(line=code.line)
        if isinstance(code, ir.VectorLiteral):
            if all(each.count != 3 for each in (type, *given)):
                return new
            steps: Steps = []
            parts = [lane for row in self._lanes(code, new, steps) for lane in row]
            return build.sequence(steps, self._joined(type, parts))
        if isinstance(code, ir.BuiltinCall):
            return self._builtin(code, new)
        if isinstance(code, ir.Conditional) and given[0].is_vector:
            return self._lanewise(code, new, lambda mask, *arms: build.choose(pairs.is_negative(mask), *arms))
        if isinstance(code, (ir.Binary, ir.Unary)) and code.operator not in _BITWISE and not type.is_pointer:
            return self._operation(code, new)
        return new

    def _operation(self, code: ir.Operation, new: Code) -> Code:
        def lane(*operands: Code) -> Code:
            result = pairs.operation(code.operator, code.operand.type.signed, *operands)
            is_mask = code.operator in ir.TESTS and code.type.is_vector
            return build.convert(build.convert(build.unary("-x", result), UINT), PAIR) if is_mask else result

        return self._lanewise(code, new, lane)

    def _builtin(self, code: ir.BuiltinCall, new: Code) -> Code:
        if code.name in ("any", "all"):
            highs = build.swizzle(new.operand, range(1, 2 * code.operand.type.count, 2))
            return call(code.name, INT, build.reinterpret(highs, highs.type.with_lanes(INT)))
        # clvk prints an argument by its size and format, not its type.
        if code.name == "bitselect" or (code.name == "printf" and self.target.compiler == "clspv"):
            return new
        return self._lanewise(code, new, lambda *lanes: pairs.builtin(code, *lanes))

    def _by_halves(self, code: Code, vectors: int, pick: Callable[..., Code]) -> Code:
        """Pick among the low words, then among the high ones. The vectors come first, then what chooses."""
        steps: Steps = []
        values = [self.held(self.visit(each), steps) for each in code.children[:vectors]]
        chooser = code.children[vectors]
        chooser = self.copied(self.visit(build.convert(chooser, chooser.type.with_lanes(UINT))), steps)
        end, count = code.operand.type.size // 4, code.type.count
        rows = ([build.swizzle(each, range(half, end, 2)) for each in values] for half in (0, 1))
        both = build.join(self.retype(code.type), [pick(*row, chooser) for row in rows])
        return build.sequence(
            steps, build.swizzle(both, [at + half for at in range(count) for half in (0, count)])
        )

    def _lane_by_lane(self, store: Code) -> Code:
        """No swizzle has the six words of three lanes."""
        steps: Steps = []
        place, value = self.stable(store.operand, steps), self.copied(store.children[1], steps)
        steps += map(build.assign, build.lanes_of(place), build.lanes_of(value))
        return self.visit(build.sequence(steps, value))

    def _lanewise(self, code: Code, new: Code, compute: Callable[..., Code]) -> Code:
        if not code.type.is_vector:
            return compute(*map(build.explicit, new.children))
        steps: Steps = []
        rows = list(self._lanes(code, new, steps))
        lanes = [compute(*(row[lane % len(row)] for row in rows)) for lane in range(code.type.count)]
        return build.sequence(steps, self._joined(code.type, lanes))

    def _lanes(self, code: Code, new: Code, steps: Steps) -> Iterator[list[Code]]:
        """Those of each child. `code` has the old types, and `new` the new values."""
        for old, child in zip(code.children, new.children, strict=True):
            value, width = self.held(child, steps), 2 if old.type.is_wide_integer else 1
            yield [build.swizzle(value, range(width * at, width * (at + 1))) for at in range(old.type.count)]

    def _joined(self, type: Type, lanes: list[Code]) -> Code:
        padding = [pairs.constant(0)] if type.is_wide_integer and type.count == 3 else []
        return build.join(self.retype(type), lanes + padding)

    def _low(self, code: Code) -> Code:
        """The low word of a value. The high one is not computed where the low one does not depend on it."""
        if isinstance(code, ir.Integer) or 0 < code.type.bits <= 32:
            return build.convert(code if isinstance(code, ir.Integer) else self.visit(code), UINT)
        if isinstance(code, ir.Conversion) and code.operand.type.bits:
            return self._low(code.operand)
        if isinstance(code, ir.Unary) and code.operator in KEEP_LOW_BITS:
            return build.unary(code.operator, self._low(code.operand))
        if isinstance(code, ir.Binary) and code.operator in KEEP_LOW_BITS:
            return binary(self._low(code.operand), code.operator, self._low(code.children[1]))
        return build.swizzle(self.visit(code), [0])

    def _index(self, code: Code) -> Code:
        """Addresses have 32 bits."""
        return build.convert(self._low(code), INT) if code.type.is_wide_integer else self.visit(code)
