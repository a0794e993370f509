"""Finds buffers of 8- and 16-bit data, which fail or give wrong results without such integers."""

from collections.abc import Iterator

from clfixer.analysis.clspv import small_data
from clfixer.analysis.pointers.pointer_uses import Use
from clfixer.analysis.syntax.pointer_types import pointee
from clfixer.analysis.syntax.type_layout import HOST_SPACES, members, small_bits
from clfixer.frontend import Kind, Node, Type, Unit
from clfixer.lowering import PACKED_BUFFERS
from clfixer.rules.rule import Remark, Report, Rule, shown_at
from clfixer.targets import Target

_CONSEQUENCE = {
    8: "clspv gives each byte 4 bytes, so the kernel fails to build or computes wrong results",
    16: "the kernel fails to build",
}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for view, uses in unit.analysis(small_data.small_views).items():
        if view.type.element.space not in HOST_SPACES:
            continue
        use = next((use for use in uses if small_data.needs_small_type(unit, target, use)), None)
        small = small_data.missing_part(target, use.type if use else pointee(view.type))
        if small and (use or _fails_by_type_alone(view, uses, small)):
            subject = "this cast reads a buffer as" if view.kind == Kind.CAST else f"`{view.name}` holds"
            bits = small_bits(small)
            message = f"{subject} {bits}-bit data, which the device lacks: {_CONSEQUENCE[bits]}"
            notes = (Remark("it is accessed here", use.node.span),) if use else ()
            yield Report(shown_at(view), "error", message, notes, lowering=PACKED_BUFFERS)


def _fails_by_type_alone(view: Node, uses: list[Use], small: Type) -> bool:
    """Whether the buffer fails although the small data in it is never accessed."""
    is_cast_away = all(use.path.casts or small_data.is_whole_words(use) for use in uses if use.touches_memory)
    if small_bits(small) == 16:
        return view.kind == Kind.PARAMETER and not (uses and is_cast_away)
    # clspv widens a byte to 4, which keeps the layout only if padding fills the rest of its word.
    fields = [field for field in members(pointee(view.type)) if small_bits(field.type) == 8]
    loose = (each for each in fields if each.type.size > 1 and not small_data.is_packed_word(each.type))
    return not is_cast_away and (any(field.offset % 4 for field in fields) or any(loose))


RULE = Rule("small-integer-buffer", check, fixable=True, without=("int8", "int16"), miscompiles=True)
