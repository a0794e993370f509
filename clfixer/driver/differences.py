"""Tells from a program's default parse whether another configuration may show anything new.

These only save work. With prefilters off, every configuration is parsed and checked.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator

from clfixer.analysis.syntax.type_mentions import TYPE_OPERATORS
from clfixer.core.options import VERSIONS
from clfixer.frontend.builtins.versions import FP64_NAMES, LATER_NAMES, VERSION_MACROS
from clfixer.frontend.lexer import Directive
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit

_TYPE_QUERIES = (*TYPE_OPERATORS, "_Generic", "__builtin_types_compatible_p", "__has_extension")
# From 2.0 on, a pointer with no address space is generic, and no longer converts to a private one.
_PRIVATE = ("private", "__private", "opencl_private", "__opencl_private__")
_NUMBERED_SPACES = ("address_space", "__address_space__")
_VERSION_WORD = Prefilter.word(*VERSION_MACROS, *LATER_NAMES, *_PRIVATE, *_NUMBERED_SPACES, *_TYPE_QUERIES)
_FP64_WORD = Prefilter.word(*FP64_NAMES)
# Without fp64 these are floats, which changes sizes, overloads and folded constants.
_DOUBLE_VALUE = re.compile(
    rb"(?<![\w.])(?:\d*\.\d+|\d+\.|\d+(?=[eE])|0[xX][\w.]+(?=[pP]))(?:[eEpP][-+]?\d+)?[lL]?(?![\w.])"
)
# Through these, two parses of the same text can have different constants and types.
_SIZE_QUERIES = ("sizeof", "_Alignof", "__alignof", "__alignof__")
_QUERY = Prefilter.word(*VERSION_MACROS, *_TYPE_QUERIES, *_SIZE_QUERIES)


def may_depend_on_version(unit: Unit, std: str) -> bool:
    """`unit` is parsed as OpenCL C 1.2."""
    return (
        VERSIONS[std] < VERSIONS["CL1.2"]
        or bool(unit.errors)
        or _may_use(unit, _VERSION_WORD)
        or any(map(_has_array_parameter, unit.declarations))
    )


def may_depend_on_fp64(unit: Unit) -> bool:
    if unit.errors or _may_use(unit, _FP64_WORD):
        return True
    texts = [file.code for file in unit.analysis(_active_text).files]
    texts += map(os.fsencode, unit.program.options.macros)
    return any(b"__builtin_" in text or _DOUBLE_VALUE.search(text) for text in texts)


def differs_only_in_errors(unit: Unit, default: Unit) -> bool:
    """Whether, apart from clang's errors, the rules can find nothing in `unit` that the default lacks."""
    if _skipped(unit) != _skipped(default):
        return False
    # A tree with errors lacks parts of the code, which is all that could make the rules say something else.
    return bool(unit.errors or default.errors) or not _may_use(default, _QUERY)


def _skipped(unit: Unit) -> list[tuple[str, int, int]]:
    return [(gap.file.path, gap.start, gap.end) for gap in unit.skipped]


def _may_use(unit: Unit, prefilter: Prefilter) -> bool:
    """Code that `#if` left out does not count: it stays out unless a test that was evaluated has a match."""
    return unit.may_contain(prefilter) and unit.analysis(_active_text).may_contain(prefilter)


def _active_text(unit: Unit) -> Unit:
    """A unit with no tree, whose files have only the text that another configuration may read differently."""
    entries = Counter([unit.main, *(inclusion.file for inclusion in unit.inclusions)])
    active = Unit()
    active.program, active.scratch, active.files = unit.program, unit.scratch, []
    for file in unit.files:
        code = bytearray(file.code)
        # What one `#include` of a file skips, another may read.
        for gap in (gap for gap in unit.skipped if gap.file is file and entries[file] == 1):
            code[gap.start : gap.end] = b" " * (gap.end - gap.start)
            for each in _evaluated_tests(gap):
                code[each.start : each.end + 1] = file.code[each.start : each.end + 1]
        active.files.append(CodeFile(file.path, bytes(code)))
    return active


def _evaluated_tests(gap: Span) -> Iterator[Directive]:
    """The directive that starts a skipped range, and the `#elif`s that belong to it."""
    depth = 0
    for index, directive in enumerate(gap.file.directives_in(gap.start, gap.end)):
        if index == 0 or (depth == 0 and directive.name.startswith(b"elif")):
            yield directive
        else:
            depth += directive.name.startswith(b"if") - (directive.name == b"endif")


def _has_array_parameter(node: Node) -> bool:
    """It stays private in later versions, and so takes no generic pointer."""
    return node.kind == Kind.FUNCTION and any(each.type.kind == TypeKind.ARRAY for each in node.parameters)
