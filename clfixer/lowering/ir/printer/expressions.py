"""Prints expressions, with only the brackets that they need."""

import math
import struct
from collections.abc import Iterator

from clfixer.frontend import COMPARISONS
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.types import Type

COMMA, ASSIGNMENT, CONDITIONAL = range(3)
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_BINARY = {each: level for level, row in enumerate(_LEVELS, 3) for each in row.split()}
_PREFIX = len(_LEVELS) + 3
_POSTFIX = _PREFIX + 1
# Compilers warn about these without brackets around another operator, and so would a reader.
_EASILY_MISREAD = frozenset({"||", "|", "^", "&", "<<", ">>"})
_SUFFIXES = {"int": "", "uint": "u", "long": "l", "ulong": "ul", "float": "f", "double": "", "half": "h"}

Text = tuple[str, int]
"""An expression's text, and how tightly it binds."""


class ExpressionPrinter:
    def __init__(self, names: Names) -> None:
        self.names = names

    def block(self, code: Code) -> str:
        """The block of a `({ })`, on one line."""
        raise NotImplementedError

    def expression(self, code: Code, level: int = COMMA) -> str:
        text, binding = self._text(code)
        return text if binding >= level else f"({text})"

    def initializer(self, code: Code) -> str:
        is_braced = isinstance(code, ir.BracedVector)
        return f"{{{self._list(code)}}}" if is_braced else self.expression(code, ASSIGNMENT)

    def _members(self, code: ir.Initializers) -> Iterator[str]:
        name, previous = f".{code.field.name} = " if isinstance(code, ir.UnionInitializer) else "", -1
        for position, member in code.listed():
            yield (name if position == previous + 1 else f"[{position}] = ") + self.initializer(member)
            previous = position

    def _list(self, code: Code) -> str:
        texts = [self.expression(child, ASSIGNMENT) for child in code.children]
        if isinstance(code, (ir.VectorLiteral, ir.BracedVector)) and code.operand.type.is_vector:
            # clang merges a bare swizzle into the shuffle before it, and hangs if that became a constant.
            for at, child in enumerate(code.children[1:], 1):
                if isinstance(child, ir.Swizzle) and not isinstance(code.operand, ir.Swizzle):
                    texts[at] = f"({texts[at]})"
        return ", ".join(texts)

    def _text(self, code: Code) -> Text:
        type, children, text = code.type, code.children, self.expression
        match code:
            case ir.Name():
                if code.variable not in self.names.of:
                    raise Unsupported(f"the use of `{code.variable.name}` before its declaration")
                return self.names.of[code.variable], _POSTFIX
            case ir.Binary():
                return self._binary(code)
            case ir.Integer():
                return _integer(code.value, type)
            case ir.Implicit() | ir.NonNull():
                return self._text(code.operand)
            case ir.Assign():
                place, value = text(children[0], _PREFIX), text(children[1], ASSIGNMENT)
                return f"{place} {code.operator} {value}", ASSIGNMENT
            case ir.Subscript():
                return f"{text(code.operand, _POSTFIX)}[{text(children[1])}]", _POSTFIX
            case ir.Swizzle():
                return f"{text(code.operand, _POSTFIX)}.{_accessor(code)}", _POSTFIX
            case ir.Cast() | ir.VectorLiteral() if type.is_vector:
                return f"({type.name})({self._list(code)})", _PREFIX
            case ir.Cast() | ir.CompoundLiteral():
                return f"({self.names.declarator(type)}){text(code.operand, _PREFIX)}", _PREFIX
            case ir.BuiltinCall():
                return f"{code.name}({self._list(code)})", _POSTFIX
            case ir.FunctionCall():
                return f"{self.names.of[code.function]}({self._list(code)})", _POSTFIX
            case ir.Reinterpret():
                if not (type.bits or type.is_float):
                    raise Unsupported("`__builtin_astype` to this type")
                return f"as_{type.opencl_name}({self._list(code)})", _POSTFIX
            case ir.Operation():
                return self._unary(code.operator, code.operand)
            case ir.Address() | ir.Dereference():
                return self._unary("&x" if isinstance(code, ir.Address) else "*x", code.operand)
            case ir.Comma():
                return ", ".join(map(text, children)), COMMA
            case ir.Conditional():
                condition, then = (text(each, CONDITIONAL + 1) for each in children[:2])
                choice = f"{condition} ? {then} : {text(children[2], CONDITIONAL)}"
                is_promoted = type.is_small_integer and not type.is_vector
                return (f"({type.name})({choice})", _PREFIX) if is_promoted else (choice, CONDITIONAL)
            case ir.Member(operand=ir.Dereference(operand=pointer)):
                return f"{text(pointer, _POSTFIX)}->{code.field.name}", _POSTFIX
            case ir.Member():
                return f"{text(code.operand, _POSTFIX)}.{code.field.name}", _POSTFIX
            case ir.Float():
                return _float(code.value, type)
            case ir.String():
                return code.spelling, _POSTFIX
            case ir.SizeOf():
                return f"sizeof({type.name})", _PREFIX
            case ir.Initializers():
                return "{" + ", ".join(self._members(code)) + "}", _POSTFIX
            case ir.Empty():
                return "", _POSTFIX
        assert isinstance(code, ir.StatementValue)
        return f"({self.block(code.operand)})", _POSTFIX

    def _unary(self, operator: str, operand: Code) -> Text:
        if operator[0] == "x":
            return self.expression(operand, _POSTFIX) + operator[1:], _POSTFIX
        sign, text = operator[:-1], self.expression(operand, _PREFIX)
        return sign + (" " if text[0] == sign[0] else "") + text, _PREFIX

    def _binary(self, code: ir.Binary) -> Text:
        (left, right), operator = code.children, code.operator
        level = _BINARY[operator]
        left_level, right_level = level, level + 1
        if operator in COMPARISONS:
            left_level = right_level = _BINARY["<<"]
        elif operator in _EASILY_MISREAD:
            right_level = _BINARY["&&"] + 1 if operator == "||" else _PREFIX
            left_level = level if isinstance(left, ir.Binary) and left.operator == operator else right_level
        return f"{self.expression(left, left_level)} {operator} {self.expression(right, right_level)}", level


