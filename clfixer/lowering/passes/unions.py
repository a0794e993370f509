"""Turns each union into a struct of words, and each use of a member into a pun, which `memory` removes."""

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.packing import image, image_initializer
from clfixer.lowering.ir.types import UINT, VOID, Field, Record, Type, array, integer, pointer
from clfixer.lowering.rewriter import Job, Retyper, Steps


class Unions(Retyper):
    needs_any = removes = (features.UNION,)
    needs_absent = (features.UNION_ARGUMENT, *features.UNPREPARED)
    introduces = (
        features.POINTER_PUN,
        features.SMALL_INTEGER,
        features.AGGREGATE_COPY,
        features.COMMA_STATEMENT,
    )

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._unions: set[Record] = set()
        self._is_static = False

    def replacement(self, type: Type) -> Type | None:
        record = type.definition
        if record and record.is_union:
            if any(part.is_pointer for part in type.parts()):
                raise Unsupported(f"the pointer in the union `{record.name}`")
            self._unions.add(record)
            unit = UINT if record.alignment >= 4 else integer(1, False)
            record.is_union = False
            record.fields = [Field("words", array(unit, type.size // unit.size), 0)]
        return None

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.Definition):
            self._is_static = code.variable.space != "private"
        code = self.descend(code)
        if isinstance(code, ir.Member) and code.operand.type.definition in self._unions:
            steps: Steps = []
            union = code.operand if code.operand.is_place else self.copied(code.operand, steps)
            return build.dereference(build.sequence(steps, _viewed(union, code.type)))
        if isinstance(code, ir.UnionInitializer):
            return self._initial_value(code)
        if (
            isinstance(code, ir.CompoundLiteral)
            and code.type.definition
            and not isinstance(code.operand, ir.Initializers)
        ):
            return code.operand
        return code

    def _initial_value(self, code: Code) -> Code:
        value, words = code.operand, code.type.record.fields[0].type
        data = image(value)
        if data is not None:
            return ir.Initializers(code.type, image_initializer(data, words))
        if self._is_static:
            raise Unsupported("this initialiser of a constant union")
        # The value is wrapped in a struct, since it may be an array, which cannot be assigned.
        holder = Type(code.type.kind, size=value.type.size, definition=Record("member"))
        holder.record.fields, holder.record.alignment = [Field("value", value.type, 0)], value.type.alignment
        union = self.temporary(code.type)
        literal = ir.CompoundLiteral(holder, ir.Initializers(holder, value))
        cleared = ir.CompoundLiteral(code.type, build.zero_of(code.type))
        steps = [
            build.assign(union, cleared),
            build.assign(build.dereference(_viewed(union, holder)), literal),
        ]
        return build.sequence(steps, union)


def _viewed(union: Code, type: Type) -> Code:
    untyped = ir.Cast(pointer(VOID, union.space), build.address(union))
    return ir.UnionView(pointer(type, union.space), untyped)
