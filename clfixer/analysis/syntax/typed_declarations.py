"""Finds the variables of a type without building the whole tree, however that type is spelled."""

from collections.abc import Callable, Iterable, Iterator

from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.type_layout import buffers, held, tables
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

SHARED_SPACES = ("global", "local", "constant")

_TYPEDEF = Prefilter.word("typedef")
_RECORDS = Prefilter.word("struct", "union")
_SPACES = Prefilter.word(*SHARED_SPACES, *(f"__{space}" for space in SHARED_SPACES))
# After one of these, the text does not show what is in the type.
_ANY_TYPE = ("struct", "union", "enum", "typeof", "__typeof", "__typeof__", "__auto_type", "auto", "decltype")


def naming_types(unit: Unit, keywords: Prefilter, is_wanted: Callable[[Type], bool]) -> Prefilter:
    """A prefilter for where an OpenCL C program names a wanted type, given the built-in words that can."""
    aliases = (node.name for node in unit.analysis(_typedefs) if is_wanted(node.type))
    return keywords | Prefilter.word(*_ANY_TYPE, *aliases)


def with_all_declarators(found: Iterable[Node]) -> Iterator[Node]:
    """A search's nodes, with `b` as well as `a` where it came to the type in `T a, b`."""
    for node in found:
        if node.kind == Kind.DECLARATION:
            yield from node.children
        elif node.parent is None or node.parent.kind != Kind.DECLARATION:
            yield node


def live_variables(unit: Unit, prefilter: Prefilter) -> list[Node]:
    """The variables and parameters of the functions that a kernel reaches, whose type may have the tokens."""
    found = (node for function in unit.analysis(live_functions) for node in unit.search(prefilter, function))
    return [node for node in with_all_declarators(found) if node.kind in (Kind.VARIABLE, Kind.PARAMETER)]


def struct_memories(unit: Unit) -> list[Node]:
    """The buffers, tables, variables and by-value parameters that hold records. Use `unit.analysis`."""
    if not unit.may_contain(_RECORDS):
        return []
    declared = live_variables(unit, naming_types(unit, _RECORDS, _is_record))
    variables = (node for node in declared if node.kind == Kind.VARIABLE or node.type.kind == TypeKind.RECORD)
    return [node for node in (*unit.analysis(buffers), *tables(unit), *variables) if _is_record(held(node))]


def shared_pointers(unit: Unit) -> list[Node]:
    """The variables and parameters that point into shared memory, and arrays of such. Use `unit.analysis`."""
    declared = live_variables(unit, naming_types(unit, _SPACES, _is_or_points_to_shared))
    return [node for node in declared if _points_to_shared(node.type) or _is_shared_array_parameter(node)]


def _typedefs(unit: Unit) -> list[Node]:
    nodes = (*unit.declarations, *with_all_declarators(unit.search(_TYPEDEF)))
    return [node for node in nodes if node.kind == Kind.TYPEDEF]


def _is_record(type: Type) -> bool:
    return type.innermost.kind == TypeKind.RECORD


def _points_to_shared(type: Type) -> bool:
    return type.innermost.kind == TypeKind.POINTER and type.innermost.element.space in SHARED_SPACES


def _is_shared_array_parameter(node: Node) -> bool:
    return (
        node.kind == Kind.PARAMETER and node.type.kind == TypeKind.ARRAY and node.type.space in SHARED_SPACES
    )


def _is_or_points_to_shared(type: Type) -> bool:
    return type.space in SHARED_SPACES or _points_to_shared(type)
