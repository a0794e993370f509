"""Decides whether unused code may be removed, and marks what cannot be."""

from clfixer.analysis.syntax.alternatives import Alternatives
from clfixer.analysis.syntax.declarations import declarator_end, is_shared_text
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.source_text import span_of, token_at, tokens
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.footprint import inputs_of
from clfixer.frontend import Kind, Node, Span, Unit
from clfixer.frontend.conditions import Conditions
from clfixer.rules.rule import Report, report


def declares_more(unit: Unit, span: Span, node: Node) -> bool:
    """Whether the text also declares something else: a struct, or what a macro brings."""
    siblings = node.parent.children if node.owner and node.parent else unit.declarations
    others = (each for each in siblings if each is not node and each.span.file is span.file)
    return any(each.start < span.end and span.start < each.span.end for each in others)


def must_stay(value: Node) -> bool:
    """Whether the expression has a side effect, or declares a type that later code may name."""
    return has_effect(value) or any(node.kind in (Kind.RECORD, Kind.ENUM) for node in value.walk())


def is_library_code(unit: Unit, span: Span) -> bool:
    """Whether other programs may use it: it is in a header, inlined or not, or in text that they share."""
    if span.file is not unit.main or is_shared_text(unit):
        return True
    # Inlining marks each header with `#line N "path"`. The last mark returns to the file itself.
    lines = (Span.of_directive(span.file, each) for each in span.file.directives if each.name == b"line")
    marks = [span_of(span.file, tokens(line)[-1]) for line in lines if line.code.endswith(b'"')]
    earlier = [mark for mark in marks if mark.start < span.start]
    return bool(earlier) and earlier[-1].text != marks[-1].text


def options_pick_names(unit: Unit) -> bool:
    """An option that picks a function, as in `-DOP=add`, may as well pick a macro or a table."""
    return unit.analysis(Conditions).has_other_builds and bool(unit.analysis(Alternatives).any_function)


def report_unused(unit: Unit, node: Node, removal: Fix | str) -> Report:
    """Where the declaration cannot go in every build, it is marked as unused on purpose."""
    message = f"the {node.kind} `{node.name}` is never read"
    cure = removal if isinstance(removal, Fix) else "not fixed: a macro writes this declaration"
    obstacle = None if isinstance(removal, Fix) else removal
    if isinstance(removal, Fix) and inputs_of(unit, removal, node.name_span):
        obstacle = "another build may need it"
    if obstacle and (end := declarator_end(node)):
        # After the declarator, the attribute applies to no other name of the declaration.
        mark = Edit(Span(node.name_span.file, end, end), b" __attribute__((unused))")
        declarator = node.name_span._replace(end=token_at(node.name_span.file, end).end)
        description = f"mark it as unused; it cannot go, since {obstacle}"
        cure = Fix(description, (mark,), basis=Basis.SYNTAX, within=declarator)
    return report(node.name_span, "warning", message, cure)
