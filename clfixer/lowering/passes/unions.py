"""Turns each union into a struct of words, and each use of a member into a pun, which `memory` removes."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Unsupported
from clfixer.lowering.ir.packing import image, image_initializer
from clfixer.lowering.ir.types import UINT, VOID, Field, Record, Type, array, integer, pointer, struct
from clfixer.lowering.rewriter import Retyper, Steps


class Unions(Retyper):
    needs_any = removes = (features.UNION,)
    needs_absent = (features.UNION_ARGUMENT, *features.UNPREPARED)
    introduces = (
        *(features.POINTER_PUN, features.SMALL_INTEGER, features.LARGE_CALL, features.LARGE_COPY),
        *(features.AGGREGATE_COPY, features.COMMA_STATEMENT),
    )

    def run(self, functions: list[Function]) -> None:
        self._unions: set[Record] = set()
        self._is_static = False
        super().run(functions)

    def replacement(self, type: Type) -> Type | None:
        if type.is_union:
            record = type.record
            self._unions.add(record)
            unit = UINT if record.alignment >= 4 else integer(1, False)
            record.is_union = False
            record.fields = [Field("words", array(unit, type.size // unit.size), 0)]
        return None

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.Definition):
            self._is_static = code.variable.space != "private"
            code = self.descend(code)
            self._is_static = False
            return code
        code = self.descend(code)
        if isinstance(code, ir.Member) and code.operand.type.definition in self._unions:
            steps: Steps = []
            union = code.operand if code.operand.is_place else self.copied(code.operand, steps)
            return build.dereference(build.sequence(steps, _viewed(union, code.type)))
        if isinstance(code, ir.UnionInitializer):
            return self._initial_value(code)
        is_literal = isinstance(code, ir.CompoundLiteral) and code.type.definition
        return code.operand if is_literal and not isinstance(code.operand, ir.Initializers) else code

    def _initial_value(self, code: Code) -> Code:
        value, words = code.operand, code.type.record.fields[0].type
        data = image(value)
        if data is not None:
            return ir.Initializers(code.type, image_initializer(data, words))
        if self._is_static:
            raise Unsupported("this initialiser of a constant union")
        # The value is wrapped in a struct, since it may be an array, which cannot be assigned.
        holder = struct("member", [("value", value.type)])
        union = self.temporary(code.type)
        literal = ir.CompoundLiteral(holder, ir.Initializers(holder, value))
        cleared = ir.CompoundLiteral(code.type, build.zero_of(code.type))
        member = build.dereference(_viewed(union, holder))
        return build.sequence([build.assign(union, cleared), build.assign(member, literal)], union)


def _viewed(union: Code, type: Type) -> Code:
    untyped = ir.Cast(pointer(VOID, union.space), build.address(union))
    return ir.UnalignedCast(pointer(type, union.space), untyped)
