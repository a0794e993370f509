"""Finds wide data reached by an offset in bytes, which goes wrong on a device without small integers."""

from collections.abc import Iterator
from itertools import islice

from clfixer.analysis.clspv.constant_propagation import evident_factor, moves
from clfixer.analysis.clspv.small_data import is_missing, small_views
from clfixer.analysis.pointers.pointer_uses import Step, Use
from clfixer.analysis.syntax.pointer_types import pointee
from clfixer.analysis.syntax.type_layout import HOST_SPACES, buffers, members, small_bits
from clfixer.frontend import Kind, Node, TypeKind, Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

HANG = "a 64-bit integer is read at a byte offset into this struct, and clspv never finishes"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    has_structs = any(pointee(each.type).kind == TypeKind.RECORD for each in unit.analysis(buffers))
    if target.int8 and target.int16 and not has_structs:
        return
    for view, uses in unit.analysis(small_views).items():
        if view.type.element.space in HOST_SPACES:
            yield from islice(_reports(unit, target, view, uses), 1)


def _reports(unit: Unit, target: Target, view: Node, uses: list[Use]) -> Iterator[Report]:
    for use in uses:
        is_wider = use.touches_memory and use.path.casts and use.type.size >= 4
        step = next(_fine_steps(unit, use), None) if is_wider else None
        if step is None:
            continue
        if _hangs_clspv(view, use):
            note = Remark("read the struct's member, and take the value from it with `as_type`")
            yield Report(view.span, "error", HANG, (note,), lowering=WORD_ADDRESSING)
        elif is_missing(target, step.stride):
            bits = small_bits(step.stride)
            outcome = "computes wrong results" if bits == 8 else "fails to build"
            offset = "an offset in bytes" if bits == 8 else "an offset in 16-bit steps"
            message = f"this reaches wider data by {offset}: without {bits}-bit integers the kernel {outcome}"
            note = Remark("the offset is added here", step.node.span)
            yield Report(use.path.casts[-1].span, "error", message, (note,), lowering=WORD_ADDRESSING)


def _fine_steps(unit: Unit, use: Use) -> Iterator[Step]:
    """The steps over small elements that clspv cannot turn into steps over the accessed type."""
    for step in use.path.steps:
        if small_bits(step.stride) and step.stride.size < 4:
            grain = step.stride.size * (evident_factor(unit, step.amount) if step.amount else 1)
            if grain % use.type.alignment and moves(unit, [step]) != "no":
                yield step


def _hangs_clspv(view: Node, use: Use) -> bool:
    """It hangs on a 64-bit read through a byte pointer, kept in a variable, into a struct with floats."""
    is_kept = view.kind == Kind.CAST and view.user and view.user.kind in (Kind.VARIABLE, Kind.ASSIGN)
    if not is_kept or view.operand.bare.kind == Kind.NAME or use.type.integer_bits != 64:
        return False
    return any(each.type.is_vector and each.type.float_bits for each in members(pointee(view.operand.type)))


RULE = Rule("byte-offset", check, fixable=True, compiler="clspv", miscompiles=True)
