"""Edits the words in front of a declared name, for the fixes that change its type or storage."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from clfixer.analysis.syntax.declarations import declared_with, is_overloaded, redeclarations, written_start
from clfixer.analysis.syntax.source_text import may_spell, outer_tokens, span_of, tokens, written_words
from clfixer.edits.edit import Basis, Edit
from clfixer.edits.removal import word_removal
from clfixer.frontend import Kind, Node, Span, TypeKind, Unit, lexer

_SPACES = ("global", "local", "constant", "private", "generic")
_SPACE_WORDS = {f"{prefix}{space}".encode() for space in _SPACES for prefix in ("", "__")}
_LINKAGE = (b"static", b"inline", b"extern")


def for_any_number_type(unit: Unit) -> Basis:
    """The basis of a fix that is right for every number type, unless that can choose other code.

    Use `unit.analysis`.
    """
    chooses = unit.has_references or any(map(is_overloaded, unit.functions))
    return Basis.DECLARATIONS if chooses or b"_Generic" in unit.analysis(written_words) else Basis.USES


def declaration_head(node: Node) -> Span | None:
    """From the start of a declaration to its name, in a macro's definition if that spells both."""
    if not node.name:
        return node.span
    if start := written_start(node):
        return Span(start.file, start.start, node.name_span.start)
    file, offset = node.spelled_at
    directive = file.directive_at(offset) if file and not file.system else None
    if file and directive:
        for name in lexer.mentions(file.code, node.name.encode(), offset, directive.end):
            return Span(file, offset, name)
    return None


def find_specifier(head: Span | None, *words: str) -> Span | None:
    """One of the words, if it qualifies the type that the declaration starts with."""
    if head is None:
        return None
    specifiers = takewhile(lambda token: token.text not in (b"*", b",", b"=", b"["), outer_tokens(*head))
    wanted = {word.encode() for word in words}
    return next((span_of(head.file, token) for token in specifiers if token.text in wanted), None)


def specifier_edits(unit: Unit, node: Node, words: Sequence[str], new: bytes = b"") -> list[Edit | None]:
    """Replace or remove one of the words, in prototypes too. None stands for a declaration without it."""
    found = (find_specifier(declaration_head(each), *words) for each in redeclarations(unit, node))
    return [word and (Edit(word, new) if new else word_removal(word)) for word in found]


def names_space(unit: Unit, span: Span) -> bool:
    return may_spell(unit, span, _SPACE_WORDS)


def space_word(unit: Unit, space: str) -> bytes:
    """With underscores if the file writes its keywords so."""
    has_underscores = Span(unit.main, 0, len(unit.main.code)).find({b"__global", b"__kernel"})
    return (f"__{space}" if has_underscores else space).encode()


def before_type(head: Span, word: bytes) -> Edit:
    """Puts the word after `static` and its like, which are by custom first."""
    starts = (token.start for token in dropwhile(lambda token: token.text in _LINKAGE, tokens(head)))
    return Edit.before(head._replace(start=next(starts, head.end)), word + b" ")


def pointing_into(unit: Unit, node: Node, space: str) -> tuple[Edit, ...]:
    """The edits, if any, that give an address space to what a pointer, or a function's result, points to."""
    # In `float *p, x;` the space would apply to `x` too, and in `local` all work-items would share that.
    variables = (each for each in declared_with(unit, node) if each.kind == Kind.VARIABLE)
    if any(each.type.innermost.kind != TypeKind.POINTER for each in variables):
        return ()
    edits = []
    for each in redeclarations(unit, node):
        head = declaration_head(each)
        # Through a typedef, the space would qualify the pointer and not what it points to.
        is_declarator = head and (b"*" in head.code or tokens(each.span)[-1].text == b"]")
        if not head or not is_declarator or names_space(unit, head):
            return ()
        edits.append(before_type(head, space_word(unit, space)))
    return tuple(edits)


def fresh_name(unit: Unit, name: str) -> str:
    """The name, with underscores after it if the program has it already."""
    # With a `_` to paste, macros could make every such name, so only one underscore is spent on them.
    if not name.endswith("_") and unit.token_sources.may_have_word(name.encode()):
        name += "_"
    while name.encode() in unit.analysis(written_words):
        name += "_"
    return name
