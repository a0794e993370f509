"""Finds a kernel argument whose size, layout or address space the host cannot know."""

from collections.abc import Iterator

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.edits.edit import Basis, Fix
from clfixer.edits.qualifiers import for_any_number_type, pointing_into, specifier_edits
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.rules.diagnostics import declared_at, errors_with, explained
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_ERRORS = (
    "cannot be used as the type of a kernel parameter",
    "kernel parameters may not contain pointers",
    "kernel parameter cannot be declared as a pointer to a pointer",
)
_REASON = "the host cannot know its size or layout on the device"
_ADVICE = "use types of a fixed size and no pointers, here and on the host"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, *_ERRORS):
        parameter = declared_at(unit, error.span)
        name = parameter.type.spelling.replace("__private", "").strip() if parameter else "this type"
        message = f"a kernel argument cannot be `{name}`: {_REASON}"
        cure = (parameter and _retyped(unit, parameter)) or _ADVICE
        yield explained(error, message, cure, *(Remark(*note) for note in error.notes[-1:]))
    for error in errors_with(unit, "pointer arguments to kernel functions must reside"):
        parameter = declared_at(unit, error.span)
        edits = pointing_into(unit, parameter, "global") if parameter else ()
        assumption = "the host passes a buffer, not a size of local memory"
        fix = Fix.of_all("make it `global`", edits, assumption, basis=unit.analysis(for_any_number_type))
        message = "a kernel's pointer argument needs `global`, `constant` or `local`"
        yield explained(error, message, fix or "not fixed: add one of them")


def _retyped(unit: Unit, parameter: Node) -> Fix | None:
    type = parameter.type
    # A `bool` makes 1 of whatever is stored in it, and a `uchar` does not.
    if type.kind == TypeKind.BOOL and is_never_changed(unit, parameter):
        new, assumption = "uchar", "the host passes one byte, 0 or 1"
    elif type.pointer_sized:
        new, assumption = str(type.opencl_name), f"the host passes {type.size} bytes"
    else:
        return None
    edits = specifier_edits(unit, parameter, type.spelling.split()[-1:], new.encode())
    return Fix.of_all(f"make it `{new}`", edits, assumption, basis=Basis.DECLARATIONS)


RULE = Rule("kernel-argument-type", check, fixable=True)
