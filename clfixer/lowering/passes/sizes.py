"""Types that hold for both widths of `size_t`, so that the later passes may spell conversions out.

clang saw 32 bits, where `size_t` is `uint`. Here each value gets back its type in the language. Two
sums have none that is the same for both widths:

    size_t + long       `long` with 32 bits, `ulong` with 64; kept as `long`
    ptrdiff_t + uint    `uint` with 32 bits, `long` with 64; kept as `size_t`

Their bits are right, and where the sign matters the program asks for the width.
"""

from clfixer.frontend.tree import COMPARISONS, Kind
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Module
from clfixer.lowering.ir.rewriter import Rewriter, Steps
from clfixer.lowering.ir.types import INT, SIZE, Type, integer, pointer_sized

_NEED_SIGN = frozenset({"/", "%", "<", ">", "<=", ">="})
_BALANCED = COMPARISONS | {"+", "-", "*", "/", "%", "&", "|", "^"}
_TYPED_BY_ARGUMENTS = frozenset(
    {
        *("abs", "abs_diff", "add_sat", "bitselect", "clamp", "clz", "ctz", "hadd", "mad_hi", "mad_sat"),
        *("max", "min", "mul_hi", "popcount", "rhadd", "rotate", "select", "sub_sat"),
    }
)
_IS_WIDE = build.binary(Code(Kind.SIZEOF, SIZE), ">", 4)


def _is_integer(code: Code) -> bool:
    return code.type.bits > 0 and not code.type.is_vector


def _written(code: Code) -> Code:
    """Without the conversion that clang chose for 32 bits."""
    is_chosen = code.kind == Kind.IMPLICIT and _is_integer(code) and _is_integer(code.operand)
    return code.operand if is_chosen else code


def _implicitly(code: Code, type: Type) -> Code:
    return code if code.type == type else Code(Kind.IMPLICIT, type, [code])


def _common(*types: Type) -> Type:
    """The usual arithmetic conversions."""
    size = max(4, *(each.size for each in types))
    return integer(size, all(each.signed or each.size < size for each in types))


def _other_sign(type: Type) -> Type:
    other = integer(type.size, not type.signed)
    return pointer_sized(other) if type.is_pointer_sized else other


