"""The pragmas that change results or what compiles, which leave no trace in the tree."""

import re

from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.lowering.ir.nodes import Unsupported

_FLOATING = re.compile(rb"FP_CONTRACT|clang\s+fp\b|float_control|FENV_")
_EXTENSION = re.compile(rb"OPENCL\s+EXTENSION\s+(\w+)\s*:\s*enable")


def enabled_extensions(unit: Unit) -> set[str]:
    return {name.decode() for file in unit.files for name in _EXTENSION.findall(file.data)}


class FloatingPragmas:
    """Those that govern floating-point arithmetic, such as `FP_CONTRACT OFF`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._found: list[tuple[Span, str]] = []
        for file in unit.files:
            if _FLOATING.search(file.data):
                self._read(file)

    def at_start_of(self, block: Node) -> list[str]:
        if not self._found or block.from_macro:
            return []
        file, start, end = block.span
        inside = Span(file, start, block.children[0].start if block.children else end)
        return [text for span, text in self._found if inside.encloses(span)]

    def before(self, function: Node) -> list[str]:
        """Those at program scope, in order."""
        if not self._found:
            return []
        bodies = [node.span for node in self._unit.declarations if node.kind == Kind.FUNCTION]
        found = [
            (self._order(span.file, span.start), text)
            for span, text in self._found
            if not any(body.encloses(span) for body in bodies)
        ]
        limit = self._order(function.span.file, function.start)
        return [text for order, text in sorted(found) if order < limit]

    def _read(self, file: CodeFile) -> None:
        for directive in file.directives:
            span = Span.of_directive(file, directive)
            is_floating = directive.name == b"pragma" and _FLOATING.search(span.code)
            if is_floating and not any(gap.encloses(span) for gap in self._unit.skipped):
                self._found.append((span, " ".join(directive.rest.decode("latin-1").split())))
        if any(b"Pragma" in line and _FLOATING.search(line) for line in file.data.splitlines()):
            raise Unsupported("a floating-point pragma in `_Pragma`")

    def _order(self, file: CodeFile, offset: int) -> tuple[int, ...]:
        sites = next((each.directives for each in self._unit.inclusions if each.file is file), ())
        return (*(site.start for site in reversed(sites)), offset)
