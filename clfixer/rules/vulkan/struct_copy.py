"""Finds copies of 8-byte structs, which the optimiser turns into 64-bit integers that the device lacks."""

from collections.abc import Iterator

from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.pointers.points_to import is_dereference, origins
from clfixer.analysis.syntax.effects import has_effect, is_statement
from clfixer.analysis.syntax.source_text import one_line
from clfixer.analysis.syntax.type_layout import held, members, parts, space_of
from clfixer.analysis.syntax.type_mentions import struct_memories
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Type, TypeKind, Unit
from clfixer.lowering import STRUCT_COPIES
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_WORDS = ("int", "unsigned int", "float")
_MESSAGE = "a whole 8-byte struct is copied here as a 64-bit integer, which the device lacks"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    copies: dict[Node, Node] = {}
    for memory in unit.analysis(struct_memories):
        if space_of(memory) != "private" and any(map(_is_pair, parts(held(memory)))):
            for use in uses_of(unit, memory):
                user = use.node.user
                if use.purpose == "access" and _is_pair(use.type) and user and _stays_whole(use.type, user):
                    copies.setdefault(user, use.node)
    for copy, place in copies.items():
        yield Report(place.span, "error", _MESSAGE, fix=_by_member(unit, copy), lowering=STRUCT_COPIES)


def _is_pair(type: Type) -> bool:
    return type.kind == TypeKind.RECORD and type.size == 8


def _stays_whole(type: Type, copy: Node) -> bool:
    """The optimiser splits a private struct with a `float` member, and takes any other for one integer."""
    spaces = {side.bare.type.space for side in copy.children}
    is_direct = copy.operator == "=" and spaces.isdisjoint(("", "private"))
    return is_direct or not any(field.type.kind == TypeKind.FLOAT for field in members(type))


def _by_member(unit: Unit, copy: Node) -> Fix | None:
    fields = copy.type.fields
    is_flat = all(field.name and field.type.identity in _WORDS for field in fields)
    if len(fields) != 2 or copy.type.is_union or not is_flat or unit.is_configurable:
        return None
    sides = [copy.initializer] if copy.initializer else copy.children if copy.operator == "=" else []
    texts = [text for side in sides if (text := _place_text(unit, side.bare))]
    if not sides or len(texts) != len(sides) or _may_move(unit, copy):
        return None
    by_member = [[text + field.name.encode() for text in texts] for field in fields]
    if copy.initializer:
        span = unit.spellings.plain(copy.initializer)
        text = b"{%s}" % b", ".join(each for (each,) in by_member)
    else:
        span = unit.spellings.plain(copy) if is_statement(copy) else None
        text = b", ".join(b" = ".join(pair) for pair in by_member)
    return Fix("copy it member by member", (Edit(span, text),)) if span else None


def _may_move(unit: Unit, copy: Node) -> bool:
    """Whether an index is loaded from what the store of the first member may change."""
    places = (node for node in copy.walk() if node.kind == Kind.MEMBER or is_dereference(node))
    changed = set(origins(unit, copy.children[0])) if copy.is_write else set()
    names = {field.name for field in copy.type.fields}
    loads = (each for each in places if each.type.integer_bits or each.type.float_bits)
    return any(each.name in names or not changed.isdisjoint(origins(unit, each)) for each in loads)


def _place_text(unit: Unit, place: Node) -> bytes | None:
    """The text before a member's name; None if it cannot be written twice."""
    is_place = place.kind in (Kind.NAME, Kind.MEMBER) or is_dereference(place)
    span = unit.spellings.plain(place) if is_place and not has_effect(place) else None
    return (b"(%s)." if place.operator == "*x" else b"%s.") % one_line(span) if span else None


RULE = Rule("struct-copy", check, fixable=True, compiler="clspv", without=("int64",))
