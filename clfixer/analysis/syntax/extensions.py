"""Which extensions a program asks for, and which it uses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.analysis.syntax.type_layout import any_of
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span, Type
from clfixer.frontend.unit import Unit
from clfixer.targets.extensions import FUNCTIONS

_PRAGMA = rb"OPENCL\s+EXTENSION\s+(\w+)\s*:\s*(?:enable|require)"
_SAME = {"cl_amd_fp64": "cl_khr_fp64", "__opencl_c_fp64": "cl_khr_fp64"}
_DOUBLE = Prefilter.pattern(rb"double(?:(?<!\wdouble)|(?<=as_double)|(?<=convert_double))\d*(?:_rt[enpz])?\b")
_FUNCTION_WORDS = ("sub_group", "amd_", "atom_")
_FUNCTION = any_of(*_FUNCTION_WORDS)
_BASE_ATOMICS = ("add", "sub", "xchg", "inc", "dec", "cmpxchg")


def written_pragmas(unit: Unit) -> list[tuple[str, Span]]:
    """Each extension that the text enables and where, in skipped code too. Use `unit.analysis`."""
    found = []
    for file in unit.files:
        for match in re.finditer(_PRAGMA, file.data) if b"EXTENSION" in file.data else ():
            # The operator form is in quotes, which `code` has blanked out.
            is_code = file.code[match.start()] == file.data[match.start()]
            if is_code or file.code[: match.start()].rstrip(b' \t("').endswith(b"_Pragma"):
                name = match[1].decode()
                found.append((_SAME.get(name, name), Span(file, *match.span(1))))
    return found


def requires(unit: Unit, extension: str) -> bool:
    """Whether the program says that it needs the extension: by a pragma, if only for older versions."""
    for name, span in unit.analysis(written_pragmas):
        if name in (extension, "all"):
            tests = [each for each in span.file.directives_in(0, span.start) if each.name in (b"if", b"elif")]
            if not is_skipped(unit, span) or (tests and b"VERSION" in tests[-1].rest):
                return True
    return False


def is_tested(unit: Unit, *macros: str) -> bool:
    """Whether an `#if` asks about one of these macros."""
    return any(
        directive.name.startswith((b"if", b"elif")) and macro.encode() in directive.rest
        for file in unit.files
        for directive in file.directives
        for macro in macros
    )


def mentions_double(unit: Unit) -> bool:
    return any(
        not is_skipped(unit, Span(file, at, at))
        for file in unit.files
        for at in _DOUBLE.offsets(file.code, 0, len(file.code))
    ) or any("double" in macro.partition("=")[2] for macro in unit.program.options.macros)


def has_fp64_fallback(unit: Unit) -> bool:
    """Whether a test for fp64 chooses between more than pragmas and an `#error`."""
    for file in unit.files:
        depth = 0
        for directive, following in pairwise(file.directives):
            if depth:
                depth += directive.name.startswith(b"if") - (directive.name == b"endif")
            elif directive.name.startswith((b"if", b"elif")):
                depth = int(any(name.encode() in directive.rest for name in (*_SAME, "cl_khr_fp64")))
            if depth and (
                directive.name in (b"define", b"undef", b"include")
                or file.code[directive.end : following.start].strip()
            ):
                return True
    return False


def extension_of(function: str) -> str | None:
    return next((name for name, pattern in FUNCTIONS.items() if re.fullmatch(pattern, function)), None)


def atomic_extension(function: str, pointer: Type) -> str:
    kind = "base" if function.removeprefix("atom_") in _BASE_ATOMICS else "extended"
    width = "int64" if pointer.element.size == 8 else f"{pointer.element.space}_int32"
    return f"cl_khr_{width}_{kind}_atomics"


def extension_uses(unit: Unit) -> list[tuple[str, Node]]:
    """The calls and parameters that need an extension, with its name. Use `unit.analysis`."""
    return [*_calls(unit), *_image_writes(unit)]


def _calls(unit: Unit) -> Iterator[tuple[str, Node]]:
    if not any(prefilter.encode() in file.code for file in unit.files for prefilter in _FUNCTION_WORDS):
        return
    for node in unit.search(_FUNCTION):
        if node.kind == Kind.CALL and node.declaration and node.declaration.is_builtin:
            if node.name.startswith("atom_") and node.arguments:
                yield atomic_extension(node.name, node.arguments[0].type), node
            elif extension := extension_of(node.name):
                yield extension, node


def _image_writes(unit: Unit) -> Iterator[tuple[str, Node]]:
    if any(b"image3d_t" in file.code for file in unit.files):
        for kernel in unit.kernels:
            for parameter in kernel.parameters:
                if "write_only image3d_t" in parameter.type.identity:
                    yield "cl_khr_3d_image_writes", parameter
