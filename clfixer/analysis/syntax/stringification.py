"""Text that a macro turns into a string, which a kernel can print: to edit it would change the output."""

import re

from clfixer.frontend import lexer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

_QUOTING = re.compile(rb"#(?<!##)(?!#)")


def quoted_arguments(unit: Unit) -> list[Span]:
    """Use `unit.analysis`. In C++ such strings are the host's messages, and no kernel's results."""
    if unit.has_references or not any(b"printf" in file.code for file in unit.files):
        return []
    quoting = unit.macros.leading_to(
        {
            name
            for name, definitions in unit.macros.definitions.items()
            if any(_QUOTING.search(each.body) and b"_Pragma" not in each.body for each in definitions)
        }
    )
    return [
        Span(file, at + len(name), lexer.end_of_arguments(file.code, at + len(name)))
        for file in unit.files
        for at, name in lexer.find_words(file.code, quoting, 0, len(file.code))
    ]


def is_quoted(unit: Unit, text: Span) -> bool:
    """Whether it stands in such an argument, or defines a macro that may be expanded in one."""
    arguments = unit.analysis(quoted_arguments)
    if not arguments:
        return False
    directive = text.file.directive_at(text.start)
    defined = lexer.WORD.findall(directive.rest)[:1] if directive and directive.name == b"define" else []
    names = unit.macros.leading_to(set(defined))
    return any(each.encloses(text) or each.find(names) for each in arguments)
