"""Finds pointers kept in buffers, tables and linked structs, which clspv refuses or crashes on."""

from collections.abc import Iterator

from clfixer.analysis.syntax.type_layout import buffers, held, members, tables
from clfixer.analysis.syntax.type_mentions import struct_memories
from clfixer.edits.edit import Remark
from clfixer.frontend.tree import Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    holders = {_pointer_member(held(each)): each for each in reversed(unit.analysis(buffers))}
    for field, buffer in holders.items():
        if field:
            yield Report(
                field.name_span,
                "error",
                f"`{field.name}` is a pointer inside a buffer, which clspv refuses",
                (
                    Remark(f"`{buffer.name}` holds this struct", buffer.name_span),
                    Remark("pass what it points to as an argument of its own, and store an index here"),
                ),
            )
    for table in tables(unit):
        type = table.type
        is_array_of_pointers = type.kind == TypeKind.ARRAY and type.innermost.kind == TypeKind.POINTER
        if table.initializer and (is_array_of_pointers or _pointer_member(type)):
            message = f"the table `{table.name}` holds pointers, on which clspv crashes"
            advice = Remark("put the data in one array, with a dimension more or with a table of indices")
            yield Report(table.name_span, "error", message, (advice,), lowering=POINTER_OFFSETS)
    links = {_self_pointer(held(each)): None for each in unit.analysis(struct_memories)}
    for link in links:
        if link and link not in holders:
            message = f"`{link.name}` points to its own struct, which clspv refuses"
            yield Report(link.name_span, "error", message, (Remark("store an index in its place"),))


def _self_pointer(record: Type) -> Node | None:
    pointers = (field for field in record.fields if field.type.innermost.kind == TypeKind.POINTER)
    return next(
        (field for field in pointers if field.type.innermost.element.identity == record.identity), None
    )


def _pointer_member(type: Type) -> Node | None:
    return next((field for field in members(type) if field.type.innermost.kind == TypeKind.POINTER), None)


RULE = Rule("stored-pointer", check, fixable=True)
