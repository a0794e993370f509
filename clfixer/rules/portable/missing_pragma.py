from collections.abc import Iterator

from clfixer.analysis.syntax.extensions import extension_uses, requires
from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.enabling import enabling
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_HALF_VECTOR = Prefilter.pattern(rb"half(?:(?<!\whalf)|(?<=as_half)|(?<=convert_half))(?:[2348]|16)\b")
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
    prefilters = {"cl_khr_fp16": _HALF_VECTOR}
    if unit.program.options.version < _FIRST_VERSION_WITH_DOUBLE:
        prefilters["cl_khr_fp64"] = Prefilter.word(
            "double", *(f"double{lanes}" for lanes in (2, 3, 4, 8, 16))
        )
    for extension, prefilter in prefilters.items():
        if span := _first_mention(unit, prefilter):
            first_uses[extension] = span
    for extension, span in first_uses.items():
        if not requires(unit, extension) and (target.varies or not target.lacks(extension)):
            advice = f"add `#pragma OPENCL EXTENSION {extension} : enable`"
            message = f"this needs `{extension}`, and some compilers refuse it unless a pragma enables that"
            yield report(span, "warning", message, enabling(unit, extension) or advice)


def _first_mention(unit: Unit, prefilter: Prefilter) -> Span | None:
    spans = (
        Span.of_token(file, at)
        for file in unit.files
        for at in prefilter.offsets(file.code, 0, len(file.code))
        if not file.directive_at(at)
    )
    return next((span for span in spans if not is_skipped(unit, span)), None)


def _old_atomic(unit: Unit, extension: str, call: Node) -> Report:
    file, start = call.spelled_at
    new = call.name.replace("atom_", "atomic_")
    cure: Fix | str = f"write `{new}`, which needs no extension from OpenCL C 1.1 on"
    if file and unit.program.options.version >= 110 and Span.of_token(file, start).text == call.name.encode():
        cure = Fix(f"write `{new}`", (Edit(Span.of_token(file, start), new.encode()),))
    message = f"`{call.name}` needs `{extension}`, and some compilers refuse it unless a pragma enables that"
    return report(call.span, "warning", message, cure)


RULE = Rule("missing-pragma", check, fixable=True)
