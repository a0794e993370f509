"""Finds the built-ins, uses of lanes and vector arguments that clspv computes wrongly."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import only_value
from clfixer.analysis.clspv.faulty_builtins import (
    ARGUMENT_ALIGNMENT,
    FAULTY_BUILTINS,
    argument_bytes,
    mishandles_lane_store,
    mishandles_split,
)
from clfixer.analysis.clspv.small_data import small_prefilter
from clfixer.analysis.dataflow.def_use import changing_uses, is_never_changed
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.places import is_private
from clfixer.analysis.syntax.reachability import is_dead, live_functions, search_live
from clfixer.analysis.syntax.type_mentions import declared_variables, type_names
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit
from clfixer.frontend.builtins.families import NUMBER_TYPES, conversions
from clfixer.lowering import OPAQUE_LANES, OWN_BUILTINS, PLAIN_ARGUMENTS
from clfixer.rules.rule import Report, Rule, shown_at
from clfixer.targets import Target

_CALLS = Prefilter.word(*FAULTY_BUILTINS)
_ODD_VECTORS = [f"{name}{lanes}" for name in NUMBER_TYPES for lanes in (3, 8, 16)]
_SMALL = ("char", "uchar", "short", "ushort")
_TRUNCATIONS = conversions(*_SMALL)
_SPLITS = Prefilter.sign(">>") | Prefilter.word(
    "__builtin_astype", *(f"as_{name}{lanes}" for name in _SMALL for lanes in (4, 8, 16))
)
_BY_VALUE = (TypeKind.INTEGER, TypeKind.FLOAT, TypeKind.VECTOR, TypeKind.RECORD)
_HOLDERS = (Kind.PAREN, Kind.IMPLICIT, Kind.CAST, Kind.COMPOUND_LITERAL, Kind.INITIALIZERS)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for call in search_live(unit, _CALLS, Kind.CALL):
        if is_builtin(call, FAULTY_BUILTINS) and _goes_wrong(unit, call) and not is_dead(call):
            message = f"`{call.name}`: {FAULTY_BUILTINS[call.name].outcome}"
            yield Report(call.span, "error", message, lowering=OWN_BUILTINS)
    for lane in _lane_stores(unit):
        outcome = "crashes clspv" if lane.children[0].type.count == 3 else "gives wrong values under clspv"
        message = f"a store to a lane by a variable index {outcome}, unless the optimiser makes it constant"
        yield Report(lane.span, "warning", message, lowering=OWN_BUILTINS)
    for part in _parts_of_lanes(unit) if target.int8 and target.int16 else ():
        message = "this takes a small integer from inside a vector's lane, and clspv may take the lowest bits"
        yield Report(part.span, "warning", message, lowering=OPAQUE_LANES)
    for kernel in unit.kernels:
        values = [each for each in kernel.parameters if each.type.kind in _BY_VALUE]
        overaligned = [each for each in values if each.type.alignment > ARGUMENT_ALIGNMENT]
        if overaligned and argument_bytes(each.type for each in values) < target.push_constant_bytes:
            for each in overaligned:
                message = f"`{each.name}` is aligned to {each.type.alignment} bytes, so clspv may misread it"
                yield Report(shown_at(each), "warning", message, lowering=PLAIN_ARGUMENTS)
        for count, each in enumerate(values, 1):
            end = argument_bytes(one.type for one in values[:count])
            if end <= target.push_constant_bytes and _loses_carry(each.type, end - each.type.size):
                message = f"`{each.name}` has a struct that starts within a word, so clspv may misread it"
                yield Report(shown_at(each), "warning", message, lowering=PLAIN_ARGUMENTS)


def _loses_carry(type: Type, start: int) -> bool:
    """To find a member's word in the push constants, clspv leaves out where in a word its struct starts."""
    if type.kind == TypeKind.ARRAY:
        starts = (start + at * type.element.size for at in range(min(type.count, 4)))
        return any(_loses_carry(type.element, each) for each in starts)
    return any(
        start % 4 + each.offset % 4 >= 4 or _loses_carry(each.type, start + each.offset)
        for each in type.fields
    )


