"""Decides whether unused code may be removed, and marks what cannot be."""

from clfixer.analysis.syntax.declarations import declarator_end, is_shared_text
from clfixer.analysis.syntax.source_text import span_of, tokens
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Node, Span, Unit
from clfixer.rules.rule import Report, report


def declares_more(unit: Unit, span: Span, node: Node) -> bool:
    """Whether the text also declares something else: a struct, or what a macro brings."""
    siblings = node.parent.children if node.owner and node.parent else unit.declarations
    others = (each for each in siblings if each is not node and each.span.file is span.file)
    return any(each.start < span.end and span.start < each.span.end for each in others)


def is_library_code(unit: Unit, span: Span) -> bool:
    """Whether other programs may use it: it is in a header, inlined or not, or in text that they share."""
    if span.file is not unit.main or is_shared_text(unit):
        return True
    # Inlining marks each header with `#line N "path"`. The last mark returns to the file itself.
    lines = (Span.of_directive(span.file, each) for each in span.file.directives if each.name == b"line")
    marks = [span_of(span.file, tokens(line)[-1]) for line in lines if line.code.endswith(b'"')]
    earlier = [mark for mark in marks if mark.start < span.start]
    return bool(earlier) and earlier[-1].text != marks[-1].text


def options_assumption(unit: Unit, name: str) -> str | None:
    """Programs that take `-D` options often pick a macro or a function with one, as in `-DOP=add`."""
    values = (option.partition("=")[2] for option in unit.program.options.macros if "=" in option)
    picks = not all(map(str.isdigit, values))
    return f"no other build options name `{name}`" if picks else None


def report_unused(node: Node, fix: Fix | None, obstacle: str) -> Report:
    """Without a fix that removes the declaration, it is marked as unused on purpose."""
    message = f"the {node.kind} `{node.name}` is never read"
    if fix is None and (end := declarator_end(node)):
        # After the declarator, the attribute applies to no other name of the declaration.
        mark = Edit(Span(node.name_span.file, end, end), b" __attribute__((unused))")
        fix = Fix(f"mark it as unused; it cannot go, since {obstacle}", (mark,), basis=Basis.SYNTAX)
    return report(node.name_span, "warning", message, fix or "not fixed: a macro writes this declaration")
