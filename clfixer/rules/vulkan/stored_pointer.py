"""Finds pointers kept in buffers, tables and linked structs, which clspv refuses or crashes on."""

from collections.abc import Iterator

from clfixer.analysis.syntax.type_layout import buffers, held, members, tables
from clfixer.analysis.syntax.type_mentions import struct_memories
from clfixer.frontend import Node, Type, TypeKind, Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    holders = {_pointer_member(held(each)): each for each in reversed(unit.analysis(buffers))}
    for field, buffer in holders.items():
        if field:
            message = f"`{field.name}` is a pointer inside a buffer, which clspv refuses"
            cause = Remark(f"`{buffer.name}` holds this struct", buffer.name_span)
            advice = Remark("pass what it points to as an argument of its own, and store an index here")
            yield Report(field.name_span, "error", message, (cause, advice))
    for table in tables(unit):
        type = table.type
        is_array_of_pointers = type.kind == TypeKind.ARRAY and type.innermost.kind == TypeKind.POINTER
        if table.initializer and (is_array_of_pointers or _pointer_member(type)):
            message = f"the table `{table.name}` holds pointers, on which clspv crashes"
            advice = Remark("put the data in one array, with a dimension more or with a table of indices")
            yield Report(table.name_span, "error", message, (advice,), lowering=POINTER_OFFSETS)
    for record in map(held, unit.analysis(struct_memories)):
        pointers = (each for each in record.fields if each.type.innermost.kind == TypeKind.POINTER)
        links = (each for each in pointers if each.type.innermost.element.identity == record.identity)
        if (link := next(links, None)) and link not in holders:
            message = f"`{link.name}` points to its own struct, which clspv refuses"
            yield Report(link.name_span, "error", message, (Remark("store an index in its place"),))


def _pointer_member(type: Type) -> Node | None:
    return next((field for field in members(type) if field.type.innermost.kind == TypeKind.POINTER), None)


RULE = Rule("stored-pointer", check, fixable=True, compiler="clspv")
