"""How declarations are written, for the fixes that change or remove one."""

import re
from typing import NamedTuple

from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit

_PUNCTUATION = re.compile(rb"[][(){},;#]")
_SPECIFIERS = re.compile(rb"([\w\s]+?)\s*(?=\*|\(\s*\*|\b\w+\s*(?:[=\[,;]|__attribute__))")
_STAR = Prefilter.pattern(rb"\*")


class Declaration(NamedTuple):
    """A declaration of variables or fields."""

    span: Span
    """With its semicolon."""
    declarators: list[Span]
    """What is between the commas. The first includes the specifiers."""
    specifiers: Span | None
    """The words that all declarators share; None if they cannot be told from the first."""

    def position_of(self, node: Node) -> int:
        return sum(each.end <= node.name_span.start for each in self.declarators)


def split_at_commas(span: Span) -> list[Span] | None:
    """The items from the start of `span` up to a `;` or an unmatched bracket. None across a directive."""
    file, start, end = span
    items, depth = [], 0
    for match in _PUNCTUATION.finditer(file.code, start, end):
        sign = match[0]
        if sign == b"#":
            return None
        if not depth and sign in b",;)]}":
            items.append(Span(file, start, match.start()))
            start = match.end()
            if sign != b",":
                return items
        depth += (sign in b"([{") - (sign in b")]}")
    return None


def written_start(node: Node) -> Span | None:
    """Where a declaration's specifiers start; None if a macro writes the declaration."""
    file, name_start, _ = node.name_span
    statement = node.parent
    start = statement.start if statement and statement.kind == Kind.DECLARATION else node.start
    before = file.code[start:name_start]
    if node.name and node.name_span.text != node.name.encode():
        return None
    # The name may be a macro's argument, in brackets that are not those of `(*name)`.
    is_argument = before.count(b"(") - before.count(b")") > len(re.findall(rb"\(\s*\*", before))
    return None if is_argument or start > name_start else Span(file, start, start)


def written_declaration(unit: Unit, node: Node) -> Declaration | None:
    """The declaration of a variable or field, if its commas and its semicolon are in plain sight."""
    place = written_start(node)
    if place is None:
        return None
    file, start, _ = place
    declarators = split_at_commas(Span(file, start, len(file.code)))
    if not declarators:
        return None
    end = declarators[-1].end + 1
    if file.code[end - 1 : end] != b";" or end <= node.name_span.start:
        return None
    shared = _SPECIFIERS.match(file.code, start, end) if declarators[1:] else None
    # A `*` inside a macro belongs to the first declarator alone.
    if shared and not unit.macros.hiding(_STAR).isdisjoint(shared[1].split()):
        shared = None
    return Declaration(Span(file, start, end), declarators, Span(file, *shared.span(1)) if shared else None)


def prototypes(unit: Unit, function: Node) -> list[Node]:
    """A function's other declarations at program scope."""
    others = (node for node in unit.declarations if node.kind == Kind.FUNCTION and not node.body)
    return [node for node in others if node.declaration is function]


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
    outside = [
        span
        for span in unit.skipped
        if not any(f.span.file is span.file and f.start <= span.start < f.span.end for f in unit.functions)
    ]
    if not outside:
        return False
    # After a type's name, where a use would come after an operator or a keyword.
    declared = re.compile(
        rb"\b(?!return\b|else\b)\w+[ \t*]+%s\b|(?m:^)%s\b" % ((re.escape(node.name.encode()),) * 2)
    )
    return any(declared.search(span.code) for span in outside)


def one_line(span: Span) -> bytes:
    """The text on one line and without comments, to be written somewhere else."""
    text, end = b"", span.start
    for token in lexer.tokens(span.file.code, span.start, span.end):
        text += b" " * bool(text and token.start > end) + span.file.data[token.start : token.end]
        end = token.end
    return text
