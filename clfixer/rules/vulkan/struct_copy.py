"""Finds copies of 8-byte structs, which the optimiser turns into 64-bit integers that the device lacks."""

from collections.abc import Iterator

from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.pointers.points_to import is_dereference
from clfixer.analysis.syntax.effects import has_effect, is_statement
from clfixer.analysis.syntax.source_text import one_line
from clfixer.analysis.syntax.type_layout import held, members, parts, space_of
from clfixer.analysis.syntax.type_mentions import struct_memories
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import Kind, Node, Span, Type, TypeKind, Unit
from clfixer.lowering import STRUCT_COPIES
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_WORDS = ("int", "unsigned int", "float")
_APART = [
    {one, other} for one in ("private", "local") for other in ("local", "global", "constant") if one != other
]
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
    if len(fields) != 2 or copy.type.is_union or not is_flat:
        return None
    sides = [copy.initializer] if copy.initializer else copy.children if copy.operator == "=" else []
    span = unit.spellings.plain(copy.initializer or copy) if copy.initializer or is_statement(copy) else None
    texts, saved = [], []
    for place, role in zip((side.bare for side in sides), ("to", "from"), strict=False):
        is_place = place.kind in (Kind.NAME, Kind.MEMBER) or is_dereference(place)
        if not is_place or has_effect(place) or not (text := unit.spellings.plain(place)):
            return None
        code = one_line(text)
        if copy.is_write and (loads := _overwritten_loads(place, sides[0].type.space)):
            index = _index_around(unit, place, loads)
            if index is None:
                return None
            name = fresh_name(unit, f"{role}_index").encode()
            saved.append(b"%s = %s" % (name, one_line(index)))
            code = one_line(text._replace(end=index.start)) + name + one_line(text._replace(start=index.end))
        texts.append((b"(%s)." if place.operator == "*x" else b"%s.") % code)
    if not span or not texts:
        return None
    code = b", ".join(b" = ".join(text + field.name.encode() for text in texts) for field in fields)
    if saved:
        code = b"do { const ptrdiff_t %s; %s; } while (0)" % (b", ".join(saved), code)
    edit = Edit(span, b"{%s}" % code if copy.initializer else code)
    return Fix("copy it member by member", (edit,), basis=Basis.DECLARATIONS)


def _overwritten_loads(place: Node, space: str) -> list[Node]:
    """Those in its address that a store to the space may change. The host may pass one buffer twice."""
    numbers = (node for node in place.walk() if node.type.integer_bits or node.type.float_bits)
    return [node for node in numbers if _is_load(node) and {node.type.space, space} not in _APART]


def _is_load(node: Node) -> bool:
    is_lane_by_arrow = node.kind == Kind.SWIZZLE and node.children[0].type.kind == TypeKind.POINTER
    return node.kind == Kind.MEMBER or is_lane_by_arrow or is_dereference(node)


def _index_around(unit: Unit, place: Node, loads: list[Node]) -> Span | None:
    """One of the place's own subscripts that has all the loads, and so can be evaluated beforehand."""
    while place.kind in (Kind.MEMBER, Kind.SUBSCRIPT):
        index = place.children[-1]
        if place.kind == Kind.SUBSCRIPT and index.type.integer_bits and set(loads) <= set(index.walk()):
            return None if index.written.operator == "," else unit.spellings.plain(index)
        place = place.children[0].bare
    return None


RULE = Rule("struct-copy", check, fixable=True, compiler="clspv", without=("int64",), miscompiles=True)
