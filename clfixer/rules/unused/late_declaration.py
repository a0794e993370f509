"""Finds a declaration after a statement, for which clvk writes a warning into the build log."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.syntax.declarations import shares_macro_with_earlier_code, written_declaration
from clfixer.analysis.syntax.source_text import macros_with, may_spell, one_line, token_before
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import removal
from clfixer.frontend import Kind, Node, Span, Unit, lexer
from clfixer.frontend.conditions import Conditions
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_OPTION = "-Wdeclaration-after-statement"
# C promises 127 levels of blocks.
_MOST_LEVELS = 100
_OUTERMOST_ONLY = ("local", "constant")
_SPACE_WORDS = {b"local", b"__local", b"constant", b"__constant"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    nodes = (node for diagnostic in unit.warnings(_OPTION) for node in unit.nodes_at(diagnostic.span))
    for block in dict.fromkeys(node for node in nodes if node.kind == Kind.BLOCK):
        late = [
            statement
            for before, statement in pairwise(block.children)
            if statement.kind == Kind.DECLARATION and before.kind != Kind.DECLARATION
        ]
        if late:
            fix = _fix(unit, block, late)
            cure = fix if isinstance(fix, Fix) else f"not fixed: {fix}"
            message = "this declaration comes after a statement, which clvk warns about"
            yield report(late[0].span, "warning", message, cure)


def _fix(unit: Unit, block: Node, late: list[Node]) -> Fix | str:
    """The fix, or why there is none."""
    file, _, end = block.span
    statements = block.children
    if block.parent and block.parent.kind == Kind.STATEMENT_VALUE:
        return "the block has a value"
    if block.from_macro or lexer.closing_bracket(file.code, block.start) != end:
        return "a macro writes the block"
    if not all(_has_own_start(block, each) for each in late):
        return "a macro writes the declaration"
    if not all(_is_balanced(Span(file, each.start, end)) for each in late):
        return "an `#if` would separate the braces"
    for statement in statements[statements.index(late[0]) :]:
        declared = statement.children if statement.kind == Kind.DECLARATION else []
        if any(each.kind == Kind.VARIABLE and each.type.space in _OUTERMOST_ONLY for each in declared):
            return _moved_up(unit, statements, statement)
    is_outermost = block.parent is not None and block.parent.is_kernel
    if is_outermost and _may_declare_more(unit, Span(file, late[0].start, end)):
        return "code that `#if` left out may declare variables that must stay in the kernel's outermost block"
    if len(late) + sum(node.kind == Kind.BLOCK for node in block.ancestors()) > _MOST_LEVELS:
        return "that would take too many levels of braces"
    edits = [Edit(Span(file, each.start, each.start), b"{ ") for each in late]
    return Fix(
        "open a block for it",
        (*edits, Edit(Span(file, end - 1, end - 1), b"} " * len(late))),
        basis=Basis.SYNTAX,
    )


def _may_declare_more(unit: Unit, text: Span) -> bool:
    """Whether another build may have a `local` or `constant` variable in it, by a branch or by a macro."""
    gaps = [gap for gap in unit.skipped if may_spell(unit, gap, _SPACE_WORDS)]
    macros = macros_with(unit, lambda body: not {*_SPACE_WORDS, b"private", b"__private"}.isdisjoint(body))
    varying = macros if gaps else macros & unit.analysis(Conditions).all_inputs
    return any(map(text.encloses, gaps)) or may_spell(unit, text, varying)


def _has_own_start(block: Node, statement: Node) -> bool:
    """Whether a brace in front of its text would come right after the statement before it."""
    file = statement.span.file
    if file is not block.span.file or shares_macro_with_earlier_code(statement):
        return False
    return not statement.from_macro or token_before(file, statement.start).text in (b";", b"}")


def _is_balanced(span: Span) -> bool:
    """Whether both ends of the text are in the same branch of every `#if`, with no `#include` between."""
    depth = 0
    for directive in span.file.directives_in(span.start, span.end):
        depth += directive.nesting
        if depth < 0 or (not depth and directive.name.startswith(b"el")) or directive.name == b"include":
            return False
    return not depth


def _moved_up(unit: Unit, statements: list[Node], statement: Node) -> Fix | str:
    """Move a `local` or `constant` declaration in front of the block's first statement."""
    first = next(each for each in statements if each.kind != Kind.DECLARATION)
    declaration = written_declaration(unit, statement.children[-1])
    file = statement.span.file
    if declaration and not first.from_macro and not file.directives_in(first.start, statement.start):
        passed = statements[statements.index(first) : statements.index(statement)]
        declared = {node for each in passed if each.kind == Kind.DECLARATION for node in each.walk()}
        passed_names = {node.name.encode() for node in declared if node.declaration is node}
        needs_passed = may_spell(unit, declaration.span, passed_names)
        own_names = {variable.name.encode() for variable in statement.children}
        if not needs_passed and not may_spell(unit, Span(file, first.start, statement.start), own_names):
            edit = Edit(Span(file, first.start, first.start), one_line(declaration.span) + b" ")
            description = "move what must stay in the outermost block to its top"
            return Fix(description, (edit, removal(declaration.span)), basis=Basis.DECLARATIONS)
    return "a `local` or `constant` variable must stay in the outermost block, and this one cannot move up"


RULE = Rule("late-declaration", check, fixable=True, default=False, warnings=(_OPTION,))
