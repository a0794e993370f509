"""Lifts the front end's types into the IR's, keeping the layout of records."""

import re
from dataclasses import replace

from clfixer.core.lazy import LazyTable
from clfixer.frontend import TypeKind, details, tree
from clfixer.lowering.ir import types
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.lowering.ir.types import Field, Record, Type

_OPAQUE = re.compile(r"(__\w+ )?image\w+_t|sampler_t|event_t")
_ATOMIC = re.compile(r"_Atomic\((unsigned )?(int|float)\)")


def qualifiers(type: tree.Type) -> str:
    while type.kind == TypeKind.ARRAY and not (type.const or type.volatile):
        type = type.element
    present = {"const": type.const, "volatile": type.volatile, "restrict": details.is_restrict(type)}
    return " ".join(word for word in present if present[word])


def space(type: tree.Type) -> str:
    while type.kind == TypeKind.ARRAY and not type.space:
        type = type.element
    return type.space or "private"


class TypeLifter(LazyTable[tree.Type, Type]):
    def __init__(self) -> None:
        super().__init__(self._lift)
        self._records: dict[int, Type] = {}

    def pointer_to(self, element: tree.Type, size: int, array: tree.Type | None = None) -> Type:
        """Pass the `array` that decays, if any: libclang shows its elements' qualifiers only on it."""
        qualified = array or element
        if not self[element].is_aggregate and 0 < element.alignment < element.size:
            raise Unsupported(f"the lowered alignment of `{element.spelling}`")
        return replace(types.pointer(self[element], space(qualified), qualifiers(qualified)), size=size)

    def _lift(self, type: tree.Type) -> Type:
        kind = type.kind
        if kind == TypeKind.INTEGER:
            plain = types.integer(type.size, type.signed)
            return types.pointer_sized(plain) if type.pointer_sized else plain
        if kind == TypeKind.FLOAT and (name := type.opencl_name):
            return Type(kind, name, type.size)
        if kind == TypeKind.VECTOR and type.count in (2, 3, 4, 8, 16):
            return types.vector(self[type.element], type.count)
        if kind == TypeKind.POINTER:
            return self.pointer_to(type.element, type.size)
        if kind == TypeKind.ARRAY:
            return types.array(self[type.element], max(type.count, 0))
        if kind == TypeKind.RECORD:
            # One that is only declared has no size, and pointers to it can only be handed on.
            return self._record(type) if type.size >= 0 else types.VOID
        if kind in (TypeKind.VOID, TypeKind.BOOL):
            return types.VOID if kind == TypeKind.VOID else types.BOOL
        if _OPAQUE.fullmatch(type.identity):
            return Type(TypeKind.OTHER, type.identity)
        if atomic := _ATOMIC.fullmatch(type.identity):
            return Type(TypeKind.OTHER, f"atomic_{'u' if atomic[1] else ''}{atomic[2]}", 4)
        raise Unsupported(f"the type `{type.spelling}`")

    def _record(self, type: tree.Type) -> Type:
        key = details.record_key(type)
        if key not in self._records:
            record = Record(details.record_name(type) or "anonymous", type.is_union)
            self._records[key] = Type(TypeKind.RECORD, size=type.size, definition=record)
            for index, each in enumerate(type.fields):
                name = details.field_name(each) or f"clfixer_member{index}"
                record.fields.append(Field(name, self[each.type], each.offset, qualifiers(each.type)))
            parts = [part for each in record.fields for part in each.type.parts()]
            if any(part.is_pointer for part in parts):
                for held in (record, *(part.record for part in parts if part.definition)):
                    held.is_beside_pointer = True
            _keep_layout(record, type.size, type.alignment)
        return self._records[key]


def _keep_layout(record: Record, size: int, alignment: int) -> None:
    """Give the record attributes that reproduce its offsets and size, whatever set them in the source."""
    record.alignment = alignment
    natural = max((field.type.alignment for field in record.fields), default=1)
    is_misaligned = any(field.offset % field.type.alignment for field in record.fields)
    record.is_packed = natural > alignment or is_misaligned
    end = 0
    for field in record.fields:
        step = 1 if record.is_packed else field.type.alignment
        start = 0 if record.is_union else end
        if start + -start % step != field.offset:
            step = next(1 << bit for bit in range(32) if start + -start % (1 << bit) == field.offset)
            field.attributes = f"aligned({step})"
        end = max(end, field.offset + field.type.size)
    if record.fields and end + -end % alignment != size:
        raise Unsupported(f"the layout of `{record.name}`")
    if record.is_packed:
        record.attributes = f"packed, aligned({alignment})"
    elif alignment > natural:
        record.attributes = f"aligned({alignment})"
