"""Finds the use of an extension that the device lacks, and reports its many errors as one fault."""

import re
from collections.abc import Iterator
from itertools import takewhile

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
from clfixer.analysis.syntax.reachability import is_live
from clfixer.analysis.syntax.source_text import outer_tokens, span_of, split_at_commas, with_definitions
from clfixer.core.source import display
from clfixer.frontend import Diagnostic, Span, Unit, lexer
from clfixer.frontend.builtins.families import vector_types, words_naming
from clfixer.rules.diagnostics import device_severity, limit_severity, quoted_name
from clfixer.rules.operands import missing_number_type, refused_arguments
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target
from clfixer.targets.extensions import FEATURES, OPTIONAL_EXTENSIONS, extension_on_vulkan

_UNKNOWN = ("use of undeclared identifier", "unknown type name", "call to undeclared function")
_NO_ATOMIC = "call to 'atom_"
_NO_FORM = (_NO_ATOMIC, "is ambiguous", "no matching function", "operand type has greater rank")
# Of a type that it does not know, clang drops the variables and takes the typedefs for `int`.
_LOST_NAME = r"undeclared identifier '(\w+)|(\w+)' \(aka '[^']*int'"
_AFTER_NAME = (b"=", b"[", b"{")
# clang's header does not declare the functions of this one.
_UNDECLARED = "cl_intel_subgroups"
_EXTENSION_OF_TYPE = {
    word: extension
    for extension, type in (("cl_khr_fp64", "double"), ("cl_khr_fp16", "half"))
    for word in words_naming(type, *vector_types(type))
}
_NUMBER_EXTENSIONS = frozenset(_EXTENSION_OF_TYPE.values())


def check(unit: Unit, target: Target) -> Iterator[Report]:
    extension: str | None
    first_uses: dict[str, Span] = {}
    lost: dict[str, str] = {}  # The names that clang dropped, with the extension of their type.
    # clang gives an error for each use. They are one fault, so all get the same report.
    for error in unit.errors:
        extension = _missed_by(unit, error, target)
        if extension in _NUMBER_EXTENSIONS and error.message.startswith(_UNKNOWN):
            lost |= dict.fromkeys(_declared_after(unit, error), extension)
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
        is_capability = target.compiler == "clspv" and "_subgroup" in extension
        if is_capability:
            # clvk judges the compiled module, so only calls that a kernel reaches count.
            extension = extension_on_vulkan(node.name, extension) if is_live(unit, node) else None
        if (
            extension is None
            or extension in first_uses
            or "_int32_" in extension
            or not target.lacks(extension)
        ):
            continue
        # Under a target that varies, a program may say what it needs or ask whether it is there.
        is_aware = requires(unit, extension) or is_tested(unit, extension, FEATURES.get(extension, extension))
        if not (target.varies and is_aware):
            first_uses[extension] = node.span
            severity = device_severity(target) if is_capability else limit_severity(target)
            yield _report(node.span, extension, target)._replace(severity=severity)
    for extension, span in () if target.varies else unit.analysis(written_pragmas):
        is_missed = extension in (*OPTIONAL_EXTENSIONS, *_NUMBER_EXTENSIONS) and target.lacks(extension)
        if is_missed and extension not in first_uses and not is_skipped(unit, span):
            advice = f"put the pragma under `#ifdef {extension}`"
            yield report(span, "warning", f"this enables `{extension}`, which the device lacks", advice)


def _declared_after(unit: Unit, error: Diagnostic) -> Iterator[str]:
    """The words of the declarators after an unknown type. The tree lacks them, so the text must tell."""
    for type_name in {error.span, error.spelled or error.span}:
        for declarator in split_at_commas(type_name.file, type_name.end) or ():
            for token in takewhile(lambda token: token.text not in _AFTER_NAME, outer_tokens(*declarator)):
                for text in with_definitions(unit, span_of(declarator.file, token)):
                    yield from map(display, lexer.words_in(text.code))


def _missed_by(unit: Unit, error: Diagnostic, target: Target) -> str | None:
    """The extension that would prevent the error."""
    if _NO_ATOMIC in error.message:
        types = (arguments[0].type for arguments in refused_arguments(unit, error) if arguments)
        return next((atomic_extension(quoted_name(error), each) for each in types if is_pointer(each)), None)
    if any(fragment in error.message for fragment in _NO_FORM):
        return missing_number_type(unit, error, target)
    if needed := re.search(r"requires (cl_khr_\w+)", error.message):
        return needed[1]
    name = quoted_name(error) if error.message.startswith(_UNKNOWN) else ""
    return _EXTENSION_OF_TYPE.get(name) or extension_of(name)


def _report(span: Span, extension: str, target: Target) -> Report:
    lack = "not every device has" if target.varies else "the device lacks"
    advice = f"offer another way under `#ifndef {extension}`"
    if target.varies:
        advice += ", or state the need with `#pragma OPENCL EXTENSION`"
    elif target.compiler == "clspv" and "_subgroup" in extension:
        advice = "let the host choose another way with `-D`: clspv's sub-group macros ignore the device"
    elif extension == "cl_khr_fp64":
        advice += ", or use `float`: it is less precise, and the host must then pass floats too"
    return report(span, device_severity(target), f"this needs `{extension}`, which {lack}", advice)


RULE = Rule("unsupported-extension", check)
