"""Where a program has 8- and 16-bit data."""

import re

from clfixer.analysis.pointers.routes import Routes, Use
from clfixer.analysis.syntax.pointer_types import is_conversion, is_pointer, pointee, pointer_casts
from clfixer.analysis.syntax.reachability import is_live
from clfixer.analysis.syntax.type_layout import any_of, buffers, held, parts, small_bits, type_names
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.targets import Target

_SMALL_WORDS = ("char", "short", "bool", "half")
_EVEN_HALVES = re.compile(r"v(?:load|store)(?:a_half\d|_half(?:[248]|16))")
_SMALL = any_of(*_SMALL_WORDS)


def is_missing(target: Target, type: Type) -> bool:
    """Whether it is an 8- or 16-bit type, and the target has no integers of that width."""
    bits = small_bits(type)
    return (bits == 8 and not target.int8) or (bits == 16 and not target.int16)


def missing_part(target: Target, type: Type) -> Type | None:
    missing = [part for part in parts(type) if is_missing(target, part)]
    return max(missing, key=small_bits, default=None)


def needs_small_type(unit: Unit, target: Target, use: Use) -> bool:
    """Whether the use reads or writes memory as a type that the target lacks."""
    if not use.touches_memory or not missing_part(target, use.type) or is_whole_words(use):
        return False
    return not (is_packed_word(use.type) and use.purpose == "access" and is_only_copied(unit, use.node))


def holds_small(type: Type) -> bool:
    return any(map(small_bits, parts(type)))


def small_prefilter(unit: Unit) -> Prefilter | None:
    """Finds the names of small types, if the program has any. Use `unit.analysis`."""
    if not unit.may_contain(_SMALL):
        return None
    names = type_names(unit, holds_small)
    return any_of(*_SMALL_WORDS, *names) if names else _SMALL


def small_views(unit: Unit) -> dict[Node, list[Use]]:
    """The buffers of small data, the casts that make other memory look like it, and their uses."""
    if not unit.analysis(small_prefilter):
        return {}
    routes = unit.analysis(Routes)
    views = {each: routes.of(each) for each in unit.analysis(buffers) if holds_small(held(each))}
    covered = {cast for uses in views.values() for use in uses for cast in use.route.casts}
    for cast in pointer_casts(unit):
        if cast not in covered and _narrows(cast) and is_live(unit, cast):
            views[cast] = routes.of(cast)
            covered.update(each for use in views[cast] for each in use.route.casts)
    return views


def is_whole_words(use: Use) -> bool:
    """clspv moves an even number of halves as 32-bit words."""
    return use.purpose == "builtin" and bool(_EVEN_HALVES.match(use.node.name))


def _narrows(cast: Node) -> bool:
    return (
        is_conversion(cast)
        and holds_small(pointee(cast.type))
        and not holds_small(pointee(cast.operand.type))
    )


def is_only_copied(unit: Unit, place: Node, seen: tuple[Node, ...] = ()) -> bool:
    """Whether the value at a place is overwritten, or passed on with no regard to what its bits mean."""
    user = place.user
    if user is None or user.kind == Kind.REINTERPRET:
        return True
    if user.operator in ("&", "|", "^") and is_packed_word(user.type):
        return is_only_copied(unit, user, seen)
    if user.operator == "=" and user.children[0].bare is place.bare:
        return True
    receiver = user.children[0].bare if user.operator == "=" else user if user.kind == Kind.VARIABLE else None
    if receiver is None or receiver.type.identity != place.type.identity:
        return False
    variable = receiver.declaration if receiver.kind in (Kind.NAME, Kind.VARIABLE) else None
    if variable is None or variable in seen or is_pointer(variable.type):
        return True
    return all(
        is_only_copied(unit, name, (*seen, variable)) for name in unit.analysis(Routes).names(variable)
    )


def is_packed_word(type: Type) -> bool:
    """clspv keeps four bytes of a vector in one word, and so can copy them."""
    return type.kind == TypeKind.VECTOR and type.count == 4 and type.size == 4
