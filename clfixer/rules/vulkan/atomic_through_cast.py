"""Finds atomics on floats that are cast to integers, for which clspv writes invalid SPIR-V."""

from collections.abc import Iterator

from clfixer.analysis.clspv.constant_propagation import evident_factor
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.syntax.pointer_types import is_conversion, pointee
from clfixer.analysis.syntax.reachability import is_live
from clfixer.analysis.syntax.type_layout import buffers
from clfixer.analysis.syntax.type_mentions import pointer_casts
from clfixer.frontend import Node, Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for cast in filter(is_conversion, unit.analysis(pointer_casts)):
        have, want = pointee(cast.operand.type), pointee(cast.type)
        if not have.float_bits or want.float_bits or not is_live(unit, cast):
            continue
        calls = (use.node.name for use in uses_of(unit, cast) if use.purpose == "builtin")
        atomic = next((name for name in calls if name.startswith("atom")), None)
        if atomic and not _retypes_buffers(unit, cast):
            message = f"`{atomic}` gets floats through this cast, and clspv makes invalid SPIR-V of that"
            advice = Remark("declare the memory as `uint`, and convert with `as_float` and `as_uint`")
            yield Report(cast.span, "error", message, (advice,), lowering=WORD_ADDRESSING)


def _retypes_buffers(unit: Unit, cast: Node) -> bool:
    """clspv types a buffer by its uses, so one that is never read or indexed as floats holds integers."""
    buffer_uses = [uses_of(unit, buffer) for buffer in unit.analysis(buffers)]
    reaching = [uses for uses in buffer_uses if any(cast in use.path.casts for use in uses)]
    return bool(reaching) and not any(_shows_floats(unit, use) for uses in reaching for use in uses)


def _shows_floats(unit: Unit, use: Use) -> bool:
    """Whether the use tells clspv that the buffer holds floats."""
    # The optimiser turns an index that is a product with a power of two into a byte offset, with no type.
    steps = (step for step in use.path.steps if not step.amount or evident_factor(unit, step.amount) % 2)
    is_float = use.type.float_bits or any(step.stride.float_bits for step in steps)
    return use.touches_memory and bool(is_float or use.path.members)


RULE = Rule("atomic-through-cast", check, fixable=True, compiler="clspv")
