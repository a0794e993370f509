import re
from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import split_at_commas
from clfixer.analysis.syntax.extensions import (
    atomic_extension,
    extension_of,
    extension_uses,
    is_tested,
    requires,
    written_pragmas,
)
from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Diagnostic, Unit
from clfixer.rules.clang_errors import device_severity, limit_severity, report
from clfixer.rules.clang_warnings import quoted_name
from clfixer.rules.operands import missing_number_type, refused_arguments
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target
from clfixer.targets.extensions import FEATURES, OPTIONAL_EXTENSIONS

_UNKNOWN = ("use of undeclared identifier", "unknown type name", "call to undeclared function")
_NO_ATOMIC = "call to 'atom_"
_NO_FORM = (_NO_ATOMIC, "is ambiguous", "no matching function", "operand type has greater rank")
_LOST_NAME = r"undeclared identifier '(\w+)|(\w+)' \(aka '[^']*int'"
_UNDECLARED = "cl_intel_subgroups"
_TYPES = {"cl_khr_fp64": r"(convert_|as_)?double\d*(_rt.)?", "cl_khr_fp16": r"(convert_|as_)?half\d*(_rt.)?"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    first_uses: dict[str, Span] = {}
    lost: dict[str, str] = {}
    # clang gives an error for each use. They are one fault, so all get the same report.
    for error in unit.errors:
        extension = _missed_by(unit, error, target)
        if extension in _TYPES and error.message.startswith(_UNKNOWN):
            lost |= dict.fromkeys(_declared_after(error.span), extension)
        elif not extension and (name := re.search(_LOST_NAME, error.message)):
            extension = lost.get(name[1] or name[2])
        if extension and target.lacks(extension):
            span = first_uses.setdefault(extension, error.span)
            yield _report(span, extension, target)._replace(explains=error)
        elif extension == _UNDECLARED:
            span = first_uses.setdefault(extension, error.span)
            message = f"clfixer does not know the functions of `{extension}`, and could not check their calls"
            yield Report(span, "warning", message, explains=error)
    for extension, node in unit.analysis(extension_uses):
        if extension in first_uses or "_int32_" in extension or not target.lacks(extension):
            continue
        # Under a target that varies, a program may say what it needs or ask whether it is there.
        is_aware = requires(unit, extension) or is_tested(unit, extension, FEATURES.get(extension, extension))
        if not (target.varies and is_aware):
            first_uses[extension] = node.span
            yield _report(node.span, extension, target)._replace(severity=limit_severity(target))
    for extension, span in () if target.varies else unit.analysis(written_pragmas):
        is_known = extension in OPTIONAL_EXTENSIONS or extension in _TYPES
        if (
            is_known
            and extension not in first_uses
            and target.lacks(extension)
            and not is_skipped(unit, span)
        ):
            advice = f"put the pragma under `#ifdef {extension}`"
            yield report(span, "warning", f"this enables `{extension}`, which the device lacks", advice)


def _declared_after(type_name: Span) -> list[str]:
    """Of a type that it does not know, clang drops the variables and takes the typedefs for `int`."""
    file, start, _ = type_name
    first = Span.of_token(file, start).end
    declarators = split_at_commas(Span(file, first, len(file.code))) or []
    names = (re.match(rb"[\s*]*(\w+)\s*(?:[=(\[]|\Z)", each.code) for each in declarators)
    return [name[1].decode() for name in names if name]


def _missed_by(unit: Unit, error: Diagnostic, target: Target) -> str | None:
    if _NO_ATOMIC in error.message:
        pointers = (
            each[0].type for each in refused_arguments(unit, error) if each and is_pointer(each[0].type)
        )
        return next((atomic_extension(quoted_name(error), each) for each in pointers), None)
    if any(fragment in error.message for fragment in _NO_FORM):
        return missing_number_type(unit, error, target)
    if needed := re.search(r"requires (cl_khr_\w+)", error.message):
        return needed[1]
    name = quoted_name(error) if error.message.startswith(_UNKNOWN) else ""
    return next((key for key, pattern in _TYPES.items() if re.fullmatch(pattern, name)), extension_of(name))


def _report(span: Span, extension: str, target: Target) -> Report:
    message = (
        f"this needs `{extension}`, which {'not every device has' if target.varies else 'the device lacks'}"
    )
    advice = f"offer another way under `#ifndef {extension}`"
    if target.varies:
        advice += ", or state the need with `#pragma OPENCL EXTENSION`"
    elif extension == "cl_khr_fp64":
        advice += ", or use `float`: it is less precise, and the host must then pass floats too"
    return report(span, device_severity(target), message, advice)


RULE = Rule("unsupported-extension", check)
