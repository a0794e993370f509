"""Code that a HIP or CUDA program fits to the platform itself, with `#if`."""

import re

from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit

_PLATFORM = rb"(?i)hip|rocm|amd|gfx|cuda|nvcc|nvidia|wave|warp"
_WIDTH_MACROS = {b"__AMDGCN_WAVEFRONT_SIZE", b"__AMDGCN_WAVEFRONT_SIZE__"}


class Tailoring:
    """Get it with `unit.analysis(Tailoring)`."""

    def __init__(self, unit: Unit) -> None:
        self._areas = [
            area for file in unit.files for area in _platform_branches(Span(file, 0, len(file.code)))
        ]
        declared = (node for node in unit.declarations if node.kind in (Kind.TYPEDEF, Kind.VARIABLE))
        names = {node.name.encode() for node in declared if self.covers(node.name_span)}
        # A build option is the build's way of fitting it.
        names |= {
            name
            for name, definitions in unit.macros.definitions.items()
            if any(
                self.covers(each.span) if each.span else re.search(_PLATFORM, name) for each in definitions
            )
            and not name.startswith(b"hip")
        }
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


def _platform_branches(whole: Span) -> list[Span]:
    """From `#if` to `#endif`, where a test names a platform. A default for a macro is no such test."""
    areas = []
    opened: list[tuple[int, bool]] = []
    directives = whole.file.directives
    for directive, following in zip(directives, [*directives[1:], None], strict=False):
        is_test = bool(re.search(_PLATFORM, directive.rest))
        if directive.name.startswith(b"if"):
            defined = following.rest.split()[:1] if following and following.name == b"define" else None
            is_default = directive.name == b"ifndef" and directive.rest.split() == defined
            opened.append((directive.start, is_test and not is_default))
        elif directive.name.startswith(b"elif") and opened:
            opened[-1] = opened[-1][0], opened[-1][1] or is_test
        elif directive.name == b"endif" and opened:
            start, is_platform = opened.pop()
            areas += [Span(whole.file, start, directive.end)] * is_platform
    return areas
