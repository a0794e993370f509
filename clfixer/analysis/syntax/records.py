"""The memory that holds structs."""

from clfixer.analysis.syntax.reachability import search_live
from clfixer.analysis.syntax.type_layout import any_of, buffers, element, held, tables, type_names
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

_STRUCT = any_of("struct")


def struct_memories(unit: Unit) -> list[Node]:
    """The buffers, tables, variables and by-value parameters that hold records. Use `unit.analysis`."""
    if not unit.may_contain(_STRUCT):
        return []
    prefilter = any_of("struct", *type_names(unit, _is_record))
    declared = (
        node for node in search_live(unit, prefilter, Kind.VARIABLE, Kind.PARAMETER) if _is_record(node.type)
    )
    variables = (node for node in declared if node.kind == Kind.VARIABLE or node.type.kind == TypeKind.RECORD)
    return [node for node in (*unit.analysis(buffers), *tables(unit), *variables) if _is_record(held(node))]


def _is_record(type: Type) -> bool:
    return element(type).kind == TypeKind.RECORD
