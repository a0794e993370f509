"""Prints names and types. A name is the original one, unless that would hide another."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count

from clfixer.frontend import TypeKind
from clfixer.lowering.ir.nodes import Function, Variable
from clfixer.lowering.ir.types import Field, Record, Type


def attribute(text: str) -> str:
    return f"__attribute__(({text}))" if text else ""


def words(*parts: str) -> str:
    return " ".join(filter(None, parts))


class Names:
    def __init__(self, reserved: Iterable[str], has_generic: bool) -> None:
        self._has_generic = has_generic
        self.of: dict[Variable | Function, str] = {}
        self.record_definitions: list[str] = []
        self._visible = set(reserved)
        self._tags: dict[Record, str] = {}

    def introduce(self, named: Variable | Function, is_fixed: bool = False) -> str:
        self.of[named] = name = named.name if is_fixed else unused(named.name, self._visible)
        self._visible.add(name)
        return name

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = set(self._visible)
        yield
        self._visible = outer

    def declarator(self, type: Type, name: str = "", qualifiers: str = "") -> str:
        """`name` declared as a `type` with those qualifiers; the type alone without a name."""
        if type.kind == TypeKind.ARRAY:
            name = f"({name})" if name.startswith("*") else name
            return self.declarator(type.element, f"{name}[{type.count}]", qualifiers)
        if type.is_pointer:
            space = "" if type.space == "private" and not self._has_generic else f"__{type.space}"
            return self.declarator(type.element, "*" + words(qualifiers, name), words(space, type.qualifiers))
        return words(qualifiers, self._record(type.record) if type.definition else type.name, name)

    def variable(self, variable: Variable) -> str:
        space = "" if variable.space == "private" else f"__{variable.space}"
        declared = self.declarator(variable.type, self.introduce(variable), words(space, variable.qualifiers))
        return words(variable.storage, declared, attribute(variable.attributes))

    def _field(self, field: Field) -> str:
        return words(self.declarator(field.type, field.name, field.qualifiers), attribute(field.attributes))

    def _record(self, record: Record) -> str:
        keyword = "union" if record.is_union else "struct"
        if record not in self._tags:
            self._tags[record] = tag = unused(record.name, set(self._tags.values()))
            fields = "".join(f" {self._field(each)};" for each in record.fields)
            head = words(keyword, attribute(record.attributes), tag)
            self.record_definitions.append(f"{head} {{{fields} }};")
        return f"{keyword} {self._tags[record]}"


def unused(name: str, taken: set[str]) -> str:
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken)
