"""Copying headers into the file that includes them, so that it builds without them."""

import os

from clfixer.core.source import LINE_BREAK
from clfixer.edits.edit import Edit, apply_edits
from clfixer.frontend.lexer import string_literal
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

_Site = tuple[Span, ...]


def with_headers_inlined(units: list[Unit], changed: set[str]) -> bytes:
    """The main file, able to build elsewhere with the same options.

    Headers are inlined if one has changed or is found only beside its includer. Then all are: an inlined
    header's own includes would be looked for in another folder, and an outside one could bring a second copy.
    The same goes for included kernels: beside the result may lie their copy, fixed as a program of its own.
    """
    unit = units[0]
    search_path = [os.path.abspath(folder) for folder in unit.program.options.include_dirs]
    given = {os.path.abspath(path) for path, _ in unit.program.headers}

    own_folder = [os.path.abspath(os.path.dirname(unit.main.path))]
    includes_kernels = any(kernel.span.file is not unit.main for kernel in unit.kernels)

    def is_found_in(folders: list[str], file: CodeFile, directive: Span) -> bool:
        name = os.fsdecode(directive.text.partition(b"include")[2].strip()[1:-1])
        found = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        return next((p for p in found if p in given or os.path.isfile(p)), None) == os.path.abspath(file.path)

    def is_reachable(file: CodeFile, directive: Span) -> bool:
        may_meet_copy = includes_kernels and is_found_in(own_folder, file, directive)
        return is_found_in(search_path, file, directive) and not may_meet_copy

    if not any(
        file.path in changed or (len(site) == 1 and not is_reachable(file, site[0]))
        for file, site in unit.inclusions
    ):
        return unit.main.data
    entered = {site: file for file, site in unit.inclusions}
    return _expanded(unit, unit.main, (), entered)


def _expanded(unit: Unit, file: CodeFile, site: _Site, entered: dict[_Site, CodeFile]) -> bytes:
    edits = []
    for directive in file.directives:
        span = Span.of_directive(file, directive)
        header = entered.get((span, *site))
        if header:
            edits.append(Edit(span, _marked(_expanded(unit, header, (span, *site), entered), header, span)))
        elif directive.name == b"include":
            # One that clang passed over is a repeat that an include guard or `#pragma once` made empty.
            if not unit.errors and not any(
                gap.file is file and gap.start <= span.start < gap.end for gap in unit.skipped
            ):
                edits.append(Edit(span, b""))
        elif site and directive.name == b"pragma" and directive.rest.split() == [b"once"]:
            edits.append(Edit(span, b""))
    return apply_edits(file, edits)


def _marked(text: bytes, header: CodeFile, directive: Span) -> bytes:
    """The header's text between `#line` marks, so that messages and `__LINE__` stay as they were."""
    includer = directive.file
    lines = LINE_BREAK.split(text[header.line_starts[0] :])
    resume = b"#line %d %s" % (includer.line_of(directive.start) + 1, string_literal(includer.path))
    # The empty line ends a last line that a backslash would continue.
    return includer.newline.join([b"#line 1 " + string_literal(header.path), *lines, b"", resume])
