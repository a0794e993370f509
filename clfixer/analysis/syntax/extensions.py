"""Finds which extensions a program asks for and which it uses, so that rules can compare the two."""

import re
from itertools import islice, pairwise

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.inactive_code import is_skipped, is_test
from clfixer.analysis.syntax.source_text import token_at
from clfixer.frontend import CodeFile, Node, Prefilter, Span, Type, Unit, lexer
from clfixer.frontend.builtins.families import BASE_ATOMICS
from clfixer.frontend.lexer import Directive
from clfixer.targets.extensions import FUNCTIONS

_ALIASES = {"cl_amd_fp64": "cl_khr_fp64", "__opencl_c_fp64": "cl_khr_fp64"}
_FP64_MACROS = {name.encode() for name in (*_ALIASES, "cl_khr_fp64")}
_FAMILIES = ("sub_group_*", "intel_sub_group_*", "get_sub_group_*", "amd_*", "atom_*")
_OPTIONAL_FUNCTION = Prefilter.word(*_FAMILIES, "get_max_sub*", "get_num_sub*", "get_enqueued_num_sub*")


def written_pragmas(unit: Unit) -> list[tuple[str, Span]]:
    """Each extension that the text enables and where, in skipped code too. Use `unit.analysis`."""
    found = []
    for file in unit.files:
        # The first word is not only after `#pragma`: a macro may make the operator's string of its argument.
        for at, word in lexer.find_words(file.code, (b"OPENCL", b"_Pragma"), 0, len(file.code)):
            code, start, shift = (file.code, at, 0) if word == b"OPENCL" else _pragma_string(file, at)
            tokens = list(islice(lexer.each_token(code, start), 5))
            match [token.text for token in tokens]:
                case [b"OPENCL", b"EXTENSION", name, b":", b"enable" | b"require"]:
                    text = name.decode("utf-8", "replace")
                    found.append((_ALIASES.get(text, text), Span(file, *tokens[2][1:]).shifted(shift)))
    return found


def _pragma_string(file: CodeFile, operator: int) -> tuple[bytes, int, int]:
    """The string of a `_Pragma` as code, where to read it from, and its offset in the file."""
    opening = token_at(file, token_at(file, operator).end)
    string = token_at(file, opening.end)
    start = string.start + string.text.find(b'"') + 1
    return lexer.blank_comments(file.data[start : string.end - 1]), 0, start


def requires(unit: Unit, extension: str) -> bool:
    """Whether a pragma enables the extension. One that only other versions of OpenCL C see counts too."""
    for name, span in unit.analysis(written_pragmas):
        if name in (extension, "all"):
            tests = [each for each in span.file.directives_in(0, span.start) if each.name in (b"if", b"elif")]
            if not is_skipped(unit, span) or (tests and b"VERSION" in tests[-1].rest):
                return True
    return False


def is_tested(unit: Unit, *macros: str) -> bool:
    """Whether an `#if` asks about one of these macros."""
    names = {macro.encode() for macro in macros}
    return any(_tests(directive, names) for file in unit.files for directive in file.directives)


def _tests(directive: Directive, names: set[bytes]) -> bool:
    return is_test(directive) and not names.isdisjoint(lexer.words_in(directive.rest))


def has_fp64_fallback(unit: Unit) -> bool:
    """Whether an `#if` that tests for fp64 holds more than pragmas and an `#error`."""
    for file in unit.files:
        depth = 0
        for directive, following in pairwise(file.directives):
            if depth:
                depth += directive.nesting
            else:
                depth = int(_tests(directive, _FP64_MACROS))
            has_effect = directive.name in (b"define", b"undef", b"include")
            if depth and (has_effect or file.code[directive.end : following.start].strip()):
                return True
    return False


def extension_of(function: str) -> str | None:
    return next((name for name, pattern in FUNCTIONS.items() if re.fullmatch(pattern, function)), None)


def atomic_extension(function: str, pointer: Type) -> str:
    kind = "base" if function.removeprefix("atom_") in BASE_ATOMICS else "extended"
    width = "int64" if pointer.element.size == 8 else f"{pointer.element.space}_int32"
    return f"cl_khr_{width}_{kind}_atomics"


def extension_uses(unit: Unit) -> list[tuple[str, Node]]:
    """The calls and parameters that need an extension, with its name. Use `unit.analysis`."""
    found = []
    for node in filter(is_builtin, unit.search(_OPTIONAL_FUNCTION)):
        if node.name.startswith("atom_") and node.arguments:
            found.append((atomic_extension(node.name, node.arguments[0].type), node))
        elif extension := extension_of(node.name):
            found.append((extension, node))
    parameters = (each for kernel in unit.kernels for each in kernel.parameters)
    images = (each for each in parameters if "write_only image3d_t" in each.type.identity)
    return found + [("cl_khr_3d_image_writes", each) for each in images]
