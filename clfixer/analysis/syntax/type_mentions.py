"""Finds the code that names a kind of type, also through macros and typedefs, without building all nodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.source_text import whole_text, with_definitions
from clfixer.analysis.syntax.type_layout import SHARED_SPACES, buffers, held, tables
from clfixer.frontend import Kind, Node, Prefilter, Span, Type, TypeKind, Unit
from clfixer.frontend.builtins.families import NUMBER_TYPES, vector_types

_TYPE_DEFINITION = Prefilter.word("typedef", "using", "struct", "union")
TYPE_OPERATORS = ("typeof", "__typeof", "__typeof__", "__typeof_unqual__", "decltype", "__auto_type")
_RECORDS = Prefilter.word("struct", "union")
_QUALIFIERS = ("const", "volatile", "restrict", "attribute", "private", "generic", *SHARED_SPACES)
_AFTER_LAST_STAR = (
    *(")", ">", "_Nonnull", "_Nullable"),
    *(form.format(word) for word in _QUALIFIERS for form in ("{}", "__{}", "__{}__")),
)
_POINTER_TYPE = Prefilter.sign("*").followed_by(*_AFTER_LAST_STAR)
_VECTOR_ATTRIBUTES = ("ext_vector_type", "__ext_vector_type__", "vector_size", "__vector_size__")
_VECTOR_WORDS = (*vector_types(*NUMBER_TYPES), *_VECTOR_ATTRIBUTES)
_DECLARATIONS = (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD, Kind.TYPEDEF, Kind.FUNCTION)
_NAMING_A_TYPE = frozenset({*_DECLARATIONS, Kind.CAST, Kind.COMPOUND_LITERAL, Kind.REINTERPRET})
_DERIVED = (TypeKind.POINTER, TypeKind.ARRAY, TypeKind.FUNCTION)


def type_names(unit: Unit, is_wanted: Callable[[Type], bool]) -> list[str]:
    """The program's other words for a wanted type: typedefs, struct tags, and `typeof` if it has that."""
    names = [node.name for node in unit.analysis(_named_types) if is_wanted(node.type)]
    return names + [word for word in TYPE_OPERATORS if unit.token_sources.may_have_word(word.encode())]


def _named_types(unit: Unit) -> list[Node]:
    nodes = (*unit.declarations, *unit.search(_TYPE_DEFINITION))
    return [node for node in nodes if node.kind in (Kind.TYPEDEF, Kind.RECORD) and node.name.isidentifier()]


def naming_space(unit: Unit, *spaces: str) -> Prefilter:
    """A prefilter for declarations in the address spaces, or of pointers to them."""
    marks = [f"__{space}" for space in spaces]
    aliases = type_names(unit, lambda type: type.space in spaces or any(m in type.identity for m in marks))
    return Prefilter.word(*spaces, *marks, *aliases)


def naming_vectors(unit: Unit) -> Prefilter:
    """A prefilter for the declarations of vectors, and of arrays of them. Use `unit.analysis`."""
    return Prefilter.word(*_VECTOR_WORDS, *type_names(unit, lambda type: type.innermost.is_vector))


def with_all_declarators(found: Iterable[Node]) -> Iterator[Node]:
    """A search's nodes, with `b` as well as `a` where it came to the type in `T a, b`."""
    for node in found:
        if node.kind == Kind.DECLARATION:
            yield from node.children
        elif node.parent is None or node.parent.kind != Kind.DECLARATION:
            yield node


def declared_variables(unit: Unit, prefilter: Prefilter, functions: Iterable[Node]) -> list[Node]:
    """The functions' variables and parameters whose type may have the tokens. Others come too: test each."""
    found = (node for function in functions for node in unit.search(prefilter, function))
    return [node for node in with_all_declarators(found) if node.kind in (Kind.VARIABLE, Kind.PARAMETER)]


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
        found = [(at, node) for node in typed for at, _ in whole_text(node).find(names)[:1]]
        for at, node in sorted(found, key=lambda each: each[0]):
            yield Span.of_token(node.span.file, at), node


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


def variables_in_space(nodes: Iterable[Node], space: str) -> list[Node]:
    return [node for node in nodes if node.kind == Kind.VARIABLE and node.type.space == space]


def pointer_casts(unit: Unit) -> list[Node]:
    """The explicit casts to a pointer type. Use `unit.analysis`."""
    prefilter = _POINTER_TYPE | Prefilter.word(*type_names(unit, is_pointer))
    if unit.has_references:  # A C++ class or namespace may hold the typedef.
        prefilter |= Prefilter.sign("::")
    found = unit.search(prefilter)
    return [node for node in found if node.kind == Kind.CAST and node.children and is_pointer(node.type)]


def struct_memories(unit: Unit) -> list[Node]:
    """The buffers, tables, variables and by-value parameters that hold records. Use `unit.analysis`."""
    if not unit.may_contain(_RECORDS):
        return []
    prefilter = _RECORDS | Prefilter.word(*type_names(unit, _is_record))
    declared = declared_variables(unit, prefilter, unit.analysis(live_functions))
    variables = (node for node in declared if node.kind == Kind.VARIABLE or node.type.kind == TypeKind.RECORD)
    return [node for node in (*unit.analysis(buffers), *tables(unit), *variables) if _is_record(held(node))]


def shared_pointers(unit: Unit) -> list[Node]:
    """The variables and parameters that point into shared memory, and arrays of such. Use `unit.analysis`."""
    declared = declared_variables(unit, naming_space(unit, *SHARED_SPACES), unit.analysis(live_functions))
    return list(filter(_points_to_shared, declared))


def _is_record(type: Type) -> bool:
    return type.innermost.kind == TypeKind.RECORD


def _points_to_shared(variable: Node) -> bool:
    is_array_parameter = variable.kind == Kind.PARAMETER and variable.type.kind == TypeKind.ARRAY
    type = variable.type if is_array_parameter else variable.type.innermost
    return is_pointer(type) and type.element.space in SHARED_SPACES
