"""Tells how a declaration is written and who else may see it, which a fix must know before it changes one."""

from itertools import takewhile
from typing import NamedTuple

from clfixer.analysis.syntax.source_text import (
    macro_at,
    macros_with,
    may_spell,
    outer_tokens,
    split_at_commas,
    token_at,
    token_before,
    tokens,
    unclosed_brackets,
)
from clfixer.core.source import display
from clfixer.frontend import CodeFile, Kind, Node, Prefilter, Span, Unit, lexer

_ATTRIBUTES = (b"__attribute__", b"__attribute")
FIRST_VERSION_WITH_STATIC = 120


class Declaration(NamedTuple):
    """A declaration of variables or fields."""

    span: Span
    """With its semicolon."""
    declarators: list[Span]
    """What is between the commas. The first includes the specifiers."""
    specifiers: Span | None
    """The words that several declarators share; None for one, or if they cannot be told from the first."""

    def position_of(self, node: Node) -> int:
        return sum(each.end <= node.name_span.start for each in self.declarators)


def written_start(node: Node) -> Span | None:
    """Where a declaration's specifiers start; None if a macro writes its name, or also the code before it."""
    file, name_start, _ = node.name_span
    whole = node.parent if node.parent and node.parent.kind == Kind.DECLARATION else node
    if whole.start > name_start or (node.name and node.name_span.text != node.name.encode()):
        return None
    head = [*tokens(Span(file, whole.start, name_start)), token_at(file, name_start)]
    # In brackets other than those of `(*name)`, the name may be a macro's argument.
    if any(head[index + 1].text != b"*" for index in unclosed_brackets(head[:-1])):
        return None
    if whole is not node and shares_macro_with_earlier_code(whole):
        return None
    return Span(file, whole.start, whole.start)


def shares_macro_with_earlier_code(statement: Node) -> bool:
    """Whether the macro that a statement starts in also writes code before it."""
    parent = statement.parent
    if not statement.from_macro or parent is None:
        return False
    index = parent.children.index(statement)
    return parent.children[index - 1].span.end > statement.start if index else parent.start == statement.start


def written_declaration(unit: Unit, node: Node) -> Declaration | None:
    """The declaration of a variable or field, if no macro or directive hides its commas or its semicolon."""
    place = written_start(node)
    declarators = split_at_commas(place.file, place.start) if place else None
    if not declarators:
        return None
    file, start, _ = declarators[0]
    last = token_at(file, declarators[-1].end)
    if last.text != b";" or last.end <= node.name_span.start:
        return None
    shared = _shared_specifiers(unit, declarators[0]) if declarators[1:] else None
    return Declaration(Span(file, start, last.end), declarators, shared)


def _shared_specifiers(unit: Unit, first: Span) -> Span | None:
    """The first item of a declaration, up to where its declarator starts."""
    texts = lexer.token_texts(first.code)
    count = len(list(takewhile(lambda text: lexer.WORD.match(text) and text not in _ATTRIBUTES, texts)))
    if texts[count : count + 1] != [b"*"] and texts[count : count + 2] != [b"(", b"*"]:
        # The last word is the name, unless it is a macro, or brackets hold the name or a struct's members.
        if texts[count : count + 1] in ([b"("], [b"{"]) or texts[count - 1] in unit.macros.definitions:
            return None
        count -= 1
    shared = first._replace(end=tokens(first)[count - 1].end)
    # A `*` inside a macro belongs to the first declarator alone.
    starred = macros_with(unit, lambda body: b"*" in body)
    return shared if count > 0 and not may_spell(unit, shared, starred) else None


def declarator_end(node: Node) -> int | None:
    """The offset past a name and its array sizes or parameters. Attributes and the initialiser come next."""
    start = written_start(node)
    if start is None:
        return None
    file, name_start, end = node.name_span
    open_brackets = len(unclosed_brackets(tokens(Span(file, start.start, name_start))))
    while (token := next(outer_tokens(file, end), None)) and token.text in (b"(", b"[", b")"):
        open_brackets -= token.text == b")"
        if open_brackets < 0:
            break
        end = token.end
    return end


def declared_with(unit: Unit, node: Node) -> list[Node]:
    """The variables that share a variable's specifiers, itself included. Anything else stands alone."""
    if node.owner is None:
        group = [each for each in unit.declarations if each.span[:2] == node.span[:2]]
    else:
        statements = (each for each in unit.nodes_at(node.name_span) if each.kind == Kind.DECLARATION)
        group = [child for each in statements if node in each.children for child in each.children]
    return [each for each in group if each.kind == Kind.VARIABLE] or [node]


def expansions(unit: Unit, node: Node) -> list[Node]:
    """If the node starts in a macro's body, what that text becomes in all uses of the macro."""
    file, offset = node.spelled_at
    macro = macro_at(file, offset) if file else None
    found = unit.search(Prefilter.word(display(macro))) if macro else [node]
    return [each for each in found if each.kind == node.kind and each.spelled_at == node.spelled_at]


def sharing_specifiers(unit: Unit, node: Node) -> list[Node]:
    """All that an edit to the words in front of a variable changes, also in other uses of a macro."""
    return [each for twin in (node, *expansions(unit, node)) for each in declared_with(unit, twin)]


def is_in_for_head(variable: Node) -> bool:
    around = variable.parent.parent if variable.parent else None
    return around is not None and around.kind == Kind.FOR


def redeclarations(unit: Unit, node: Node) -> list[Node]:
    """A function or parameter as its definition and each prototype declare it; anything else alone."""
    function = node.owner if node.kind == Kind.PARAMETER else node
    if function is None or function.kind != Kind.FUNCTION:
        return [node]
    same = [each for each in unit.declarations if each.declaration is function.declaration]
    if function is node:
        return same
    position = function.parameters.index(node)
    return [parameter for each in same for parameter in each.parameters[position : position + 1]]


def is_overloaded(function: Node) -> bool:
    return any(attribute.name == "overloadable" for attribute in function.attributes)


def redefines(unit: Unit, words: set[bytes]) -> bool:
    """Whether a macro or a declaration at program scope gives one of the words a meaning."""
    return not words.isdisjoint([*unit.macros.definitions, *(n.name.encode() for n in unit.declarations)])


def is_shared_text(unit: Unit) -> bool:
    """Whether other files may use even what is static here. A file without kernels may be a header."""
    return not unit.kernels or unit.program.shared_as is not None


def is_complete_program(unit: Unit) -> bool:
    """Whether no other file can name what this one defines. A file without kernels is some program's part."""
    return unit.program.is_whole and bool(unit.kernels)


def may_be_declared_unseen(unit: Unit, node: Node) -> bool:
    """Whether another file, or code that `#if` left out, may declare a function or table again."""
    if node.storage != "static" and not is_complete_program(unit):
        return True
    gaps = (gap for gap in unit.skipped if not any(each.span.encloses(gap) for each in unit.functions))
    return any(_may_declare(gap.file, at) for gap in gaps for at, _ in gap.find({node.name.encode()}))


def _may_declare(file: CodeFile, name: int) -> bool:
    """A declared name comes after a word of its type, and a use after an operator or `return`."""
    before = token_before(file, name, skipping=b"*").text
    # A `)` may end an attribute, or the arguments of a macro that gives the type.
    return before == b")" or (bool(lexer.WORD.match(before)) and before not in (b"return", b"else"))
