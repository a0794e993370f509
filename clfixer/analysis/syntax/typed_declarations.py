"""Finds the variables of a type without building the whole tree, however that type is spelled."""

from collections.abc import Iterable, Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.type_layout import buffers, held, naming_space, tables, type_names
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

SHARED_SPACES = ("global", "local", "constant")

_RECORDS = Prefilter.word("struct", "union")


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
    declared = live_variables(unit, _RECORDS | Prefilter.word(*type_names(unit, _is_record)))
    variables = (node for node in declared if node.kind == Kind.VARIABLE or node.type.kind == TypeKind.RECORD)
    return [node for node in (*unit.analysis(buffers), *tables(unit), *variables) if _is_record(held(node))]


def shared_pointers(unit: Unit) -> list[Node]:
    """The variables and parameters that point into shared memory, and arrays of such. Use `unit.analysis`."""
    declared = live_variables(unit, naming_space(unit, *SHARED_SPACES))
    return list(filter(_points_to_shared, declared))


def _is_record(type: Type) -> bool:
    return type.innermost.kind == TypeKind.RECORD


def _points_to_shared(variable: Node) -> bool:
    is_array_parameter = variable.kind == Kind.PARAMETER and variable.type.kind == TypeKind.ARRAY
    type = variable.type if is_array_parameter else variable.type.innermost
    return is_pointer(type) and type.element.space in SHARED_SPACES
