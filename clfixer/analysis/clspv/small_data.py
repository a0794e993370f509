"""Finds the memory that holds 8- and 16-bit data, for the rules about devices without such integers."""

from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.pointers.points_to import write_of
from clfixer.analysis.syntax.pointer_types import is_conversion, is_pointer, pointee
from clfixer.analysis.syntax.reachability import evaluated_uses, is_live
from clfixer.analysis.syntax.type_layout import buffers, held, parts, small_bits
from clfixer.analysis.syntax.type_mentions import pointer_casts, type_names
from clfixer.frontend import Kind, Node, Prefilter, Type, Unit
from clfixer.frontend.builtins.vector_access import vector_access
from clfixer.targets import Target

# Inside words too, for vectors and for built-ins such as `convert_uchar4`.
_SMALL = Prefilter.matching("char|short|[bB]ool|half|_fp16|_Float16")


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


def _holds_small(type: Type) -> bool:
    return any(map(small_bits, parts(type)))


def small_prefilter(unit: Unit) -> Prefilter | None:
    """For the names of small types; None if the program cannot have any. Use `unit.analysis`."""
    return _SMALL | Prefilter.word(*type_names(unit, _holds_small)) if unit.may_contain(_SMALL) else None


def small_views(unit: Unit) -> dict[Node, list[Use]]:
    """The buffers of small data, the casts that make other memory look like it, and their uses."""
    if not unit.analysis(small_prefilter):
        return {}
    views = {each: uses_of(unit, each) for each in unit.analysis(buffers) if _holds_small(held(each))}
    covered = {cast for uses in views.values() for use in uses for cast in use.path.casts}
    for cast in unit.analysis(pointer_casts):
        is_small = cast not in covered and is_conversion(cast) and _holds_small(pointee(cast.type))
        if is_small and not _holds_small(pointee(cast.operand.type)) and is_live(unit, cast):
            views[cast] = uses_of(unit, cast)
            covered.update(each for use in views[cast] for each in use.path.casts)
    return views


def is_whole_words(use: Use) -> bool:
    """clspv moves an even number of halves as 32-bit words."""
    access = vector_access(use.node.name) if use.purpose == "builtin" else None
    # `vloada_half3` loads four.
    return (
        access is not None
        and access.is_half
        and (access.lanes if access.is_store else access.stride) % 2 == 0
    )


def is_only_copied(unit: Unit, place: Node, seen: tuple[Node, ...] = ()) -> bool:
    """Whether the value at a place is overwritten, or passed on with no regard to what its bits mean."""
    user = place.user
    if user is None or user.kind == Kind.REINTERPRET or (user.operator == "=" and write_of(place.bare)):
        return True
    if user.operator in ("&", "|", "^") and is_packed_word(user.type):
        return is_only_copied(unit, user, seen)
    receiver = user.children[0].bare if user.operator == "=" else user if user.kind == Kind.VARIABLE else None
    if receiver is None or receiver.type.identity != place.type.identity:
        return False
    variable = receiver.declaration if receiver.kind in (Kind.NAME, Kind.VARIABLE) else None
    if variable is None or variable in seen or is_pointer(variable.type):
        return True
    return all(is_only_copied(unit, name, (*seen, variable)) for name in evaluated_uses(unit, variable))


def is_packed_word(type: Type) -> bool:
    """clspv keeps four bytes of a vector in one word, and so can copy them."""
    return type.is_vector and type.count == 4 and type.size == 4
