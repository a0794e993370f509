"""Keeps `long long`, which has 128 bits in OpenCL C, as four words with the lowest first."""

from clfixer.lowering.emulation.switches import numbered_switch
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary, call
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import BOOL, FLOAT, INT, PAIR, UINT, VOID, Type, integer, vector
from clfixer.lowering.rewriter import Retyper

_QUAD = vector(UINT, 4)
_EITHER_SIGN = {"+": "add", "-": "sub", "*": "mul", "-x": "negate", "<<": "shl"}
_BY_SIGN = {"/": "div", "%": "rem", ">>": "shr"}

LONG_LONG = Feature(
    "long long", lambda contents: any(type.bits == 128 for type in contents.types), lambda target: False
)


class LongLong(Retyper):
    needs_any = removes = (LONG_LONG,)
    # Through these it runs before all passes that look at types.
    introduces = (
        features.AMBIGUOUS_SIGN,
        features.WIDE_INTEGER,
        features.BARE_CONDITION,
        features.COMMA_STATEMENT,
    )

    def replacement(self, type: Type) -> Type | None:
        return _QUAD if type.bits == 128 else None

    def visit(self, code: Code) -> Code:
        if not any(each.type.bits == 128 for each in (code, *code.children)):
            return self.descend(code)
        if isinstance(code, ir.Integer):
            return _constant(code.value)
        if isinstance(code, ir.Definition):
            code.variable.constant = None if code.type.bits == 128 else code.variable.constant
        if isinstance(code, ir.Write) and code.operator != "=":
            return self.visit(self.spelled_out(code))
        if isinstance(code, ir.Switch) and code.operand.type.bits == 128:
            return numbered_switch(self, code, lambda value, label: _equal(value, _constant(label)))
        if isinstance(code, ir.Conversion):
            return _converted(self.visit(code.operand), code.operand.type, code.type)
        code = code.but(children=[_as_used(code, slot) for slot in range(len(code.children))])
        new = self.descend(code)
        if isinstance(code, (ir.Binary, ir.Unary)) and code.operand.type.bits == 128:
            return _operation(code.operator, code.operand.type.signed, new)
        return new


def _as_used(code: Code, slot: int) -> Code:
    """A child, without the bits that a condition, a count, an index or `printf` has no use for."""
    child = code.children[slot]
    if isinstance(code, ir.Binary) and code.operator in ("<<", ">>") and slot:
        return build.convert(child, UINT)
    if child.type.bits != 128:
        return child
    if slot in features.conditions(code):
        return binary(child, "!=", build.number(0, child.type))
    is_index = isinstance(code, ir.Subscript) or (isinstance(code, ir.Binary) and code.type.is_pointer)
    return build.convert(child, integer(8, True)) if is_index or isinstance(code, ir.BuiltinCall) else child


def _constant(value: int) -> Code:
    return build.join(_QUAD, [build.number(value >> shift, UINT) for shift in (0, 32, 64, 96)])


def _helper(name: str, *arguments: Code, signed: bool | None = None, type: Type = _QUAD) -> Code:
    return call(f"clfixer_{'' if signed is None else 'us'[signed]}{name}128", type, *arguments)


def _equal(left: Code, right: Code) -> Code:
    return _helper("equal", left, right, type=INT)


def _operation(operator: str, signed: bool, new: Code) -> Code:
    if operator in _EITHER_SIGN:
        return _helper(_EITHER_SIGN[operator], *new.children)
    if operator in _BY_SIGN:
        return _helper(_BY_SIGN[operator], *new.children, signed=signed)
    if operator not in ir.TESTS:
        return new
    operands = new.children if operator in ("<", ">=") else new.children[::-1]
    result = (
        _equal(*operands) if operator in ("==", "!=") else _helper("less", *operands, signed=signed, type=INT)
    )
    return build.unary("!x", result) if operator in ("!=", "<=", ">=") else result


def _converted(value: Code, given: Type, type: Type) -> Code:
    if type == VOID or given.bits == type.bits:
        return build.convert(value, VOID) if type == VOID else value
    if given.is_pointer or type.is_pointer or 64 in (given.float_bits, type.float_bits):
        raise Unsupported("a conversion between `long long` and a pointer or `double`")
    if given.is_float:
        return _helper("from_float", build.convert(value, FLOAT))
    if given.bits == 128:
        if type == BOOL:
            return build.convert(build.unary("!x", _equal(value, _constant(0))), BOOL)
        if type.is_float:
            return build.convert(_helper("to_float", value, signed=given.signed, type=FLOAT), type)
        if type.scalar.size <= 4 and not type.is_pointer_sized:
            return build.convert(build.swizzle(value, [0]), type)
        return build.convert(build.reinterpret(build.swizzle(value, [0, 1]), integer(8, False)), type)
    if isinstance(value, ir.Integer):
        return _constant(value.value)
    pair = build.reinterpret(build.convert(value, integer(8, given.signed)), PAIR)
    return _helper("extend", pair) if given.signed else build.join(_QUAD, [pair, build.number(0, PAIR)])
