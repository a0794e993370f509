"""Finds pointers made from integers, which are invalid where pointers have no addresses."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import only_value
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.reachability import is_live
from clfixer.analysis.syntax.type_mentions import pointer_casts
from clfixer.frontend import Kind, Node, TypeKind, Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_LACK = "Vulkan's pointers have no addresses, so the SPIR-V is invalid"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for cast in unit.analysis(pointer_casts):
        address = cast.operand
        if address.type.kind != TypeKind.INTEGER or address.constant == 0 or not is_live(unit, cast):
            continue
        source = next(_addresses(unit, address), None)
        if source is None:
            advice = Remark("pass the buffer as an argument, and an index in place of the address")
            yield Report(cast.span, "error", f"this makes a pointer of an integer: {_LACK}", (advice,))
        elif source is not only_value(unit, address):  # A round trip alone is folded away.
            note = Remark("it becomes a pointer again here", cast.span)
            message = f"this computes with a pointer as an integer: {_LACK}"
            yield Report(source.span, "error", message, (note,), lowering=POINTER_OFFSETS)


def _addresses(unit: Unit, expression: Node) -> Iterator[Node]:
    """The casts of pointers that an integer is computed from."""
    node = only_value(unit, expression)
    variable = node.declaration if node.kind == Kind.NAME else None
    if variable and variable.initializer and variable.initializer not in node.ancestors():
        yield from _addresses(unit, variable.initializer)
    elif node.kind == Kind.CAST and is_pointer(node.operand.type):
        yield node
    elif node.kind in (Kind.CAST, Kind.BINARY, Kind.CONDITIONAL):
        for child in node.children:
            yield from _addresses(unit, child)


RULE = Rule("integer-to-pointer", check, fixable=True, compiler="clspv")
