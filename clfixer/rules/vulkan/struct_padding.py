"""Finds padding in the structs of a buffer, which clspv cannot lay out without 8-bit integers."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from clfixer.analysis.clspv.constant_propagation import moves
from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.syntax.declarations import is_complete_program, written_declaration
from clfixer.analysis.syntax.type_layout import HOST_SPACES, buffers, held, parts, space_of, tables
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target

_WORD = 4


class _Gap(NamedTuple):
    before: Node
    after: Node | None
    size: int


def check(unit: Unit, target: Target) -> Iterator[Report]:
    reported = set()
    for memory in (*unit.analysis(buffers), *tables(unit)):
        for record in parts(held(memory)):
            gaps = list(_byte_gaps(record))
            if not gaps or record.identity in reported or space_of(memory) not in HOST_SPACES:
                continue
            steps = (step for use in uses_of(unit, memory) for step in use.path.steps)
            certainty = moves(unit, (step for step in steps if step.stride.kind == TypeKind.RECORD))
            if certainty != "no":
                reported.add(record.identity)
                before, after, size = gaps[0]
                place = f"before `{after.name}`" if after else f"after `{before.name}`"
                message = f"the {size} bytes of padding {place} cannot be laid out without 8-bit integers"
                notes = (Remark(f"`{memory.name}` is an array of such structs", memory.name_span),)
                span, fix = (after or before).name_span, _explicit_padding(unit, record, gaps)
                yield Report(span, severity_of(certainty), message, notes, fix, lowering=WORD_ADDRESSING)


def _byte_gaps(record: Type) -> Iterator[_Gap]:
    """The padding that the members' natural alignment does not explain. clang writes it as bytes."""
    fields = [] if record.is_union else record.fields
    for before, after in zip(fields, [*fields[1:], None], strict=False):
        size = (after.offset if after else record.size) - before.offset - before.type.size
        implied = after.type.alignment if after else max(each.type.alignment for each in fields)
        if size >= implied or (not after and size > _WORD):
            yield _Gap(before, after, size)


def _explicit_padding(unit: Unit, record: Type, gaps: list[_Gap]) -> Fix | None:
    if any(part.pointer_sized for part in parts(record)):
        return None
    # A new member would take the initialiser of the one after it.
    lists = _initializers(unit, record)
    shifts_members = any(gap.after for gap in gaps) and (lists or not is_complete_program(unit))
    if shifts_members or any(map(_leaves_out_braces, lists)):
        return None
    edits = []
    for before, _, size in gaps:
        declaration = written_declaration(unit, before)
        name = f"{before.name}_padding".encode()
        if not declaration or size % _WORD or unit.token_sources.may_have_word(name):
            return None
        if declaration.position_of(before) != len(declaration.declarators) - 1:
            return None
        edits.append(Edit.after(declaration.span, b" int %s[%d];" % (name, size // _WORD)))
    return Fix("write the padding out as `int` members", tuple(edits), basis=Basis.CONSTANTS)


def _initializers(unit: Unit, record: Type) -> list[Node]:
    """The lists in braces that initialise the record, or anything that holds one."""
    at_program_scope = (node for table in tables(unit) for node in table.walk())
    nodes = (*unit.search(Prefilter.sign("{")), *at_program_scope)
    lists = [node for node in nodes if node.kind == Kind.INITIALIZERS]
    return [node for node in lists if any(part.identity == record.identity for part in parts(node.type))]


def _leaves_out_braces(values: Node) -> bool:
    """Whether one run of values may go on from a record's last member into what follows the record."""
    type = values.type
    slots = repeat(type.element) if type.kind == TypeKind.ARRAY else (field.type for field in type.fields)
    pairs = zip(slots, values.children, strict=False)
    return any(slot.is_aggregate and not value.type.is_aggregate for slot, value in pairs)


RULE = Rule("struct-padding", check, fixable=True, compiler="clspv", without=("int8",))
