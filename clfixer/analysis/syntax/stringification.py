"""Finds text that a macro turns into a string, since an edit to it would change what a kernel prints."""

from clfixer.analysis.syntax.source_text import macro_at, macros_with
from clfixer.frontend import Span, Unit, lexer


def _quoted_arguments(unit: Unit) -> list[Span]:
    """The arguments of macros that use `#`."""
    # In HIP and CUDA such strings are the host's messages, and no kernel's results.
    if unit.has_references or not unit.token_sources.may_have_word(b"printf"):
        return []
    quoting = unit.macros.leading_to(macros_with(unit, lambda body: b"#" in body and b"_Pragma" not in body))
    return [
        Span(file, at + len(name), lexer.end_of_arguments(file.code, at + len(name)))
        for file in unit.files
        for at, name in lexer.find_words(file.code, quoting, 0, len(file.code))
    ]


def is_quoted(unit: Unit, text: Span) -> bool:
    """Whether it stands in such an argument, or defines a macro that may be expanded in one."""
    arguments = unit.analysis(_quoted_arguments)
    defined = macro_at(text.file, text.start) if arguments else None
    names = unit.macros.leading_to({defined}) if defined else set()
    return any(each.encloses(text) or each.find(names) for each in arguments)
