"""Edits to the words in front of a declared name."""

import re

from clfixer.analysis.syntax.declarations import written_start
from clfixer.edits.edit import Edit
from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span, Type, TypeKind
from clfixer.frontend.unit import Unit

_SPACES = ("global", "local", "constant", "private", "generic")
_SPACE_WORDS = {f"{prefix}{space}".encode() for space in _SPACES for prefix in ("", "__")}
_LINKAGE = rb"(?:(?:static|inline|extern)\s+)*"


def specifiers(node: Node) -> Span | None:
    """From the start of a declaration to its name, in a macro's definition if that spells both."""
    if start := written_start(node):
        return Span(start.file, start.start, node.name_span.start)
    file, offset = node.spelled_at
    directive = file.directive_at(offset) if file and not file.system else None
    if file and directive:
        for name in lexer.mentions(file.code, node.name.encode(), offset, directive.end):
            return Span(file, offset, name)
    return None


def find_word(span: Span, *words: str) -> Span | None:
    found = lexer.find_words(span.file.code, [word.encode() for word in words], span.start, span.end)
    return Span.of_token(span.file, found[0][0]) if found else None


def removal(word: Span) -> Edit:
    """Takes the blank after the word with it."""
    return Edit(word._replace(end=word.end + word.file.data.startswith(b" ", word.end)), b"")


def names_space(unit: Unit, span: Span) -> bool:
    return not unit.macros.leading_to(_SPACE_WORDS).isdisjoint(lexer.WORD.findall(span.code))


def space_word(unit: Unit, space: str) -> bytes:
    """In the file's own style."""
    return (
        f"__{space}" if b"__global" in unit.main.code or b"__kernel" in unit.main.code else space
    ).encode()


def before_type(span: Span, word: bytes) -> Edit:
    linkage = re.compile(_LINKAGE).match(span.file.code, span.start, span.end)
    at = linkage.end() if linkage else span.start
    return Edit(Span(span.file, at, at), word + b" ")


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


def pointing_into(unit: Unit, node: Node, space: str) -> tuple[Edit, ...]:
    """The edits, if any, that make a plain pointer or a function's result point into a space."""
    if _shares_declaration_with_value(unit, node):
        return ()
    edits = []
    for each in redeclarations(unit, node):
        span = specifiers(each) if each.name else each.span
        is_declarator = span and (b"*" in span.code or each.span.code.endswith(b"]"))
        if not span or not is_declarator or names_space(unit, span):
            return ()
        edits.append(before_type(span, space_word(unit, space)))
    return tuple(edits)


def _shares_declaration_with_value(unit: Unit, node: Node) -> bool:
    """In `float *p, x;` the space would also apply to `x`, and in `local` all work-items would share that."""
    statements = (each for each in unit.nodes_at(node.name_span) if each.kind == Kind.DECLARATION)
    others = (child for each in statements for child in each.children)
    return any(each.kind == Kind.VARIABLE and not _holds_pointers(each.type) for each in others)


def _holds_pointers(type: Type) -> bool:
    return _holds_pointers(type.element) if type.kind == TypeKind.ARRAY else type.kind == TypeKind.POINTER


def fresh_name(unit: Unit, stem: str) -> str:
    name, number = stem, 1
    while name.encode() in unit.macros.definitions or any(name.encode() in file.code for file in unit.files):
        number += 1
        name = f"{stem}{number}"
    return name


def spaces_vary(unit: Unit) -> bool:
    """Whether other build options could put the same pointer into another address space."""
    return any(
        each.span is None or each.span.file.is_conditional(each.span.start)
        for name in unit.macros.leading_to(_SPACE_WORDS)
        for each in unit.macros.definitions.get(name, ())
        if not re.search(rb"[(;=]", each.body)  # A qualifier or a type, not code.
    )
