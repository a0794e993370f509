"""Finds unions in kernel arguments that clspv refuses, or reads through the wrong member."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.type_layout import HOST_SPACES, held, parts
from clfixer.frontend import Node, Type, TypeKind, Unit
from clfixer.lowering import UNIONS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_OVERLAP = "this member overlaps a struct or array in a kernel's argument"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    reported = set()
    for parameter in (each for kernel in unit.kernels for each in kernel.parameters):
        is_buffer = is_pointer(parameter.type)
        if is_buffer and parameter.type.element.space not in HOST_SPACES:
            continue
        # With 8-bit integers clspv does not check a buffer's layout, and gets the wrong member.
        is_refused = not (is_buffer and target.int8)
        outcome = "refuses it" if is_refused else "computes wrong results"
        for union in (type for type in parts(held(parameter)) if type.is_union):
            later = next((field for first, field in pairwise(union.fields) if first.type.is_aggregate), None)
            if later and later not in reported and (is_refused or _reads_struct(unit, parameter, union)):
                reported.add(later)
                message = f"{_OVERLAP}, and clspv {outcome}"
                note = Remark(f"`{parameter.name}` holds the union", parameter.name_span)
                yield Report(later.name_span, "error", message, (note,), lowering=UNIONS)


def _reads_struct(unit: Unit, buffer: Node, union: Type) -> bool:
    others = [field for field in union.fields[1:] if field.type.kind == TypeKind.RECORD]
    uses = uses_of(unit, buffer)
    return any(member.declaration in others for use in uses for member in use.path.members)


RULE = Rule("union-argument", check, fixable=True, compiler="clspv", miscompiles=True)
