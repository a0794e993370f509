"""Finds the code that names a kind of type, also through macros, typedefs and `typeof`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from clfixer.analysis.syntax.source_text import whole_text, with_definitions
from clfixer.analysis.syntax.type_layout import type_names
from clfixer.analysis.syntax.typed_declarations import with_all_declarators
from clfixer.frontend.builtins.families import NUMBER_TYPES, vector_types
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Span, Type, TypeKind
from clfixer.frontend.unit import Unit

_VECTOR_ATTRIBUTES = ("ext_vector_type", "__ext_vector_type__", "vector_size", "__vector_size__")
_VECTOR_WORDS = (*vector_types(*NUMBER_TYPES), *_VECTOR_ATTRIBUTES)
_NAMING_A_TYPE = frozenset(
    {
        *(Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD, Kind.TYPEDEF, Kind.FUNCTION),
        *(Kind.CAST, Kind.COMPOUND_LITERAL, Kind.REINTERPRET),
    }
)
_DERIVED = (TypeKind.POINTER, TypeKind.ARRAY, TypeKind.FUNCTION)


def type_mentions(
    unit: Unit, words: Sequence[str], is_wanted: Callable[[Type], bool]
) -> Iterator[tuple[Span, Node]]:
    """The nodes that name a wanted type with one of the words, in the order of the text.

    Each comes with the word, or the macro that brings it. Pointers, arrays and results of the type count too.
    """
    encoded = {word.encode() for word in words}
    prefilter = Prefilter.word(*words)
    for declaration in unit.declarations if unit.may_contain(prefilter) else ():
        nodes = unit.search(prefilter, declaration)
        typed = [node for node in nodes if _has_type(unit, node, encoded, is_wanted)]
        names = unit.token_sources.spelling(encoded) if typed else set()
        found = [
            (Span.of_token(node.span.file, at), node)
            for node in typed
            for at, _ in whole_text(node).find(names)[:1]
        ]
        yield from sorted(found, key=lambda each: each[0].start)


def _has_type(unit: Unit, node: Node, words: set[bytes], is_wanted: Callable[[Type], bool]) -> bool:
    if node.kind == Kind.SIZEOF and not node.children:
        # libclang does not show a type that is the operand.
        return any(text.find(words) for text in with_definitions(unit, whole_text(node)))
    if not (node.name.encode() in words if node.kind == Kind.CALL else node.kind in _NAMING_A_TYPE):
        return False
    type = node.type
    while type.kind in _DERIVED:
        type = type.element
    return is_wanted(type)


def naming_vectors(unit: Unit) -> Prefilter:
    """A prefilter for the declarations of vectors, and of arrays of them. Use `unit.analysis`."""
    return Prefilter.word(*_VECTOR_WORDS, *type_names(unit, lambda type: type.innermost.is_vector))


def variables_in_space(nodes: Iterable[Node], space: str) -> list[Node]:
    """Of the nodes that a search for the address space's name has found."""
    return [
        each
        for each in with_all_declarators(nodes)
        if each.kind == Kind.VARIABLE and each.type.space == space
    ]