class Sizes(Rewriter):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._unsure: set[Code] = set()
        """The values whose type has the other sign with 64 bits."""

    def visit(self, code: Code) -> Code:
        return self._typed(self.descend(code)) if code.children else code

    def _typed(self, code: Code) -> Code:
        kind, text = code.kind, code.text
        if not (code.type.is_pointer_sized or any(self._varies(_written(each)) for each in code.children)):
            return self._received(code) if kind in (Kind.CALL, Kind.RETURN) else code
        if kind == Kind.ASSIGN and text != "=" and _is_integer(code):
            return self._compound(code)
        if kind == Kind.BINARY and text in _BALANCED and all(map(_is_integer, code.children)):
            return self._balanced(code, 0)
        if kind == Kind.CONDITIONAL and _is_integer(code):
            return self._balanced(code, 1)
        if text in ("<<", ">>", "-x", "+x", "~x", ",") and _is_integer(code):
            source = code.children[-1 if text == "," else 0]
            code = code.but(type=source.type)
            if source in self._unsure:
                code = self._for_either_sign(code, 1) if text == ">>" else code
                self._unsure.add(code)
            return code
        if code.is_cast and code.type.is_float and code.operand in self._unsure:
            return self._for_either_sign(code.but(kind=Kind.CAST), 1)
        if kind == Kind.CALL and not code.function:
            return self._builtin(code)
        if kind == Kind.STATEMENT_VALUE:
            self.module.assumptions.add(NARROW_SIZES)
        return self._received(code)

    def _varies(self, code: Code) -> bool:
        is_value = code.kind == Kind.BLOCK and bool(code.children) and self._varies(code.children[-1])
        return is_value or code.type.is_pointer_sized or code in self._unsure

    def _wide_type(self, code: Code) -> Type:
        signed = code.type.signed != (code in self._unsure)
        return integer(8 if code.type.is_pointer_sized else code.type.size, signed)

    def _balanced(self, code: Code, first: int) -> Code:
        """The children from `first` on meet in one type."""
        operands = list(map(_written, code.children[first:]))
        narrow, wide = _common(*(each.type for each in operands)), _common(*map(self._wide_type, operands))
        type = narrow if narrow.size == wide.size else pointer_sized(narrow)
        is_unsure = narrow.signed != wide.signed
        is_implied = not is_unsure and self._unsure.isdisjoint(operands)
        operands = [(_implicitly if is_implied else build.convert)(each, type) for each in operands]
        is_test = code.text in COMPARISONS
        code = code.but(type=INT if is_test else type, children=[*code.children[:first], *operands])
        if is_unsure and code.text in _NEED_SIGN:
            code = self._for_either_sign(code, 2)
        if is_unsure and not is_test:
            self._unsure.add(code)
        return code

    def _for_either_sign(self, code: Code, count: int) -> Code:
        """With 64 bits, the first `count` operands have the other sign."""
        steps: Steps = []
        narrow = [self.held(each, steps) for each in code.children]
        wide = [build.convert(each, _other_sign(each.type)) for each in narrow[:count]] + narrow[count:]
        type = wide[0].type if code.type == narrow[0].type else code.type
        other = build.convert(code.but(type=type, children=wide), code.type)
        return build.sequence(steps, build.choose(_IS_WIDE, other, code.but(children=narrow)))

    def _compound(self, code: Code) -> Code:
        place, value = code.operand, _written(code.children[1])
        if not _is_integer(value) or code.text in ("<<=", ">>="):
            return code
        operation = Code(Kind.BINARY, code.type, [place, value], text=code.text[:-1])
        type = _common(place.type, value.type)
        if (type, _common(*map(self._wide_type, operation.children))) == (
            _common(place.type),
            self._wide_type(place),
        ):
            return code.but(children=[place, _implicitly(value, place.type)])
        steps: Steps = []
        place = self.stable(place, steps)
        if not value.is_pure:
            is_unsure, value = value in self._unsure, self.copied(value, steps)
            self._unsure.update([value] * is_unsure)
        result = self._balanced(operation.but(children=[place, value]), 0)
        return build.sequence(steps, build.assign(place, build.convert(result, place.type)))

    def _builtin(self, code: Code) -> Code:
        is_typed = code.text in _TYPED_BY_ARGUMENTS
        is_conversion = code.text.startswith("convert_")
        has_unsure = not self._unsure.isdisjoint(map(_written, code.children))
        if ((is_typed or is_conversion) and has_unsure) or (is_conversion and "_sat" in code.text):
            self.module.assumptions.add(NARROW_SIZES)
        if is_typed and code.operand.type.is_pointer_sized and code.type.bits == 32 and _is_integer(code):
            return code.but(type=pointer_sized(code.type))
        return code

    def _received(self, code: Code) -> Code:
        """clang shows no conversion between `size_t` and `uint`, or shows one to the other of the two."""
        types: list[Type | None] = []
        if code.function:
            types = [each.type for each in code.function.parameters]
        elif code.kind == Kind.RETURN and self.function:
            types = [self.function.result]
        elif code.kind == Kind.VARIABLE:
            types = [code.type]
        elif code.text == "=":
            types = [None, code.type]
        elif code.kind == Kind.COMPOUND_LITERAL and code.type.is_vector:
            types = [code.type.scalar] * len(code.children)
        children = list(code.children)
        for slot, (type, child) in enumerate(zip(types, code.children, strict=False)):
            if type and _is_integer(child) and (type.is_pointer_sized or child.type.is_pointer_sized):
                children[slot] = _implicitly(_written(child), type)
        result = code.function.result if code.function else code.type
        return code.but(type=result, children=children)
