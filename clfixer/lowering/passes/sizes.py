"""Gives values types that hold for both widths of `size_t`, so that later passes may spell conversions out.

clang saw 32 bits, where `size_t` is `uint`. Here each value gets back its type in the language. Two
sums have none that is the same for both widths:

    size_t + long       `long` with 32 bits, `ulong` with 64; kept as `long`
    ptrdiff_t + uint    `uint` with 32 bits, `long` with 64; kept as `size_t`

Their bits are right, and where the sign matters the program asks for the width.
"""

from clfixer.frontend import COMPARISONS
from clfixer.frontend.builtins.families import TYPED_BY_ARGUMENTS
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.emulation.conversions import conversion_of
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import BALANCED_OPERATORS, unconverted
from clfixer.lowering.ir.nodes import Code, Function
from clfixer.lowering.ir.types import INT, SIZE, Type, common_integer, integer, pointer_sized
from clfixer.lowering.rewriter import Pass, Steps

_NEED_SIGN = frozenset({"/", "%", "<", ">", "<=", ">="})
_IS_WIDE = build.binary(ir.SizeOf(SIZE), ">", 4)


def _implicitly(code: Code, type: Type) -> Code:
    return code if code.type == type else ir.Implicit(type, code)


def _other_sign(type: Type) -> Type:
    other = integer(type.size, not type.signed)
    return pointer_sized(other) if type.is_pointer_sized else other


