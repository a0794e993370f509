"""Predicts which 8- and 16-bit values outlast the optimiser, which widens plain arithmetic to 32 bits."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.clspv.constant_propagation import (
    any_certainty,
    is_conditional,
    only_value,
    varies,
    writes,
)
from clfixer.analysis.clspv.inlining import Certainty, stays_a_call
from clfixer.analysis.clspv.levels import is_unoptimised
from clfixer.analysis.clspv.small_data import is_only_copied, is_packed_word
from clfixer.analysis.pointers.points_to import is_dereference, predecessors
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.reachability import evaluated_uses
from clfixer.analysis.syntax.type_mentions import with_all_declarators
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit, ancestors_of

# These need hidden kernel arguments. clspv then packs all arguments into 32-bit words, small ones too.
_OFFSET_QUERIES = (
    *("get_global_id", "get_global_size", "get_global_offset", "get_global_linear_id"),
    *("get_group_id", "get_num_groups"),
)
_ORDERINGS = ("<", ">", "<=", ">=")
_RECEIVERS = (Kind.CAST, Kind.VARIABLE)
_CONVERSIONS = (Kind.CAST, Kind.COMPOUND_LITERAL, Kind.REINTERPRET)
_BITWISE = ("=", ",", "&", "|", "^", "&=", "|=", "^=")


class SmallValue(NamedTuple):
    node: Node
    type: Type
    certainty: Certainty
    subject: str
    """What needs the type, as the subject of the message."""


def lasting_values(unit: Unit, function: Node, prefilter: Prefilter) -> Iterator[SmallValue]:
    """Those that start where the function names a small type. `small_data` finds those from memory."""
    nodes = list(with_all_declarators(unit.search(prefilter, function)))
    conversions = [node for node in nodes if _converts_to_small(node)]
    around = ancestors_of(conversions).union(conversions)
    for node in nodes:
        if node.kind != Kind.CALL or node in around:
            yield from _starting_at(unit, node)


def _converts_to_small(node: Node) -> bool:
    is_conversion = node.kind in _CONVERSIONS or (node.kind == Kind.CALL and node.name.startswith("convert_"))
    return is_conversion and node.type.is_small_integer


def _starting_at(unit: Unit, node: Node) -> Iterator[SmallValue]:
    if node.kind == Kind.CALL:
        yield from _builtin(unit, node)
    elif node.kind == Kind.FUNCTION and not node.is_kernel:
        subject = f"a call of `{node.name}` that is not inlined"
        for type in (node.type.element, *(each.type for each in node.parameters)):
            if type.is_small_integer:
                yield SmallValue(node, type, stays_a_call(unit, node), subject)
        for result in predecessors(unit, node) if node.type.element.is_small_integer else ():
            yield from _conversion(unit, result, result)
    elif node.kind in (Kind.VARIABLE, Kind.PARAMETER):
        if node.type.is_small_integer and node.type.space == "private":
            yield from _variable(unit, node)
    elif node.kind in _CONVERSIONS and node.type.is_small_integer:
        if node.kind == Kind.CAST:
            yield from _conversion(unit, node, node.operand)
        # The optimiser takes a lane from a computed word by a shift, but narrows a load.
        is_loaded = node.kind == Kind.REINTERPRET and is_dereference(only_value(unit, node.operand))
        if is_loaded and not (is_packed_word(node.type) and is_only_copied(unit, node)):
            yield SmallValue(node, node.type, "yes", "this view of a loaded value")
        yield from _use(unit, node)


def _variable(unit: Unit, variable: Node) -> Iterator[SmallValue]:
    names = evaluated_uses(unit, variable)
    is_argument = variable.kind == Kind.PARAMETER and variable.owner and variable.owner.is_kernel
    if is_argument and names and not _asks_for_offsets(unit):
        subject = f"in a program that asks for no global id, the argument `{variable.name}`"
        yield SmallValue(variable, variable.type, "yes", subject)
    changes = list(writes(unit, variable))
    is_widened = _is_flag(variable, changes) and not unit.analysis(is_unoptimised)
    if not is_packed_word(variable.type) and not is_widened:
        is_merged = any_certainty(is_conditional(unit, write, variable) for write in changes)
        subject = f"`{variable.name}`, which changes in a loop or a branch,"
        yield SmallValue(variable, variable.type, is_merged, subject)
    if variable.initializer:
        yield from _conversion(unit, variable, variable.initializer)
    for name in names:
        yield from _use(unit, name)


def _asks_for_offsets(unit: Unit) -> bool:
    return any(is_builtin(node, _OFFSET_QUERIES) for node in unit.search(Prefilter.word(*_OFFSET_QUERIES)))


def _is_flag(variable: Node, changes: list[Node]) -> bool:
    """Whether it is only ever given constants. The optimiser widens a choice between those."""
    values = filter(None, (variable.initializer, *(write.operand for write in changes)))
    is_assigned = variable.kind == Kind.VARIABLE and all(write.operator == "=" for write in changes)
    return is_assigned and all(value.constant is not None for value in values)


def _use(unit: Unit, value: Node) -> Iterator[SmallValue]:
    user, type = value.user, value.type
    if user is None:
        return
    if user.kind == Kind.CALL:
        yield from _builtin(unit, user)
    elif user.operator == "=" and user.children[0].bare is value:
        yield from _conversion(unit, user, user.children[1])
    elif type.is_vector:
        is_shuffle = user.kind == Kind.SWIZZLE and user.type.is_vector
        if is_shuffle or (user.kind in (Kind.BINARY, Kind.ASSIGN) and user.operator not in _BITWISE):
            yield SmallValue(user, type, varies(unit, value), "this operation on vectors")
    elif type.signed and user.operator in _ORDERINGS:
        if any(side.constant is not None for side in user.children):
            yield SmallValue(user, type, varies(unit, value), "this comparison")
    elif type.identity == "short" and user.kind in _RECEIVERS and user.type.kind == TypeKind.FLOAT:
        yield SmallValue(value, type, varies(unit, value), "this conversion to floating point")


def _conversion(unit: Unit, node: Node, source: Node) -> Iterator[SmallValue]:
    if source.written.type.kind == TypeKind.FLOAT and node.type.kind == TypeKind.INTEGER:
        yield SmallValue(node, node.type, varies(unit, source), "this conversion from floating point")


def _builtin(unit: Unit, call: Node) -> Iterator[SmallValue]:
    if not is_builtin(call):
        return
    types = [call.type, *(each.type for each in call.arguments)]
    is_resizing = call.name.startswith("convert_") and all(type.kind == TypeKind.INTEGER for type in types)
    for type in () if is_resizing else (each for each in types if each.is_small_integer):
        certainty = any_certainty(varies(unit, each) for each in call.arguments)
        yield SmallValue(call, type, certainty, f"`{call.name}`")
