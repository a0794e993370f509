"""Tells from a program's default parse whether another configuration may show anything new.

These only save work. With prefilters off, every configuration is parsed and checked.
"""

import re
from collections import Counter
from collections.abc import Iterator

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import root_variable
from clfixer.core.options import VERSIONS
from clfixer.frontend import lexer
from clfixer.frontend.builtins.versions import FP64_NAMES, LATER_NAMES, VERSION_MACROS
from clfixer.frontend.lexer import Directive
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit

_VERSION_MACRO = Prefilter.word(*VERSION_MACROS)
# From 2.0 on, a pointer with no address space is generic, and no longer converts to a private one.
_PRIVATE_POINTERS = ("private", "__private", "opencl_private", "typeof", "__typeof", "__typeof__")
_TYPE_CHOICES = ("__auto_type", "_Generic", "__builtin_types_compatible_p")
_VERSION_WORD = Prefilter.word(*VERSION_MACROS, *LATER_NAMES, *_PRIVATE_POINTERS, *_TYPE_CHOICES)
# Without fp64 a literal such as 1.0 has 4 bytes, so these reject it.
_EIGHT_BYTES = ("long", "ulong", "int2", "uint2", "float2", "short4", "ushort4", "half4", "char8", "uchar8")
_FP64_WORD = Prefilter.word(*FP64_NAMES, *(f"as_{type}" for type in _EIGHT_BYTES))
# The tokens of a whole directive that has the same outcome in 1.2 and all later versions.
_SETTLED_TEST = re.compile(
    rb"(?:ifn?def |(?:el)?if (?:! )?defined )(?:\( )?__OPENCL_(?:C_)?VERSION__(?: \))?"
    rb"|(?:el)?if (?:\( )?__OPENCL_(?:C_)?VERSION__ (?:<|>=) (?:1[012]0|CL_VERSION_1_[012])(?: \))?"
)


def may_depend_on_version(unit: Unit, std: str) -> bool:
    """`unit` is parsed as OpenCL C 1.2."""
    return (
        VERSIONS[std] < VERSIONS["CL1.2"]
        or bool(unit.errors)
        or _may_use(unit, _VERSION_WORD)
        or _may_pass_generic_pointer_as_array(unit)
    )


def may_depend_on_fp64(unit: Unit) -> bool:
    return bool(unit.errors) or _may_use(unit, _FP64_WORD)


def differs_only_in_errors(unit: Unit, default: Unit) -> bool:
    """Whether, apart from clang's errors, the rules can find nothing in `unit` that the default lacks."""
    if _skipped(unit) != _skipped(default):
        return False
    # A tree with errors lacks parts of the code, which is all that could make the rules say something else.
    return bool(unit.errors or default.errors) or not _may_use(default, _VERSION_MACRO)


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
        for each in filter(_is_settled, file.directives):
            code[each.start : each.end] = b" " * (each.end - each.start)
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


def _is_settled(directive: Directive) -> bool:
    return b"__OPENCL_" in directive.rest and bool(
        _SETTLED_TEST.fullmatch(b" ".join([directive.name, *lexer.token_texts(directive.rest)]))
    )


def _may_pass_generic_pointer_as_array(unit: Unit) -> bool:
    """An array parameter stays private in later versions, so it takes only a variable's own address."""
    for function in (node for node in unit.declarations if node.kind == Kind.FUNCTION):
        if function.has_body:
            if any(_may_get_generic_pointer(unit, function, *each) for each in _array_parameters(function)):
                return True
        elif _array_parameters(function) or _array_parameters(function.declaration or function):
            return True  # The prototype may have a pointer where the definition has an array, or the reverse.
    return False


def _array_parameters(function: Node) -> list[tuple[int, Node]]:
    return [each for each in enumerate(function.parameters) if each[1].type.kind == TypeKind.ARRAY]


def _may_get_generic_pointer(unit: Unit, function: Node, index: int, parameter: Node) -> bool:
    calls = unit.analysis(CallGraph).calls_to[function]
    if not all(_is_own_address(each.bare) for call in calls for each in call.arguments[index : index + 1]):
        return True
    return any(
        use.user and use.user.operator in ("=", "&x") and use.user.children[0].bare is use
        for use in changing_uses(unit, parameter)
    )


def _is_own_address(argument: Node) -> bool:
    if argument.operator == "&x":
        return root_variable(argument.operand) is not None
    return argument.type.kind == TypeKind.ARRAY and root_variable(argument) is not None
