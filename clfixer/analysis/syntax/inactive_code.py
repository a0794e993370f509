"""Finds the code that `#if` keeps from the check, so that a summary can say what was not analysed."""

from itertools import pairwise

from clfixer.core.language import Language
from clfixer.frontend import Span, Unit, lexer
from clfixer.frontend.lexer import Directive

# A test of a macro with one of these in its name chooses a language or compiler, which no option changes.
_FOREIGN_IN_OPENCL = (b"__cplusplus", b"__CUDA", b"__HIP", b"__METAL", b"_MSC_VER", b"__CDT_PARSER__")
_FOREIGN_IN_HIP = (b"__cplusplus", b"__METAL", b"_MSC_VER", b"_WIN", b"__OPENCL")


def is_test(directive: Directive) -> bool:
    """Whether it has a condition: `#if`, `#elif`, and their forms for `defined`."""
    return directive.name.startswith((b"if", b"elif"))


def is_skipped(unit: Unit, span: Span) -> bool:
    return span.file.is_conditional(span.start) and any(gap.encloses(span) for gap in unit.skipped)


def unchecked_code(unit: Unit) -> list[tuple[Span, int]]:
    """The directives that hide code from every parse of the program, each with the lines of code it hides."""
    if not any(file.conditionals for file in unit.files):
        return []
    found = []
    for gap in dict.fromkeys(unit.skipped):
        file = gap.file
        directives = file.directives_in(gap.start, gap.end)
        is_included_twice = sum(each.file is file for each in unit.inclusions) > 1
        if not directives or is_included_twice or _is_never_built(gap, unit.program.language):
            continue
        lines = 0
        for before, after in pairwise(directives):
            count = sum(not line.isspace() for line in file.code[before.end : after.start].splitlines(True))
            if count and all(_hides(view, file.path, before.end) for view in unit.views if view is not unit):
                lines += count
        if lines:
            found.append((Span.of_directive(file, directives[0]), lines))
    return found


def _hides(view: Unit, path: str, offset: int) -> bool:
    return all(file.path != path for file in view.files) or any(
        gap.file.path == path and gap.start <= offset < gap.end for gap in view.skipped
    )


def _is_never_built(gap: Span, language: Language) -> bool:
    """Whether the test that left the code out gives the same under all build options."""
    earlier, first = gap.file.directives_in(0, gap.start), gap.file.directives_in(gap.start, gap.end)[0]
    # A gap that opens with `#else` belongs to the test before it on its level.
    test, depth = first, 0
    while earlier and (depth or not is_test(test)):
        depth -= test.name.startswith(b"if")
        test = earlier.pop()
        depth += test.name == b"endif"
    condition = [text for text in lexer.token_texts(test.rest) if text not in (b"(", b")")]
    if condition in ([b"0"], [b"false"]) or (test is not first and condition == [b"1"]):
        return True
    if language == "opencl" and condition[-1:] == [b"__OPENCL_VERSION__"]:
        return True
    foreign = _FOREIGN_IN_OPENCL if language == "opencl" else _FOREIGN_IN_HIP
    return any(mark in text for text in condition for mark in foreign)
