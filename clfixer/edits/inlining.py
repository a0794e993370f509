"""Copies headers into the file that includes them, so that it builds without them."""

import os
from collections.abc import Iterator, Sequence

from clfixer.core.source import LINE_BREAK
from clfixer.edits.edit import Edit, apply_edits
from clfixer.edits.pinning import pinned
from clfixer.frontend import CodeFile, Span, Unit
from clfixer.frontend.conditions import Conditions
from clfixer.frontend.includes import Resolver
from clfixer.frontend.lexer import string_literal

_Site = tuple[Span, ...]
"""A chain of `#include`s, innermost first."""


def with_headers_inlined(unit: Unit, changed: set[str]) -> bytes:
    """The main file, able to build elsewhere with the same options.

    Headers are inlined if one has changed or is found only beside its includer. Then all are: an inlined
    header's own includes would be looked for in another folder, and an outside one could bring a second copy.
    They are also inlined if one has kernels, since a copy of it, fixed on its own, may lie beside the result.
    """
    program, resolver = unit.program, Resolver(stand_ins=unit.program.headers)
    includes_kernels = any(kernel.span.file is not unit.main for kernel in unit.kernels)

    def is_found_in(folders: Sequence[str], file: CodeFile, site: Span) -> bool:
        directive = site.file.directive_at(site.start)
        header = directive and site.file.header_of(directive)
        found = header and resolver.find(header.name, folders)
        return found is not None and os.path.abspath(found[0]) == os.path.abspath(file.path)

    def is_reachable(file: CodeFile, site: Span) -> bool:
        may_meet_copy = includes_kernels and is_found_in([os.path.dirname(program.path)], file, site)
        return is_found_in(program.options.include_dirs, file, site) and not may_meet_copy

    entered = {site: file for file, site in unit.inclusions}
    is_needed = any(
        file.path in changed or (len(site) == 1 and not is_reachable(file, site[0]))
        for file, site in unit.inclusions
    )
    if not is_needed:
        return unit.main.data
    return pinned(_expanded(unit, unit.main, (), entered), unit, set(_baked_in(unit)))


def _baked_in(unit: Unit) -> Iterator[bytes]:
    """The inputs that name a header, or decide which of its `#include`s is the first and so has its text."""
    conditions = unit.analysis(Conditions)
    includes = [
        (os.path.basename(header.name), conditions.branch_at(file, each.start))
        for file in unit.files
        for each in file.directives
        if each.name == b"include" and (header := file.header_of(each))
    ]
    for file, _ in unit.inclusions:
        first = conditions.branch_at(file, 0)
        others = [each for name, each in includes if name == os.path.basename(file.path)]
        for branch in first.chain() if first else ():
            is_common = all(each and branch in each.chain() for each in others)
            if branch.tests[0].name == b"include" or not is_common:
                yield from conditions.inputs[branch]


def _expanded(unit: Unit, file: CodeFile, site: _Site, entered: dict[_Site, CodeFile]) -> bytes:
    edits = []
    for directive in file.directives:
        span = Span.of_directive(file, directive)
        if header := entered.get((span, *site)):
            edits.append(Edit(span, _marked(_expanded(unit, header, (span, *site), entered), header, span)))
        elif directive.name == b"include":
            # One that clang passed over is a repeat that an include guard or `#pragma once` made empty.
            if not unit.errors and not any(gap.encloses(span) for gap in unit.skipped):
                edits.append(Edit(span, b""))
        elif site and directive.is_pragma_once:
            edits.append(Edit(span, b""))
    return apply_edits(file, edits)


def _marked(text: bytes, header: CodeFile, directive: Span) -> bytes:
    """The header's text between `#line` marks, so that messages and `__LINE__` stay as they were."""
    includer = directive.file
    lines = LINE_BREAK.split(text[header.line_starts[0] :])
    resume = b"#line %d %s" % (includer.line_of(directive.start) + 1, string_literal(includer.path))
    # The empty line ends a last line that a backslash would continue.
    return includer.newline.join([b"#line 1 " + string_literal(header.path), *lines, b"", resume])
