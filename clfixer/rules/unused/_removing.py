"""What the rules for unused code share."""

import re

from clfixer.analysis.syntax.declarations import is_shared_text, written_start
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend import lexer
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report

_BLANKS_TO_LINE_END = re.compile(rb"[ \t]*(?=[\r\n]|\Z)")
_DECLARATOR_END = re.compile(rb"[][(){},;=]")


def removal(span: Span) -> Edit:
    """It leaves no blanks at the end of a line."""
    file, start, end = span
    if rest := _BLANKS_TO_LINE_END.match(file.data, end):
        end = rest.end()
        while start and file.data[start - 1] in b" \t":
            start -= 1
    return Edit(Span(file, start, end), b"")


def is_library_code(unit: Unit, span: Span) -> bool:
    """Whether other programs may use it: it is in a header, inlined or not, or in text that they share."""
    if span.file is not unit.main or is_shared_text(unit):
        return True
    marks = [
        (each.start, span.file.data[each.start : each.end].partition(b'"')[2])
        for each in span.file.directives
        if each.name == b"line" and b'"' in each.rest
    ]
    # The last mark returns to the file itself.
    return any(path != marks[-1][1] for _, path in [mark for mark in marks if mark[0] < span.start][-1:])


def options_assumption(unit: Unit, name: str) -> str | None:
    """Programs that take `-D` options often pick a macro or a function with one, as in `-DOP=add`."""
    picks = any(
        "=" in option and not option.partition("=")[2].isdigit() for option in unit.program.options.macros
    )
    return f"no other build options name `{name}`" if picks else None


def _mark_as_unused(node: Node) -> Edit | None:
    """The attribute goes after the declarator, where it touches no other name of the declaration."""
    start = written_start(node)
    if start is None:
        return None
    file, name_start, at = node.name_span
    before = file.code[start.start : name_start]
    depth = before.count(b"(") - before.count(b")")
    while (sign := _DECLARATOR_END.search(file.code, at)) and (depth or sign[0] in b"(["):
        depth -= sign[0] == b")"
        at = (lexer.closing_bracket(file.code, sign.start()) if sign[0] in b"([" else None) or sign.end()
    return Edit(Span(file, at, at), b" __attribute__((unused))")


def report_unused(node: Node, fix: Fix | None, obstacle: str) -> Report:
    """Without a fix that removes the declaration, it is marked as unused on purpose."""
    message = f"the {node.kind} `{node.name}` is never read"
    if fix is None and (mark := _mark_as_unused(node)):
        fix = Fix(f"mark it as unused; it cannot go, since {obstacle}", (mark,))
    notes = () if fix else (Remark("not fixed: a macro writes this declaration"),)
    return Report(node.name_span, "warning", message, notes, fix)
