"""Finds a kernel argument whose size, layout or address space the host cannot know."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import redeclarations
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.edits.qualifiers import declaration_head, find_specifier, pointing_into
from clfixer.frontend.tree import Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import declared_at, errors_with, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ERRORS = (
    "cannot be used as the type of a kernel parameter",
    "kernel parameters may not contain pointers",
    "kernel parameter cannot be declared as a pointer to a pointer",
)
_ADVICE = "use types of a fixed size and no pointers, here and on the host"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, *_ERRORS):
        parameter = declared_at(unit, error.span)
        name = parameter.type.spelling.replace("__private", "").strip() if parameter else "this type"
        message = (
            f"a kernel argument cannot be `{name}`: the host cannot know its size or layout on the device"
        )
        found = report(
            error.span, "error", message, (parameter and _retyped(unit, parameter)) or _ADVICE, error
        )
        yield found._replace(notes=(*(Remark(*note) for note in error.notes[-1:]), *found.notes))
    for error in errors_with(unit, "pointer arguments to kernel functions must reside"):
        parameter = declared_at(unit, error.span)
        edits = pointing_into(unit, parameter, "global") if parameter else ()
        fix = Fix("make it `global`", edits, "the host passes a buffer, not a size of local memory")
        message = "a kernel's pointer argument needs `global`, `constant` or `local`"
        yield report(error.span, "error", message, fix if edits else "not fixed: add one of them", error)


def _retyped(unit: Unit, parameter: Node) -> Fix | None:
    type = parameter.type
    if type.kind == TypeKind.BOOL:
        new, assumption = "uchar", "the host passes one byte, 0 or 1"
    elif type.pointer_sized:
        new, assumption = str(type.opencl_name), f"the host passes {type.size} bytes"
    else:
        return None
    spans = [declaration_head(each) if each.name else each.span for each in redeclarations(unit, parameter)]
    words = [find_specifier(span, type.spelling.split()[-1]) for span in spans]
    edits = tuple(Edit(word, new.encode()) for word in words if word)
    return Fix(f"make it `{new}`", edits, assumption) if all(words) else None


RULE = Rule("kernel-argument-type", check, fixable=True)
