"""A union becomes a struct of plain words, and each use of a member a pun, which `memory` then removes."""

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import UNION_VIEW, Code, Module, Unsupported
from clfixer.lowering.ir.packing import image, image_initializer
from clfixer.lowering.ir.rewriter import Retyper, Steps
from clfixer.lowering.ir.types import UINT, VOID, Field, Record, Type, array, integer, pointer


class Unions(Retyper):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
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
        if code.kind == Kind.VARIABLE:
            self._is_static = code.variable.space != "private"
        code = self.descend(code)
        if code.kind == Kind.MEMBER and code.operand.type.definition in self._unions:
            steps: Steps = []
            union = code.operand if code.operand.is_place else self.copied(code.operand, steps)
            return build.dereference(build.sequence(steps, _viewed(union, code.type)))
        if code.kind == Kind.INITIALIZERS and code.children and code.type.definition in self._unions:
            return self._initial_value(code)
        if (
            code.kind == Kind.COMPOUND_LITERAL
            and code.type.definition
            and code.operand.kind != Kind.INITIALIZERS
        ):
            return code.operand
        return code

    def _initial_value(self, code: Code) -> Code:
        value, words = code.operand, code.type.record.fields[0].type
        data = image(value)
        if data is not None:
            return code.but(children=[image_initializer(data, words)])
        if self._is_static:
            raise Unsupported("this initialiser of a constant union")
        # In a struct of its own, since an array cannot be assigned.
        holder = Type(code.type.kind, size=value.type.size, definition=Record("member"))
        holder.record.fields, holder.record.alignment = [Field("value", value.type, 0)], value.type.alignment
        union = self.temporary(code.type)
        literal = Code(Kind.COMPOUND_LITERAL, holder, [Code(Kind.INITIALIZERS, holder, [value])])
        cleared = Code(Kind.COMPOUND_LITERAL, code.type, [build.zero_of(code.type)])
        steps = [
            build.assign(union, cleared),
            build.assign(build.dereference(_viewed(union, holder)), literal),
        ]
        return build.sequence(steps, union)


def _viewed(union: Code, type: Type) -> Code:
    untyped = Code(Kind.CAST, pointer(VOID, union.space), [build.address(union)])
    return Code(Kind.CAST, pointer(type, union.space), [untyped], text=UNION_VIEW)
