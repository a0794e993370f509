"""What a comparison must know about a kernel: where it may write floats, and what makes them loose."""

import re
from enum import Enum, auto
from typing import NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Location
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.targets import Target

_RELAXING_OPTIONS = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"}
_APPROXIMATE = re.compile("native_|half_|fast_")
_STORES_FLOATS = re.compile(r"vstore\d+|async_work_group|fract|modf|sincos")


class Content(Enum):
    INTEGERS = auto()
    FLOATS = auto()
    MIXED = auto()
    """Bytes or structs, in a kernel that stores floats."""


class Parameter(NamedTuple):
    name: str
    content: Content
    padding: range
    """The bytes of each element that mean nothing: the fourth lane of a vector of three."""


class Signature(NamedTuple):
    location: Location
    parameters: list[Parameter]
    is_approximate: bool
    uses_atomics: bool


def signatures(program: Program, target: Target) -> dict[str, Signature]:
    is_relaxed = not _RELAXING_OPTIONS.isdisjoint(program.options.flags)
    with parse(program, target) as unit:
        calls = unit.analysis(CallGraph)
        return {kernel.name: _signature(kernel, calls, is_relaxed) for kernel in unit.kernels}


def _signature(kernel: Node, calls: CallGraph, is_relaxed: bool) -> Signature:
    nodes = [node for function in calls.reachable_from([kernel]) for node in function.walk()]
    called = {node.name for node in nodes if node.kind == Kind.CALL}
    stores_floats = any(map(_may_store_floats, nodes))
    return Signature(
        kernel.name_span.locate(),
        [_parameter(parameter, stores_floats) for parameter in kernel.parameters],
        is_relaxed or any(map(_APPROXIMATE.match, called)),
        any(name.startswith("atom") for name in called),
    )


def _may_store_floats(node: Node) -> bool:
    if node.is_write:
        stored = node.children[0].type
        return stored.space == "global" and (_is_float(stored) or stored.kind == TypeKind.RECORD)
    if node.kind == Kind.CALL and _STORES_FLOATS.match(node.name):
        pointers = (each.type for each in node.arguments if each.type.kind == TypeKind.POINTER)
        return any(each.element.space == "global" and _is_float(each.element) for each in pointers)
    return False


def _parameter(parameter: Node, stores_floats: bool) -> Parameter:
    if parameter.type.kind != TypeKind.POINTER:
        return Parameter(parameter.name, Content.INTEGERS, range(0))
    element = parameter.type.element
    while element.kind == TypeKind.ARRAY:
        element = element.element
    if _is_float(element):
        content = Content.FLOATS
    else:
        content = Content.MIXED if stores_floats and element.integer_bits <= 8 else Content.INTEGERS
    has_three_lanes = element.kind == TypeKind.VECTOR and element.count == 3
    return Parameter(parameter.name, content, range(element.size * 3 // 4, element.size * has_three_lanes))


def _is_float(type_: Type) -> bool:
    return type_.scalar.kind == TypeKind.FLOAT and type_.scalar.size == 4
