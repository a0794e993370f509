"""Prints expressions, with only the brackets that they need."""

import math
import struct
from collections.abc import Callable
from typing import Any

from clfixer.core.lazy import LazyTable
from clfixer.frontend.tree import COMPARISONS
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.types import Type, integer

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
    def __init__(self, names: Names, statement_value: Callable[[Code], str]) -> None:
        self._names = names
        printers: dict[type, Callable[[Any], Text]] = {
            ir.Integer: self._integer,
            ir.Float: lambda code: _float(code.value, code.type),
            ir.String: lambda code: (code.spelling, _POSTFIX),
            ir.Name: self._name,
            ir.SizeOf: lambda code: (f"sizeof({code.type.name})", _PREFIX),
            ir.Operation: lambda code: self._unary(code.operator, code.operand),
            ir.Address: lambda code: self._unary("&x", code.operand),
            ir.Dereference: lambda code: self._unary("*x", code.operand),
            ir.Binary: self._binary,
            ir.Comma: lambda code: (", ".join(map(self.text, code.children)), COMMA),
            ir.Assign: self._assignment,
            ir.Conditional: self._conditional,
            ir.FunctionCall: lambda code: (f"{names.of[code.function]}({self._list(code)})", _POSTFIX),
            ir.BuiltinCall: lambda code: (f"{code.name}({self._list(code)})", _POSTFIX),
            ir.Subscript: self._subscript,
            ir.Member: self._member,
            ir.Swizzle: self._swizzle,
            ir.Cast: self._cast,
            ir.Implicit: self._operand,
            ir.NonNull: self._operand,
            ir.Reinterpret: self._reinterpret,
            ir.VectorLiteral: lambda code: (f"({code.type.name})({self._list(code)})", _PREFIX),
            ir.CompoundLiteral: self._compound_literal,
            ir.Initializers: self._initializers,
            ir.StatementValue: lambda code: (f"({statement_value(code.operand)})", _POSTFIX),
        }
        # A class that is not listed is printed as its base class is.
        self._printers = LazyTable[type, Callable[[Any], Text]](
            lambda kind: next(filter(None, map(printers.get, kind.__mro__)))
        )

    def text(self, code: Code, level: int = COMMA) -> str:
        text, binding = self._printers[type(code)](code)
        return text if binding >= level else f"({text})"

    def initializer(self, code: Code) -> str:
        return f"{{{self._list(code)}}}" if isinstance(code, ir.BracedVector) else self.text(code, ASSIGNMENT)

    def _operand(self, code: Code) -> Text:
        return self._printers[type(code.operand)](code.operand)

    def _list(self, code: Code) -> str:
        return ", ".join([self.text(child, ASSIGNMENT) for child in code.children])

    def _name(self, code: ir.Name) -> Text:
        name = self._names.of.get(code.variable)
        if name is None:
            raise Unsupported(f"the use of `{code.variable.name}` before its declaration")
        return name, _POSTFIX

    def _integer(self, code: ir.Integer) -> Text:
        value, type = code.value, code.type
        digits = f"{value:#x}" if value > 0xFFFF else str(value)
        if type.name not in _SUFFIXES:
            return f"({type.name}){digits}", _PREFIX
        if type.signed and value == type.limits[0]:
            return f"({value + 1}{_SUFFIXES[type.name]} - 1)", _POSTFIX
        return digits + _SUFFIXES[type.name], _PREFIX if value < 0 else _POSTFIX

    def _unary(self, operator: str, operand: Code) -> Text:
        if operator[0] == "x":
            return self.text(operand, _POSTFIX) + operator[1:], _POSTFIX
        sign, text = operator[:-1], self.text(operand, _PREFIX)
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
        return f"{self.text(left, left_level)} {operator} {self.text(right, right_level)}", level

    def _assignment(self, code: ir.Assign) -> Text:
        place, value = code.children
        return f"{self.text(place, _PREFIX)} {code.operator} {self.text(value, ASSIGNMENT)}", ASSIGNMENT

    def _conditional(self, code: Code) -> Text:
        condition, then, otherwise = code.children
        arms = f"{self.text(then, CONDITIONAL + 1)} : {self.text(otherwise, CONDITIONAL)}"
        return f"{self.text(condition, CONDITIONAL + 1)} ? {arms}", CONDITIONAL

    def _subscript(self, code: Code) -> Text:
        return f"{self.text(code.operand, _POSTFIX)}[{self.text(code.children[1])}]", _POSTFIX

    def _member(self, code: ir.Member) -> Text:
        record = code.operand
        if isinstance(record, ir.Dereference):
            return f"{self.text(record.operand, _POSTFIX)}->{code.field.name}", _POSTFIX
        return f"{self.text(record, _POSTFIX)}.{code.field.name}", _POSTFIX

    def _swizzle(self, code: ir.Swizzle) -> Text:
        count, lanes = code.operand.type.count, code.lanes
        if count == 3 and 3 in lanes:
            # Only `.hi` and `.odd` can name the lane that a 3-vector pads with.
            accessor = "hi" if lanes == (2, 3) else "odd" if lanes == (1, 3) else None
            if accessor is None:
                raise Unsupported("the fourth lane of a 3-vector")
        elif count <= 4 and len(lanes) <= 4:
            accessor = "".join(["xyzw"[lane] for lane in lanes])
        else:
            accessor = "s" + "".join([f"{lane:x}" for lane in lanes])
        return f"{self.text(code.operand, _POSTFIX)}.{accessor}", _POSTFIX

    def _cast(self, code: Code) -> Text:
        type = self._names.declarator(code.type)
        if code.type.is_vector:
            return f"({type})({self.text(code.operand, ASSIGNMENT)})", _PREFIX
        return f"({type}){self.text(code.operand, _PREFIX)}", _PREFIX

    def _reinterpret(self, code: Code) -> Text:
        type = code.type
        if not (type.bits or type.is_float):
            raise Unsupported("`__builtin_astype` to this type")
        name = integer(type.size, type.signed).name if type.is_pointer_sized else type.name
        return f"as_{name}({self.text(code.operand, ASSIGNMENT)})", _POSTFIX

    def _compound_literal(self, code: Code) -> Text:
        return f"({self._names.declarator(code.type)}){self.text(code.operand)}", _PREFIX

    def _initializers(self, code: Code) -> Text:
        designator = f".{code.field.name} = " if isinstance(code, ir.UnionInitializer) else ""
        return "{" + designator + ", ".join(map(self.initializer, code.children)) + "}", _POSTFIX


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
