"""Tells from a program's default parse whether another configuration may show anything new.

These only save work. With prefilters off, every configuration is parsed.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import arguments_for
from clfixer.analysis.syntax.type_mentions import TYPE_OPERATORS
from clfixer.core.options import VERSIONS
from clfixer.frontend import CodeFile, Kind, Node, Prefilter, Span, TypeKind, Unit
from clfixer.frontend.builtins.versions import FP64_NAMES, LATER_NAMES, VERSION_MACROS
from clfixer.frontend.lexer import Directive
from clfixer.targets import Target

_QUERIES = (*TYPE_OPERATORS, "_Generic", "__builtin_types_compatible_p", "__has_extension", "__has_feature")
# Through these, the same text can have other constants and types in a later version.
_VERSION_QUERY = Prefilter.word(*VERSION_MACROS, *LATER_NAMES, *_QUERIES)
# From 2.0 on, a pointer with no address space is generic, and no longer converts to a private one.
_PRIVATE = ("private", "__private", "opencl_private", "__opencl_private__")
_VERSION_WORD = _VERSION_QUERY | Prefilter.word(*_PRIVATE, "address_space", "__address_space__", "extern")
# A function can overload a built-in of a later version, but a variable with linkage cannot have its name.
_LATER_FUNCTION = re.compile(
    r"(atomic|bit|bitfield|clock|dot|enqueue|get|intel|is_valid|ndrange|sub_group|work_group)_|ctz$|\w+_event"
)
_LIMITS = ("MIN", "MAX", "EPSILON", "DENORM_MIN", "NORM_MAX")
_FP64_WORD = Prefilter.word(
    *FP64_NAMES, "_Complex", *(f"__{type}_{limit}__" for type in ("DBL", "LDBL") for limit in _LIMITS)
)
# Without fp64 these are floats. The pattern opens with a plain set of bytes, which makes the search fast.
_DOUBLE_VALUE = re.compile(
    rb"[\d.](?<![\w.].)(?:(?<=\.)\d+|(?<=\d)(?:\d*\.\d*|\d*(?=[eE])|[xX][\w.]+(?=[pP])))"
    rb"(?:[eEpP][-+]?\d+)?[lL]?(?![\w.])"
)
# `##` can make one from an integer and a lone dot or an exponent.
_PIECE_OF_DOUBLE = re.compile(rb"(?<![\w.])(?:\d\w*)?[eEpP]\d*(?![\w.])|(?<![\w.])\.(?!\s*[\w.])")


def may_depend_on_version(unit: Unit, std: str) -> bool:
    """`unit` is parsed as OpenCL C 1.2."""
    return (
        VERSIONS[std] < VERSIONS["CL1.2"]
        or bool(unit.errors)
        or _may_use(unit, _VERSION_WORD)
        or any(_may_change_meaning(unit, each) for each in unit.declarations)
    )


def may_depend_on_fp64(unit: Unit) -> bool:
    if unit.errors or _may_use(unit, _FP64_WORD):
        return True
    texts = [file.code for file in unit.analysis(_active_text).files]
    texts += map(os.fsencode, unit.program.options.macros)
    text = b"\n".join(texts)
    is_pasted = b"##" in text and _PIECE_OF_DOUBLE.search(text)
    return bool(b"__builtin_" in text or _DOUBLE_VALUE.search(text) or is_pasted)


def differs_only_in_errors(unit: Unit, default: Unit, target: Target) -> bool:
    """Whether, apart from clang's errors, the rules can find nothing in `unit` that the default lacks."""
    if reads_other_text(unit, default):
        return False
    # A tree with errors lacks parts of the code, about which the rules would only guess.
    if unit.errors or default.errors:
        return True
    # Without fp64 constants have other values, and rules ask more of versions before 1.2.
    is_later = unit.program.options.version > default.program.options.version
    return is_later and target.fp64 and not _may_use(default, _VERSION_QUERY)


def reads_other_text(unit: Unit, default: Unit) -> bool:
    def outline(each: Unit) -> object:
        return [file.path for file in each.files], [(gap.file.path, *gap[1:]) for gap in each.skipped]

    return outline(unit) != outline(default)


def _may_use(unit: Unit, prefilter: Prefilter) -> bool:
    """Code that `#if` left out does not count: it stays out unless a test that was evaluated has a match."""
    return unit.may_contain(prefilter) and unit.analysis(_active_text).may_contain(prefilter)


def _active_text(unit: Unit) -> Unit:
    """A unit, perhaps with no tree, whose files have only what another configuration may read differently."""
    if not unit.skipped:
        return unit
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
        active.files.append(CodeFile.of_code(bytes(code)))
    return active


def _evaluated_tests(gap: Span) -> Iterator[Directive]:
    """The directive that starts a skipped range, and the `#elif`s that belong to it."""
    depth = 0
    for index, directive in enumerate(gap.file.directives_in(gap.start, gap.end)):
        if index == 0 or (depth == 0 and directive.name.startswith(b"elif")):
            yield directive
        else:
            depth += directive.nesting


def _may_change_meaning(unit: Unit, node: Node) -> bool:
    """Whether a later version may read this declaration differently."""
    if node.kind != Kind.FUNCTION:
        return node.kind == Kind.VARIABLE and bool(_LATER_FUNCTION.match(node.name))
    arrays = [each for each in node.parameters if each.type.kind == TypeKind.ARRAY]
    if not node.has_body:
        return bool(arrays) or not node.parameters  # A typedef may hide them.
    is_declared_again = bool(arrays) and sum(each.name == node.name for each in unit.declarations) > 1
    return is_declared_again or any(_may_meet_generic_pointer(unit, each) for each in arrays)


def _may_meet_generic_pointer(unit: Unit, array: Node) -> bool:
    """An array parameter stays private in later versions, and so takes only other private arrays."""
    given = (each.bare for each in arguments_for(unit, array))
    return any(each.kind != Kind.NAME or each.type.kind != TypeKind.ARRAY for each in given) or any(
        not use.user or use.user.kind not in (Kind.SUBSCRIPT, Kind.CALL) for use in unit.uses(array)
    )