def _accessor(code: ir.Swizzle) -> str:
    count, lanes = code.operand.type.count, code.lanes
    if count == 3 and 3 in lanes:
        # Only `.hi` and `.odd` can name the lane that a 3-vector pads with.
        if lanes not in ((2, 3), (1, 3)):
            raise Unsupported("the fourth lane of a 3-vector")
        return "hi" if lanes == (2, 3) else "odd"
    if count <= 4 and len(lanes) <= 4:
        return "".join(["xyzw"[lane] for lane in lanes])
    return "s" + "".join([f"{lane:x}" for lane in lanes])


def _integer(value: int, type: Type) -> Text:
    digits = f"{value:#x}" if value > 0xFFFF else str(value)
    if type.name not in _SUFFIXES:
        return f"({type.name}){digits}", _PREFIX
    if type.signed and value == type.limits[0]:
        return f"({value + 1}{_SUFFIXES[type.name]} - 1)", _POSTFIX
    return digits + _SUFFIXES[type.name], _PREFIX if value < 0 else _POSTFIX


def _float(value: float, type: Type) -> Text:
    if math.isnan(value):
        return "NAN", _POSTFIX
    binding = _PREFIX if math.copysign(1, value) < 0 else _POSTFIX
    if math.isinf(value):
        return "-INFINITY" if value < 0 else "INFINITY", binding
    if type.size == 4 and abs(value) < 3e38:
        # The shortest digits that give the same float.
        exact = struct.pack("f", value)
        value = next(near for n in range(1, 18) if struct.pack("f", near := float(f"{value:.{n}g}")) == exact)
    return repr(value) + _SUFFIXES[type.name], binding
