"""Finds the use of an extension that no pragma enables, which older compilers refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.extensions import extension_uses, first_double, first_half_vector, requires
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.enabling import enabling
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_FIRST_VERSION_WITH_DOUBLE = 120


def check(unit: Unit, target: Target) -> Iterator[Report]:
    first_uses: dict[str, Span] = {}
    for extension, node in unit.analysis(extension_uses):
        if "_int32_" in extension:
            if not requires(unit, extension):
                yield _old_atomic(unit, extension, node)
        elif extension.endswith("_atomics") or (
            "_image_" in extension and unit.program.options.version < 200
        ):
            first_uses.setdefault(extension, node.span)
    if span := first_half_vector(unit):
        first_uses["cl_khr_fp16"] = span
    if unit.program.options.version < _FIRST_VERSION_WITH_DOUBLE and (span := first_double(unit)):
        first_uses["cl_khr_fp64"] = span
    for extension, span in first_uses.items():
        if not requires(unit, extension) and (target.varies or not target.lacks(extension)):
            advice = f"add `#pragma OPENCL EXTENSION {extension} : enable`"
            message = f"this needs `{extension}`, and some compilers refuse it unless a pragma enables that"
            yield report(span, "warning", message, enabling(unit, extension) or advice)


def _old_atomic(unit: Unit, extension: str, call: Node) -> Report:
    file, start = call.children[0].bare.spelled_at
    new = call.name.replace("atom_", "atomic_")
    cure: Fix | str = f"write `{new}`, which needs no extension from OpenCL C 1.1 on"
    if file and unit.program.options.version >= 110 and Span.of_token(file, start).text == call.name.encode():
        cure = Fix(f"write `{new}`", (Edit(Span.of_token(file, start), new.encode()),))
    message = f"`{call.name}` needs `{extension}`, and some compilers refuse it unless a pragma enables that"
    return report(call.span, "warning", message, cure)


RULE = Rule("missing-pragma", check, fixable=True)
