"""The 8- and 16-bit values that outlast the optimiser, which does straight-line arithmetic in 32 bits."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.clspv.folding import Folding, any_certainty
from clfixer.analysis.clspv.inlining import Certainty
from clfixer.analysis.clspv.origins import is_load
from clfixer.analysis.clspv.small_data import is_only_copied, is_packed_word
from clfixer.analysis.pointers.routes import Routes
from clfixer.analysis.syntax.type_layout import any_of
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

# With one of these, clspv passes all of a kernel's arguments in words, after the offsets that they need.
_OFFSET_QUERIES = any_of("get_global_", "get_group_id", "get_num_groups")
_ORDERINGS = ("<", ">", "<=", ">=")
_RECEIVERS = (Kind.CAST, Kind.VARIABLE)
_RETURN = Prefilter.word("return")
_BITWISE = ("=", ",", "&", "|", "^", "&=", "|=", "^=")


class SmallValue(NamedTuple):
    node: Node
    type: Type
    certainty: Certainty
    subject: str
    """What needs the type, to start a sentence with."""


def lasting_values(unit: Unit, node: Node) -> Iterator[SmallValue]:
    """Those that come of a node whose text names a small type."""
    folding = unit.analysis(Folding)
    if node.kind == Kind.CALL:
        yield from _builtin(folding, node)
    elif node.kind == Kind.FUNCTION and not node.is_kernel:
        subject = f"a call of `{node.name}` that is not inlined"
        for type in filter(_is_small, (node.type.element, *(each.type for each in node.parameters))):
            yield SmallValue(node, type, folding.stays_a_call(node), subject)
        for each in unit.search(_RETURN, node) if _is_small(node.type.element) else ():
            if each.kind == Kind.RETURN and each.children:
                yield from _conversion(folding, each.operand, each.operand)
    elif node.kind in (Kind.VARIABLE, Kind.PARAMETER):
        if _is_small(node.type) and node.type.space == "private":
            yield from _variable(unit, node)
    elif node.kind in (Kind.CAST, Kind.COMPOUND_LITERAL, Kind.REINTERPRET) and _is_small(node.type):
        if node.kind == Kind.CAST:
            yield from _conversion(folding, node, node.operand)
        # The optimiser takes a lane from a computed word by a shift, but narrows a load.
        is_loaded = node.kind == Kind.REINTERPRET and is_load(folding.only_value(node.operand))
        if is_loaded and not (is_packed_word(node.type) and is_only_copied(unit, node)):
            yield SmallValue(node, node.type, "yes", "this view of a loaded value")
        yield from _use(folding, node)


def _variable(unit: Unit, variable: Node) -> Iterator[SmallValue]:
    folding, names = unit.analysis(Folding), unit.analysis(Routes).names(variable)
    is_argument = variable.kind == Kind.PARAMETER and variable.owner and variable.owner.is_kernel
    if is_argument and names and not unit.may_contain(_OFFSET_QUERIES):
        subject = f"in a program that asks for no global id, the argument `{variable.name}`"
        yield SmallValue(variable, variable.type, "yes", subject)
    if not is_packed_word(variable.type) and not _is_flag(folding, variable):
        subject = f"`{variable.name}`, which changes in a loop or a branch,"
        yield SmallValue(variable, variable.type, folding.is_merged(variable), subject)
    if variable.initializer:
        yield from _conversion(folding, variable, variable.initializer)
    for name in names:
        yield from _use(folding, name)


def _is_flag(folding: Folding, variable: Node) -> bool:
    """The optimiser widens a choice between constants."""
    writes = folding.writes(variable)
    values = filter(None, (variable.initializer, *(write.operand for write in writes)))
    is_assigned = variable.kind == Kind.VARIABLE and all(write.operator == "=" for write in writes)
    return is_assigned and all(value.constant is not None for value in values)


def _use(folding: Folding, value: Node) -> Iterator[SmallValue]:
    user, type = value.user, value.type
    if user is None:
        return
    if user.kind == Kind.CALL:
        yield from _builtin(folding, user)
    elif user.operator == "=" and user.children[0].bare is value:
        yield from _conversion(folding, user, user.children[1])
    elif type.kind == TypeKind.VECTOR:
        is_shuffle = user.kind == Kind.SWIZZLE and user.type.kind == TypeKind.VECTOR
        if is_shuffle or (user.kind in (Kind.BINARY, Kind.ASSIGN) and user.operator not in _BITWISE):
            yield SmallValue(user, type, folding.varies(value), "this operation on vectors")
    elif type.signed and user.operator in _ORDERINGS:
        if any(side.constant is not None for side in user.children):
            yield SmallValue(user, type, folding.varies(value), "this comparison")
    elif type.identity == "short" and user.kind in _RECEIVERS and user.type.kind == TypeKind.FLOAT:
        yield SmallValue(value, type, folding.varies(value), "this conversion to floating point")


def _conversion(folding: Folding, node: Node, source: Node) -> Iterator[SmallValue]:
    if source.written.type.kind == TypeKind.FLOAT and node.type.kind == TypeKind.INTEGER:
        yield SmallValue(node, node.type, folding.varies(source), "this conversion from floating point")


def _builtin(folding: Folding, call: Node) -> Iterator[SmallValue]:
    if call.declaration is None or not call.declaration.is_builtin:
        return
    types = [call.type, *(each.type for each in call.arguments)]
    is_resizing = call.name.startswith("convert_") and all(type.kind == TypeKind.INTEGER for type in types)
    for type in () if is_resizing else filter(_is_small, types):
        yield SmallValue(call, type, any_certainty(map(folding.varies, call.arguments)), f"`{call.name}`")


def _is_small(type: Type) -> bool:
    return type.integer_bits in (8, 16)
