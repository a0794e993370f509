"""Keeps sixteen 64-bit integers as a struct of two halves, since no vector has the 32 words for them."""

import re
from collections.abc import Sequence

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.nodes import Code, Function, Unsupported
from clfixer.lowering.ir.types import INT, UINT, Type, struct, vector
from clfixer.lowering.rewriter import Retyper, Steps

_HALF = 8
_LANEWISE = (ir.Binary, ir.Unary, ir.Conversion, ir.Reinterpret, ir.BuiltinCall)


class LongVectors(Retyper):
    needs_any = removes = (features.LONG_VECTOR,)
    needs_absent = (features.SMALL_BUFFER, *features.COMPUTED_POINTERS)
    introduces = (features.AGGREGATE, features.AGGREGATE_COPY, features.STRUCT_CALL, features.COMMA_STATEMENT)

    def run(self, functions: list[Function]) -> None:
        self._structs: dict[Type, Type] = {}
        super().run(functions)

    def replacement(self, type: Type) -> Type | None:
        if features.is_long_vector(type) and type not in self._structs:
            halves = [(name, _halved(type)) for name in ("low", "high")]
            self._structs[type] = made = struct(f"clfixer_{type.name}", halves)
            made.record.attributes = f"aligned({type.size})"
        return self._structs.get(type)

    def visit(self, code: Code) -> Code:
        is_store_to_part = isinstance(code, ir.Write) and _is_part_of_long_vector(code.operand)
        if not (
            is_store_to_part or any(features.is_long_vector(each.type) for each in (code, *code.children))
        ):
            return self.descend(code)
        if isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        steps: Steps = []
        if is_store_to_part:
            result = self._store(code, steps)
        elif isinstance(code, (ir.Swizzle, ir.VectorLiteral)):
            lanes = [lane for each in code.children for lane in self._lanes(each, steps)]
            lanes = [lanes[at] for at in code.lanes] if isinstance(code, ir.Swizzle) else lanes
            result = self._from_lanes(code.type, lanes, steps)
        elif code.is_lane:
            low, high = self._halves(code.operand, steps)
            index = self.held(self.visit(code.children[1]), steps)
            arms = (ir.Subscript(code.type, half, binary(index, "&", _HALF - 1)) for half in (low, high))
            result = build.choose(binary(index, "<", _HALF), *arms)
        elif isinstance(code, ir.BuiltinCall) and code.name in ("any", "all"):
            first, second = (call(code.name, INT, half) for half in self._halves(code.operand, steps))
            result = binary(first, "|" if code.name == "any" else "&", second)
        elif isinstance(code, ir.BuiltinCall) and code.name in ("shuffle", "shuffle2"):
            result = self._shuffle(code, steps)
        elif code.type.is_vector and (isinstance(code, _LANEWISE) or _is_lanewise_choice(code)):
            result = self._by_halves(code, steps)
        elif isinstance(code, ir.BuiltinCall):
            raise Unsupported(f"`{code.name}` on a vector of sixteen 64-bit integers")
        else:
            return self.descend(code)
        return build.sequence(steps, result).but(line=code.line)

    def _halves(self, code: Code, steps: Steps) -> list[Code]:
        """A scalar serves both."""
        value = self.held(self.visit(code), steps)
        if value.type.is_aggregate:
            return build.members_of(value)
        return [
            build.swizzle(value, range(at, at + _HALF)) if value.type.is_vector else value
            for at in (0, _HALF)
        ]

    def _lanes(self, code: Code, steps: Steps) -> list[Code]:
        return _lanes_of(self.held(self.visit(code), steps))

    def _joined(self, type: Type, halves: Sequence[Code], steps: Steps) -> Code:
        if not features.is_long_vector(type):
            return build.join(type, halves)
        value = self.temporary(self.retype(type))
        steps += map(build.assign, build.members_of(value), halves)
        return value

    def _from_lanes(self, type: Type, lanes: list[Code], steps: Steps) -> Code:
        if not features.is_long_vector(type):
            return build.join(type, lanes)
        return self._joined(
            type, [build.join(_halved(type), lanes[at : at + _HALF]) for at in (0, _HALF)], steps
        )

    def _by_halves(self, code: Code, steps: Steps) -> Code:
        type, halves = _halved(code.type), list[Code]()
        for operands in zip(*[self._halves(each, steps) for each in code.children], strict=True):
            if isinstance(code, ir.BuiltinCall):
                if code.name.startswith("vload"):
                    raise Unsupported(f"`{code.name}` of 64-bit integers")
                halves.append(call(re.sub(r"^(convert_[a-z]+)16", r"\g<1>8", code.name), type, *operands))
            elif isinstance(code, ir.Conversion):
                halves.append(build.convert(operands[0], type))
            else:
                halves.append(code.but(type=type, children=operands))
        return self._joined(code.type, halves, steps)

    def _shuffle(self, code: ir.BuiltinCall, steps: Steps) -> Code:
        """Shuffles the low words and the high ones, which each fit one vector."""
        *given, mask = code.children
        rows = [self._lanes(each, steps) for each in given]
        chooser = self.copied(self.visit(build.convert(mask, mask.type.with_lanes(UINT))), steps)
        words = []
        for shift in (0, 32):
            parts = ([build.convert(binary(lane, ">>", shift), UINT) for lane in row] for row in rows)
            sources = (build.join(vector(UINT, len(each)), each) for each in parts)
            words.append(build.lanes_of(self.copied(call(code.name, chooser.type, *sources, chooser), steps)))
        pairs = (build.join(vector(UINT, 2), pair) for pair in zip(*words, strict=True))
        return self._from_lanes(
            code.type, [build.reinterpret(each, code.type.scalar) for each in pairs], steps
        )

    def _store(self, code: Code, steps: Steps) -> Code:
        place, picked = code.operand, list(range(code.type.count))
        while isinstance(place, ir.Swizzle):
            picked, place = [place.lanes[at] for at in picked], place.operand
        if place.is_lane:
            return self._store_by_index(code, steps)
        lanes = _lanes_of(self.stable(self.visit(place), steps))
        value = self.copied(self.visit(code.children[1]), steps)
        steps += map(build.assign, (lanes[at] for at in picked), _lanes_of(value))
        return value

    def _store_by_index(self, code: Code, steps: Steps) -> Code:
        whole, index = code.operand.children
        if isinstance(whole, ir.Swizzle):
            raise Unsupported("a subscript on a swizzle of sixteen 64-bit integers")
        lanes = _lanes_of(self.stable(self.visit(whole), steps))
        index, value = (self.copied(self.visit(each), steps) for each in (index, code.children[1]))
        for at, lane in enumerate(lanes):
            steps.append(build.assign(lane, build.choose(binary(index, "==", at), value, lane)))
        return value


def _halved(type: Type) -> Type:
    return vector(type.scalar, _HALF)


def _lanes_of(value: Code) -> list[Code]:
    parts = build.members_of(value) if value.type.is_aggregate else [value]
    return [lane for each in parts for lane in build.lanes_of(each)]


def _is_part_of_long_vector(place: Code) -> bool:
    if not (isinstance(place, ir.Swizzle) or place.is_lane):
        return False
    return features.is_long_vector(place.operand.type) or _is_part_of_long_vector(place.operand)


def _is_lanewise_choice(code: Code) -> bool:
    return isinstance(code, ir.Conditional) and code.operand.type.is_vector