class Sizes(Pass):
    needs_any = (features.SIZE_T,)
    removes = (features.AMBIGUOUS_SIGN,)
    introduces = (features.SIZE_T, features.COMMA_STATEMENT, features.BARE_DIVISION)
    # A call can pass or get a `size_t` that only the callee's signature shows.
    is_module_wide = True

    def run(self, functions: list[Function]) -> None:
        self._unsure: set[Code] = set()
        """The values whose type has the other sign with 64 bits."""
        super().run(functions)

    def visit(self, code: Code) -> Code:
        return self._typed(self.descend(code)) if code.children else code

    def _typed(self, code: Code) -> Code:
        if not (code.type.is_pointer_sized or any(self._varies(unconverted(each)) for each in code.children)):
            return self._received(code) if isinstance(code, (ir.Call, ir.Return)) else code
        operator = code.operator if isinstance(code, ir.Operation) else ""
        if isinstance(code, ir.Assign) and operator != "=" and code.type.is_integer:
            return self._compound(code)
        if operator in BALANCED_OPERATORS and all(each.type.is_integer for each in code.children):
            return self._balanced(code, 0, operator)
        if isinstance(code, ir.Conditional) and code.type.is_integer:
            return self._balanced(code, 1)
        is_comma = isinstance(code, ir.Comma)
        if (is_comma or operator in ("<<", ">>", "-x", "+x", "~x")) and code.type.is_integer:
            source = code.children[is_comma]
            code = code.but(type=source.type)
            if source in self._unsure:
                code = self._for_either_sign(code, 1) if operator == ">>" else code
                self._unsure.add(code)
            return code
        if isinstance(code, ir.Conversion) and code.type.is_float and code.operand in self._unsure:
            return self._for_either_sign(ir.Cast(code.type, code.operand), 1)
        if isinstance(code, ir.BuiltinCall):
            return self._builtin(code)
        if isinstance(code, ir.StatementValue):
            self.module.assumptions.add(NARROW_SIZES)
        return self._received(code)

    def _varies(self, code: Code) -> bool:
        """Whether its type depends on the width of `size_t`."""
        if isinstance(code, ir.Block) and code.children:
            return self._varies(code.children[-1])
        return code.type.is_pointer_sized or code in self._unsure

    def _wide_type(self, code: Code) -> Type:
        signed = code.type.signed != (code in self._unsure)
        return integer(8 if code.type.is_pointer_sized else code.type.size, signed)

    def _balanced(self, code: Code, first: int, operator: str = "") -> Code:
        """Convert the children from `first` on to their common type."""
        operands = list(map(unconverted, code.children[first:]))
        narrow = common_integer(*(each.type for each in operands))
        wide = common_integer(*map(self._wide_type, operands))
        type = narrow if narrow.size == wide.size else pointer_sized(narrow)
        is_unsure = narrow.signed != wide.signed
        is_implied = not is_unsure and self._unsure.isdisjoint(operands)
        operands = [(_implicitly if is_implied else build.convert)(each, type) for each in operands]
        is_test = operator in COMPARISONS
        code = code.but(type=INT if is_test else type, children=[*code.children[:first], *operands])
        if is_unsure and operator in _NEED_SIGN:
            code = self._for_either_sign(code, 2)
        if is_unsure and not is_test:
            self._unsure.add(code)
        return code

    def _for_either_sign(self, code: Code, count: int) -> Code:
        """Choose by `sizeof(size_t)`: with 64 bits, the first `count` operands have the other sign."""
        steps: Steps = []
        narrow = [self.held(each, steps) for each in code.children]
        wide = [build.convert(each, _other_sign(each.type)) for each in narrow[:count]] + narrow[count:]
        type = wide[0].type if code.type == narrow[0].type else code.type
        other = build.convert(code.but(type=type, children=wide), code.type)
        return build.sequence(steps, build.choose(_IS_WIDE, other, code.but(children=narrow)))

    def _compound(self, code: ir.Assign) -> Code:
        place, value = code.operand, unconverted(code.children[1])
        if not value.type.is_integer or code.operator in ("<<=", ">>="):
            return code
        narrow = common_integer(place.type, value.type)
        wide = common_integer(self._wide_type(place), self._wide_type(value))
        if narrow == common_integer(place.type) and wide == self._wide_type(place):
            return code.but(children=[place, _implicitly(value, place.type)])
        steps: Steps = []
        place = self.stable(place, steps)
        if not value.is_pure:
            is_unsure, value = value in self._unsure, self.copied(value, steps)
            self._unsure.update([value] * is_unsure)
        operator = code.operator[:-1]
        result = self._balanced(ir.Binary(code.type, operator, place, value), 0, operator)
        return build.sequence(steps, build.assign(place, build.convert(result, place.type)))

    def _builtin(self, code: ir.BuiltinCall) -> Code:
        is_typed, conversion = code.name in TYPED_BY_ARGUMENTS, conversion_of(code.name)
        has_unsure = not self._unsure.isdisjoint(map(unconverted, code.children))
        if ((is_typed or conversion) and has_unsure) or (conversion and conversion.saturates):
            self.module.assumptions.add(NARROW_SIZES)
        if is_typed and code.operand.type.is_pointer_sized and code.type.bits == 32 and code.type.is_integer:
            return code.but(type=pointer_sized(code.type))
        return code

    def _received(self, code: Code) -> Code:
        """Convert what is passed, returned or stored. To clang, `size_t` and `uint` are the same type."""
        types: list[Type | None] = []
        if isinstance(code, ir.FunctionCall):
            types = [each.type for each in code.function.parameters]
        elif isinstance(code, ir.Return) and self.function:
            types = [self.function.result]
        elif isinstance(code, ir.Definition):
            types = [code.type]
        elif isinstance(code, ir.Assign) and code.operator == "=":
            types = [None, code.type]
        elif isinstance(code, ir.VectorLiteral):
            types = [code.type.scalar] * len(code.children)
        children = list(code.children)
        for slot, (type, child) in enumerate(zip(types, code.children, strict=False)):
            if type and child.type.is_integer and (type.is_pointer_sized or child.type.is_pointer_sized):
                children[slot] = _implicitly(unconverted(child), type)
        result = code.function.result if isinstance(code, ir.FunctionCall) else code.type
        return code.but(type=result, children=children)
