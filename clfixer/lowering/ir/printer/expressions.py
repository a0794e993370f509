"""Expressions as text, with only the brackets that they need."""

import math
import struct
from collections.abc import Callable

from clfixer.frontend.tree import COMPARISONS, Kind, TypeKind
from clfixer.lowering.ir.nodes import BRACED, Code, Unsupported
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.types import Type, integer

COMMA, ASSIGNMENT, CONDITIONAL = range(3)
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_BINARY = {",": COMMA} | {each: level for level, row in enumerate(_LEVELS, 3) for each in row.split()}
_PREFIX = len(_LEVELS) + 3
_POSTFIX = _PREFIX + 1
# Compilers warn about these without brackets around another operator, and so would a reader.
_EASILY_MISREAD = frozenset({"||", "|", "^", "&", "<<", ">>"})
_SUFFIXES = {"int": "", "uint": "u", "long": "l", "ulong": "ul", "float": "f", "double": "", "half": "h"}

Text = tuple[str, int]
"""With how tightly it binds."""


class ExpressionPrinter:
    def __init__(self, names: Names, statement_value: Callable[[Code], str]) -> None:
        self._names = names
        self._printers: dict[str, Callable[[Code], Text]] = {
            Kind.INTEGER: self._integer,
            Kind.LITERAL: lambda code: (code.text, _POSTFIX) if code.text else _float(code.number, code.type),
            Kind.NAME: self._name,
            Kind.SIZEOF: lambda code: (f"sizeof({code.type.name})", _PREFIX),
            Kind.UNARY: self._unary,
            Kind.BINARY: self._binary,
            Kind.ASSIGN: self._assignment,
            Kind.CONDITIONAL: self._conditional,
            Kind.CALL: self._call,
            Kind.SUBSCRIPT: self._subscript,
            Kind.MEMBER: self._member,
            Kind.SWIZZLE: self._swizzle,
            Kind.CAST: self._cast,
            Kind.IMPLICIT: lambda code: self._printers[code.operand.kind](code.operand),
            Kind.REINTERPRET: self._reinterpret,
            Kind.COMPOUND_LITERAL: self._compound_literal,
            Kind.INITIALIZERS: self._initializers,
            Kind.STATEMENT_VALUE: lambda code: (f"({statement_value(code.operand)})", _POSTFIX),
        }

    def text(self, code: Code, level: int = COMMA) -> str:
        text, binding = self._printers[code.kind](code)
        return text if binding >= level else f"({text})"

    def initializer(self, code: Code) -> str:
        is_braced = code.kind == Kind.COMPOUND_LITERAL and code.text == BRACED
        return f"{{{self._list(code)}}}" if is_braced else self.text(code, ASSIGNMENT)

    def _list(self, code: Code) -> str:
        return ", ".join([self.text(child, ASSIGNMENT) for child in code.children])

    def _name(self, code: Code) -> Text:
        name = self._names.of.get(code.variable)
        if name is None:
            raise Unsupported(f"the use of `{code.variable.name}` before its declaration")
        return name, _POSTFIX

    def _integer(self, code: Code) -> Text:
        value, type = code.value, code.type
        digits = f"{value:#x}" if value > 0xFFFF else str(value)
        if type.name not in _SUFFIXES:
            return f"({type.name}){digits}", _PREFIX
        if type.signed and value == type.limits[0]:
            return f"({value + 1}{_SUFFIXES[type.name]} - 1)", _POSTFIX
        return digits + _SUFFIXES[type.name], _PREFIX if value < 0 else _POSTFIX

    def _unary(self, code: Code) -> Text:
        if code.text[0] == "x":
            return self.text(code.operand, _POSTFIX) + code.text[1:], _POSTFIX
        operator, operand = code.text[:-1], self.text(code.operand, _PREFIX)
        return operator + (" " if operand[0] == operator[0] else "") + operand, _PREFIX

    def _binary(self, code: Code) -> Text:
        (left, right), operator = code.children, code.text
        level = _BINARY[operator]
        if operator == ",":
            return f"{self.text(left)}, {self.text(right)}", COMMA
        left_level, right_level = level, level + 1
        if operator in COMPARISONS:
            left_level = right_level = _BINARY["<<"]
        elif operator in _EASILY_MISREAD:
            right_level = _BINARY["&&"] + 1 if operator == "||" else _PREFIX
            left_level = level if left.text == operator else right_level
        return f"{self.text(left, left_level)} {operator} {self.text(right, right_level)}", level

    def _assignment(self, code: Code) -> Text:
        place, value = code.children
        return f"{self.text(place, _PREFIX)} {code.text} {self.text(value, ASSIGNMENT)}", ASSIGNMENT

    def _conditional(self, code: Code) -> Text:
        condition, then, otherwise = code.children
        arms = f"{self.text(then, CONDITIONAL + 1)} : {self.text(otherwise, CONDITIONAL)}"
        return f"{self.text(condition, CONDITIONAL + 1)} ? {arms}", CONDITIONAL

    def _call(self, code: Code) -> Text:
        name = self._names.of[code.function] if code.function else code.text
        return f"{name}({self._list(code)})", _POSTFIX

    def _subscript(self, code: Code) -> Text:
        return f"{self.text(code.operand, _POSTFIX)}[{self.text(code.children[1])}]", _POSTFIX

    def _member(self, code: Code) -> Text:
        record = code.operand
        if record.kind == Kind.UNARY and record.text == "*x":
            return f"{self.text(record.operand, _POSTFIX)}->{code.field.name}", _POSTFIX
        return f"{self.text(record, _POSTFIX)}.{code.field.name}", _POSTFIX

    def _swizzle(self, code: Code) -> Text:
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
        type = self._names.declarator(code.type)
        if code.type.is_vector:
            return f"({type})({self._list(code)})", _PREFIX
        return f"({type}){self.text(code.operand)}", _PREFIX

    def _initializers(self, code: Code) -> Text:
        is_union = code.type.kind == TypeKind.RECORD and code.type.record.is_union and code.children
        values = ", ".join(map(self.initializer, code.children))
        return "{" + (f".{code.field.name} = " if is_union else "") + values + "}", _POSTFIX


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
