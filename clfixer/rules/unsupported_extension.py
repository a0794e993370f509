import re
from collections.abc import Iterator

from clfixer.analysis.extensions import extension_of, extension_uses, is_tested, requires, written_pragmas
from clfixer.analysis.hidden import is_skipped
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Diagnostic, Unit
from clfixer.rules._errors import device_severity, errors_with, report
from clfixer.rules._rule import Report, Rule
from clfixer.targets import Target
from clfixer.targets.extensions import OPTIONAL_EXTENSIONS

_UNKNOWN = ("use of undeclared identifier", "unknown type name", "call to undeclared function")
_TYPES = {"cl_khr_fp64": r"(convert_|as_)?double\d*(_rt.)?", "cl_khr_fp16": r"(convert_|as_)?half\d*(_rt.)?"}
_FEATURES = {
    "cl_khr_subgroups": "__opencl_c_subgroups",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    first_uses: dict[str, Span] = {}
    # clang gives an error for each use. They are one fault, so all get the same report.
    for error in errors_with(unit, "requires cl_khr_", *_UNKNOWN):
        extension = _missed_by(error)
        if extension and _lacks(target, extension):
            span = first_uses.setdefault(extension, error.span)
            yield _report(span, extension, target)._replace(explains=error)
    for extension, node in unit.analysis(extension_uses):
        if extension in first_uses or "_int32_" in extension or not _lacks(target, extension):
            continue
        # Under a target that varies, a program may say what it needs or ask whether it is there.
        is_aware = requires(unit, extension) or is_tested(
            unit, extension, _FEATURES.get(extension, extension)
        )
        if not (target.varies and is_aware):
            first_uses[extension] = node.span
            yield _report(node.span, extension, target)
    for extension, span in () if target.varies else unit.analysis(written_pragmas):
        is_known = extension in OPTIONAL_EXTENSIONS or extension in _TYPES
        if (
            is_known
            and extension not in first_uses
            and _lacks(target, extension)
            and not is_skipped(unit, span)
        ):
            advice = f"put the pragma under `#ifdef {extension}`"
            yield report(span, "warning", f"this enables `{extension}`, which the device lacks", advice)


def _lacks(target: Target, extension: str) -> bool:
    return target.lacks(extension) and _FEATURES.get(extension) not in target.opencl_c_features


def _missed_by(error: Diagnostic) -> str | None:
    if needed := re.search(r"requires (cl_khr_\w+) support", error.message):
        return needed[1]
    name = error.message.split("'")[1] if error.message.startswith(_UNKNOWN) else ""
    return next((key for key, pattern in _TYPES.items() if re.fullmatch(pattern, name)), extension_of(name))


def _report(span: Span, extension: str, target: Target) -> Report:
    message = (
        f"this needs `{extension}`, which {'not every device has' if target.varies else 'the device lacks'}"
    )
    advice = f"offer another way under `#ifndef {extension}`"
    if target.varies:
        advice += ", or state the need with `#pragma OPENCL EXTENSION`"
    return report(span, device_severity(target), message, advice)


RULE = Rule("unsupported-extension", check)
