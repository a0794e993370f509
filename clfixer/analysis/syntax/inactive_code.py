"""Code that `#if` keeps from the check."""

import re
from itertools import pairwise

from clfixer.core.language import Language
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

# No build option of an OpenCL driver turns on what these tests leave out.
_NEVER_BUILT = (
    rb"#\s*(?:el)?if\s*\(?\s*(?:0|false)\s*\)?\s*$"
    rb"|__cplusplus|__CUDA|__HIP|__METAL|_MSC_VER|__CDT_PARSER__|__OPENCL_VERSION__\s*\)?\s*$"
)
_LINE_OF_CODE = re.compile(rb"\S[^\r\n]*")
_NEVER_IN_HIP = rb"#\s*(?:el)?if\s*\(?\s*(?:0|false)\s*\)?\s*$|__cplusplus|__METAL|_MSC_VER|_WIN|__OPENCL"


def is_skipped(unit: Unit, span: Span) -> bool:
    return span.file.is_conditional(span.start) and any(gap.encloses(span) for gap in unit.skipped)


def unchecked_code(unit: Unit) -> list[tuple[Span, int]]:
    """The directives that hide code from every view of the program, each with its number of lines of code."""
    if not any(file.conditionals for file in unit.files):
        return []
    found = []
    for gap in dict.fromkeys(unit.skipped):
        file = gap.file
        directives = file.directives_in(gap.start, gap.end)
        is_reentry = sum(each.file is file for each in unit.inclusions) > 1
        if not directives or is_reentry or _is_never_built(gap, unit.program.language):
            continue
        lines = 0
        for before, after in pairwise(directives):
            count = len(_LINE_OF_CODE.findall(file.code, before.end, after.start))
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
    earlier, first = gap.file.directives_in(0, gap.start), gap.file.directives_in(gap.start, gap.end)[0]
    test, depth = first, 0
    while earlier and (depth or not test.name.startswith((b"if", b"elif"))):
        depth -= test.name.startswith(b"if")
        test = earlier.pop()
        depth += test.name == b"endif"
    text = gap.file.code[test.start : test.end]
    return bool(re.search(_NEVER_BUILT if language == "opencl" else _NEVER_IN_HIP, text)) or (
        test is not first and test.rest.strip() == b"1"
    )
