"""Brings initialisers, with their designators and missing braces, into one positional form."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from clfixer.frontend import TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import Field, Record, Type


class Item(NamedTuple):
    designators: Sequence[str | int]
    value: "Code | list[Item]"


def path_to(record: Record, name: str) -> list[Field]:
    """The fields that lead to a member, through anonymous ones. Empty if there is no such member."""
    for field in record.fields:
        if field.name == name:
            return [field]
        if field.name.startswith("clfixer_member") and (rest := path_to(field.type.record, name)):
            return [field, *rest]
    return []


def _string_bytes(literal: ir.String) -> bytes:
    if not literal.spelling.startswith('"'):
        raise Unsupported("a wide string")
    text: bytes = ast.literal_eval("b" + literal.spelling.replace("\\e", "\\033"))
    return text + b"\0"


def initializer(type: Type, value: Code | list[Item]) -> Code:
    if isinstance(value, Code):
        if isinstance(value, ir.String) and type.kind == TypeKind.ARRAY:
            characters = [build.number(each, type.element) for each in _string_bytes(value)]
            return ir.Initializers(type, *characters[: type.count])
        return value if value.type == type else ir.Implicit(type, value)
    if type.is_aggregate:
        first = value[0].value if len(value) == 1 and not value[0].designators else None
        if isinstance(first, ir.String) and type.kind == TypeKind.ARRAY and type.element.bits:
            return initializer(type, first)
        return _Aggregate(type).filled(value)
    if not value:
        return build.zero_of(type)
    if not type.is_vector:
        return initializer(type, value[0].value)
    parts = [
        part if isinstance(part, Code) and part.type.is_vector else initializer(type.scalar, part)
        for _, part in value
    ]
    if sum(part.type.count for part in parts) != type.count:
        raise Unsupported("a vector initialiser that leaves lanes out")
    return ir.BracedVector(type, *parts)


class _Aggregate:
    """A struct, union or array that is being filled in, as C's rules for initialiser lists describe."""

    def __init__(self, type: Type) -> None:
        self.type = type
        self.values: dict[int, Code | _Aggregate] = {}
        self.next = 0

    def filled(self, items: list[Item]) -> Code:
        open_ones = [self]
        for designators, value in items:
            if designators:
                open_ones = self._designated(designators)
            while len(open_ones) > 1 and open_ones[-1]._is_full():
                open_ones.pop()
            if open_ones[-1]._is_full():
                continue  # clang warns of the excess and ignores it.
            while not _fills(value, type := open_ones[-1]._type_at(open_ones[-1].next)):
                open_ones.append(open_ones[-1]._enter())
            open_ones[-1]._put(initializer(type, value))
        return self._code()

    def _designated(self, designators: Sequence[str | int]) -> list["_Aggregate"]:
        open_ones = [self]
        for depth, designator in enumerate(designators):
            if depth:
                open_ones.append(open_ones[-1]._enter())
            if isinstance(designator, int):
                open_ones[-1].next = designator
                continue
            for step, field in enumerate(path_to(open_ones[-1].type.record, designator)):
                if step:
                    open_ones.append(open_ones[-1]._enter())
                open_ones[-1].next = open_ones[-1].type.record.fields.index(field)
        return open_ones

    def _is_full(self) -> bool:
        return self.next >= self.type.member_count

    def _type_at(self, index: int) -> Type:
        return self.type.member(index)[1]

    def _enter(self) -> "_Aggregate":
        inner = self.values.get(self.next) or _Aggregate(self._type_at(self.next))
        if isinstance(inner, Code) or not inner.type.is_aggregate:
            raise Unsupported("an initialiser that overrides another")
        inner.next = 0
        self._put(inner)
        return inner

    def _put(self, value: "Code | _Aggregate") -> None:
        if self.type.is_union:
            self.values, self.next = {self.next: value}, len(self.type.record.fields)
        else:
            self.values[self.next] = value
            self.next += 1

    def _code(self) -> Code:
        given = {at: each if isinstance(each, Code) else each._code() for at, each in self.values.items()}
        if given and self.type.is_union:
            [(index, value)] = given.items()
            return ir.UnionInitializer(self.type, self.type.record.fields[index], value)
        return build.initializers(self.type, given)


def _fills(value: Code | list[Item], type: Type) -> bool:
    """Whether the value is for all of that type, and not for its first part."""
    if isinstance(value, list) or value.type == type:
        return True
    if type.is_vector and not value.type.is_vector:
        raise Unsupported("a vector initialiser without braces")
    is_text = isinstance(value, ir.String) and type.kind == TypeKind.ARRAY and type.element.bits == 8
    return is_text or not type.is_aggregate