def _goes_wrong(unit: Unit, call: Node) -> bool:
    fault, type = FAULTY_BUILTINS[call.name], call.arguments[0].type
    if not fault.lanes_to_choose:
        return fault.affects(type)
    return any(
        lane >= fault.lanes_to_choose * type.count for lane in _constant_lanes(unit, call.arguments[-1])
    )


def _constant_lanes(unit: Unit, value: Node) -> Iterator[int]:
    """Of a vector literal, also one that a variable keeps."""
    variable = value.declaration if value.kind == Kind.NAME else None
    if value.constant is not None:
        yield value.constant
    elif value.kind in _HOLDERS:
        yield from (lane for part in value.children for lane in _constant_lanes(unit, part))
    elif variable and variable.kind == Kind.VARIABLE and variable.initializer:
        is_kept = not is_private(variable) or is_never_changed(unit, variable)
        if is_kept and variable not in value.ancestors():
            yield from _constant_lanes(unit, variable.initializer)


def _lane_stores(unit: Unit) -> Iterator[Node]:
    """The `v[i]` that are written, where `v` is a variable."""
    if not unit.may_contain(Prefilter.word(*_ODD_VECTORS, "ext_vector_type")):
        return
    prefilter = Prefilter.word(*_ODD_VECTORS, *type_names(unit, mishandles_lane_store))
    for variable in declared_variables(unit, prefilter, unit.analysis(live_functions)):
        for name in changing_uses(unit, variable) if mishandles_lane_store(variable.type) else ():
            lane = name.user
            is_lane = lane and lane.kind == Kind.SUBSCRIPT and lane.children[1].constant is None
            if lane and is_lane and not is_dead(lane):
                yield lane


def _parts_of_lanes(unit: Unit) -> Iterator[Node]:
    """The `v.x >> 16` that become bytes, and the `as_uchar4(v.x)` from which lanes may be picked."""
    for node in (
        search_live(unit, _SPLITS, Kind.BINARY, Kind.REINTERPRET) if unit.analysis(small_prefilter) else ()
    ):
        part = _picked_part(node) if node.kind == Kind.REINTERPRET else _shifted_part(node)
        if part and mishandles_split(_vector_behind(unit, node.children[0]), part) and not is_dead(node):
            yield node


def _picked_part(reinterpretation: Node) -> Type | None:
    user = reinterpretation.user
    return reinterpretation.type if user and user.kind in (Kind.SWIZZLE, Kind.VARIABLE) else None


def _shifted_part(shift: Node) -> Type | None:
    """The small type that a right shift is cut to, if that leaves an even part other than the lowest."""
    count = shift.children[1].constant if shift.operator == ">>" and not shift.type.is_vector else None
    for user in shift.ancestors() if count else ():
        is_conversion = user.kind in (Kind.IMPLICIT, Kind.CAST) or is_builtin(user, _TRUNCATIONS)
        if count and is_conversion and user.type.is_small_integer:
            return None if count % (2 * user.type.integer_bits) else user.type
        if not (is_conversion or user.kind == Kind.PAREN or user.operator == "&"):
            break
    return None


def _vector_behind(unit: Unit, operand: Node) -> Type:
    """That of the vector which the operand is a lane of, under any mask. Otherwise its own."""
    value = only_value(unit, operand)
    if value.operator == "&":
        return _vector_behind(unit, value.children[0])
    is_lane = value.kind in (Kind.SWIZZLE, Kind.SUBSCRIPT) and value.children[0].type.is_vector
    return value.children[0].type if is_lane else value.type


RULE = Rule("faulty-builtin", check, fixable=True, compiler="clspv", miscompiles=True)
