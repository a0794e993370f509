"""Finds what a HIP or CUDA program fits to the platform with `#if`, where an assumption is no fault."""

import re
from itertools import zip_longest

from clfixer.frontend import CodeFile, Kind, Node, Span, Unit, lexer

_PLATFORM = rb"(?i)hip|rocm|amd|gfx|cuda|nvcc|nvidia|wave|warp"
_WIDTH_MACROS = {b"__AMDGCN_WAVEFRONT_SIZE", b"__AMDGCN_WAVEFRONT_SIZE__"}


class Tailoring:
    """Get it with `unit.analysis(Tailoring)`."""

    def __init__(self, unit: Unit) -> None:
        self._areas = [area for file in unit.files for area in _platform_branches(file)]
        declared = (node for node in unit.declarations if node.kind in (Kind.TYPEDEF, Kind.VARIABLE))
        names = {node.name.encode() for node in declared if self.covers(node.name_span)}
        for name, definitions in unit.macros.definitions.items():
            # A build option with such a name is how the build fits the program to the platform.
            fitted = (self.covers(span) if span else re.search(_PLATFORM, name) for _, span in definitions)
            if any(fitted) and not name.startswith(b"hip"):
                names.add(name)
        self._names = unit.macros.leading_to(names | _WIDTH_MACROS)

    def covers(self, span: Span) -> bool:
        return any(area.encloses(span) for area in self._areas)

    def decides(self, span: Span) -> bool:
        """Whether another platform may see other text here."""
        return self.covers(span) or not self._names.isdisjoint(lexer.WORD.findall(span.code))


def is_nvidias_branch(unit: Unit, node: Node) -> bool:
    """Whether the program keeps this for NVIDIA, and was parsed as NVIDIA's compiler sees it."""
    file, offset = node.spelled_at
    places = [node.span, *([Span(file, offset, offset)] if file else [])]
    return unit.is_nvidia and any(map(unit.analysis(Tailoring).covers, places))


def _platform_branches(file: CodeFile) -> list[Span]:
    """From `#if` to `#endif`, where a test names a platform. A default for a macro is no such test."""
    areas = []
    opened: list[tuple[int, bool]] = []
    for directive, following in zip_longest(file.directives, file.directives[1:]):
        is_test = bool(re.search(_PLATFORM, directive.rest))
        if directive.name.startswith(b"if"):
            defined = following.rest.split()[:1] if following and following.name == b"define" else None
            is_default = directive.name == b"ifndef" and directive.rest.split() == defined
            opened.append((directive.start, is_test and not is_default))
        elif directive.name.startswith(b"elif") and opened:
            opened[-1] = opened[-1][0], opened[-1][1] or is_test
        elif directive.name == b"endif" and opened:
            start, is_platform = opened.pop()
            areas += [Span(file, start, directive.end)] * is_platform
    return areas
