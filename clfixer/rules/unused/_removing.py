"""Decides whether unused code may be removed, and marks what cannot be."""

from itertools import chain

from clfixer.analysis.syntax.declarations import declarator_end, is_shared_text
from clfixer.analysis.syntax.source_text import span_of, token_at, tokens
from clfixer.analysis.syntax.statement_index import StatementIndex
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.footprint import inputs_of
from clfixer.frontend import Node, Span, Unit, lexer
from clfixer.frontend.conditions import Conditions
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
    picks = unit.analysis(_picked_names) or _may_be_pasted(unit, name)
    return f"no other build options name `{name}`" if picks else None


def _may_be_pasted(unit: Unit, name: str) -> bool:
    """Whether `##` may make the name from an option's value, even from a number."""
    makers = (unit.token_sources.pasted_by(macro, [name.encode()]) for macro in unit.macros.definitions)
    return bool(unit.analysis(Conditions).all_inputs) and any(makers)


def _picked_names(unit: Unit) -> set[bytes]:
    """The names in the values of `-D` options, and in the defaults that stand in for them."""
    values = (unit.macros.definitions.get(each, ()) for each in unit.analysis(Conditions).all_inputs)
    return {
        text
        for each in chain.from_iterable(values)
        for text in lexer.token_texts(each.replacement)
        if lexer.WORD.fullmatch(text) and text not in each.parameters
    }


def report_unused(unit: Unit, node: Node, removal: Fix | str) -> Report:
    """Where the declaration cannot go in every build, it is marked as unused on purpose."""
    message = f"the {node.kind} `{node.name}` is never read"
    cure = removal if isinstance(removal, Fix) else "not fixed: a macro writes this declaration"
    obstacle = _other_builds(unit, node, removal) if isinstance(removal, Fix) else removal
    if obstacle and (end := declarator_end(node)):
        # After the declarator, the attribute applies to no other name of the declaration.
        mark = Edit(Span(node.name_span.file, end, end), b" __attribute__((unused))")
        declarator = node.name_span._replace(end=token_at(node.name_span.file, end).end)
        description = f"mark it as unused; it cannot go, since {obstacle}"
        cure = Fix(description, (mark,), basis=Basis.SYNTAX, within=declarator)
    return report(node.name_span, "warning", message, cure)


def _other_builds(unit: Unit, node: Node, removal: Fix) -> str | None:
    if not unit.analysis(Conditions).has_other_builds:
        return None
    neighbours = unit.analysis(StatementIndex).declarations[node.owner]
    if not unit.analysis(_picked_names).isdisjoint(neighbours) or _may_be_pasted(unit, node.name):
        return "a build option may name it"
    return "another build may need it" if inputs_of(unit, removal, node.name_span) else None
