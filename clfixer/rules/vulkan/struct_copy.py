"""Finds copies of whole structs that the optimiser does with 64-bit integers, or at an offset in bytes."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import only_value, varies
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.pointers.points_to import is_dereference, origins
from clfixer.analysis.syntax.effects import has_effect, is_statement
from clfixer.analysis.syntax.reachability import evaluated_uses
from clfixer.analysis.syntax.source_text import one_line
from clfixer.analysis.syntax.type_layout import HOST_SPACES, held, members, parts, space_of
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
_BY_BYTES = "this struct {} copied at an offset in bytes: without 8-bit integers that gives wrong results"
_MOST_MEMBERS = 16


def check(unit: Unit, target: Target) -> Iterator[Report]:
    copies: dict[Node, Report] = {}
    for memory in unit.analysis(struct_memories):
        space = space_of(memory)
        has_pairs = not target.int64 and space != "private" and any(map(_is_pair, parts(held(memory))))
        has_bytes = not target.int8 and space in HOST_SPACES
        for use in uses_of(unit, memory) if has_pairs or has_bytes else ():
            user = use.node.user
            if use.purpose != "access" or use.type.kind != TypeKind.RECORD or not user:
                continue
            if has_pairs and _is_pair(use.type) and _stays_whole(use.type, user):
                copies.setdefault(user, Report(use.node.span, "error", _MESSAGE))
            elif (
                has_bytes
                and use.type.size > 8
                and _is_between_buffers(user)
                and _ends_in_constant(unit, use, user)
            ):
                # Within one buffer the address often has another use, which gives it a type.
                is_sure = not all(memory in origins(unit, side.bare) for side in user.children)
                message = _BY_BYTES.format("is" if is_sure else "may be")
                copies.setdefault(user, Report(use.node.span, "error" if is_sure else "warning", message))
    for copy, report in copies.items():
        yield report._replace(fix=_by_member(unit, copy), lowering=STRUCT_COPIES)


def _is_between_buffers(copy: Node) -> bool:
    return copy.operator == "=" and all(side.bare.type.space in HOST_SPACES for side in copy.children)


def _ends_in_constant(unit: Unit, use: Use, copy: Node) -> bool:
    """LLVM adds the last constant of an address in bytes, and a `memcpy` has no type to tell clspv better."""
    place = use.node
    if place.kind != Kind.SUBSCRIPT:
        address = only_value(unit, place.operand) if place.operator == "*x" else place
        return address.operator in ("+", "-") and _adds_constant(unit, address.children[1], is_whole=True)
    if place.operand.constant is None:
        return _adds_constant(unit, place.operand)
    is_fixed = all(side.bare.kind == Kind.SUBSCRIPT and side.bare.operand.constant for side in copy.children)
    return bool(place.operand.constant) and (bool(use.path.steps) or is_fixed)


def _adds_constant(unit: Unit, index: Node, *, is_whole: bool = False) -> bool:
    variable = index.bare.declaration if index.bare.kind == Kind.NAME else None
    if index.constant is not None:
        return is_whole and index.constant != 0
    if variable and len(evaluated_uses(unit, variable)) > 1:  # A sum that has other uses is not split.
        return False
    node = only_value(unit, index)
    if node.operator not in ("+", "-", "|", "*"):
        return False
    known = [side for side in node.children if varies(unit, side) == "no" and side.constant != 0]
    rest = [side for side in node.children if side not in known]
    if len(known) != 1 or (node.operator == "-" and known[0] is node.children[0]):
        return False
    return node.operator != "*" or _adds_constant(unit, rest[0])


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
    if not 2 <= len(fields) <= _MOST_MEMBERS or copy.type.is_union or not is_flat:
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


RULE = Rule("struct-copy", check, fixable=True, compiler="clspv", without=("int8", "int64"), miscompiles=True)
