"""Finds the built-ins, lane stores and vector arguments that clspv computes wrongly."""

from collections.abc import Iterator

from clfixer.analysis.clspv.faulty_builtins import (
    ARGUMENT_ALIGNMENT,
    FAULTY_BUILTINS,
    argument_bytes,
    mishandles_lane_store,
)
from clfixer.analysis.dataflow.def_use import changing_uses, is_never_changed
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.places import is_private
from clfixer.analysis.syntax.reachability import is_dead, live_functions, search_live
from clfixer.analysis.syntax.type_mentions import declared_variables, type_names
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.frontend.builtins.families import NUMBER_TYPES
from clfixer.lowering import OWN_BUILTINS, PLAIN_ARGUMENTS
from clfixer.rules.rule import Report, Rule, shown_at
from clfixer.targets import Target

_CALLS = Prefilter.word(*FAULTY_BUILTINS)
_ODD_VECTORS = [f"{name}{lanes}" for name in NUMBER_TYPES for lanes in (3, 8, 16)]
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
    for kernel in unit.kernels:
        values = [each for each in kernel.parameters if each.type.kind in _BY_VALUE]
        overaligned = [each for each in values if each.type.alignment > ARGUMENT_ALIGNMENT]
        if overaligned and argument_bytes(each.type for each in values) < target.push_constant_bytes:
            for each in overaligned:
                message = f"`{each.name}` is aligned to {each.type.alignment} bytes, so clspv may misread it"
                yield Report(shown_at(each), "warning", message, lowering=PLAIN_ARGUMENTS)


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
        yield from _constant_lanes(unit, variable.initializer) if is_kept else ()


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


RULE = Rule("faulty-builtin", check, fixable=True, compiler="clspv", miscompiles=True)
