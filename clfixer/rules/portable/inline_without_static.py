"""Finds `inline` without `static`, which in C99 defines no function, so that a call may fail to link."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import (
    FIRST_VERSION_WITH_STATIC,
    is_complete_program,
    redeclarations,
    written_start,
)
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.source_text import macro_at, outer_tokens
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import find_specifier
from clfixer.edits.removal import word_removal
from clfixer.frontend import Node, Span, Unit, lexer
from clfixer.frontend.details import pretty_text
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if "-fgnu89-inline" in target.parse_options:
        return
    for function in unit.functions:
        if not function.is_inline or function.storage or function.is_kernel:
            continue
        declarations = redeclarations(unit, function)
        # In C99 one declaration without `inline`, or with `extern`, makes this a real definition.
        is_plain = all(each.is_inline and not each.storage for each in declarations)
        if not is_plain or not all(map(_says_inline, declarations[1:])):
            continue
        if any(each.name in ("always_inline", "gnu_inline") for each in function.attributes):
            continue
        if function in unit.analysis(live_functions):
            message = f"`{function.name}` is `inline` but not `static`, so it may have no body to link to"
            yield report(function.name_span, "warning", message, _cure(unit, declarations))


def _says_inline(function: Node) -> bool:
    """`is_inline` is inherited from earlier declarations. clang prints the word only where it stands."""
    return b"inline" in lexer.words_in(pretty_text(function).encode().partition(b"{")[0])


def _cure(unit: Unit, declarations: list[Node]) -> Fix | str:
    heads = [head for each in declarations if (head := _head(unit, each))]
    if len(heads) < len(declarations):
        return "not fixed: a macro decides its linkage; write `static inline` there"
    if unit.program.options.version >= FIRST_VERSION_WITH_STATIC:
        edits = tuple(Edit.before(head, b"static ") for head in heads)
        return Fix("add `static`", edits, is_local=True, basis=Basis.SYNTAX)
    word = find_specifier(heads[-1], "inline")
    if word and is_complete_program(unit):
        return Fix(
            "remove `inline`, since OpenCL C 1.1 has no `static`", (word_removal(word),), basis=Basis.SYNTAX
        )
    return "not fixed: OpenCL C 1.1 has no `static`; remove `inline`"


def _head(unit: Unit, function: Node) -> Span | None:
    """Where `static` can go, up to the name."""
    if start := written_start(function):
        return start._replace(end=function.name_span.start)
    file, offset = function.spelled_at
    texts = [token.text for token in outer_tokens(file, offset)] if file and macro_at(file, offset) else []
    # Only in a macro that writes whole functions. One that stands for the keyword may follow a `static`.
    return Span.of_token(file, offset) if file and texts[:1] == [b"inline"] and b"{" in texts else None


RULE = Rule("inline-without-static", check, fixable=True)
