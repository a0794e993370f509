"""Reads from a kernel's source which buffers may hold floats, since only those may differ by rounding."""

from enum import Enum, auto
from typing import NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Location
from clfixer.frontend import Kind, Node, Program, TypeKind
from clfixer.frontend.parser import parse
from clfixer.targets import Target

_RELAXING_OPTIONS = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"}
_APPROXIMATE_PREFIXES = ("native_", "half_", "fast_")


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
    """Whether its options or its built-ins give up precision, which calls for a wider tolerance."""
    uses_atomics: bool


def signatures(program: Program, target: Target) -> dict[str, Signature]:
    is_relaxed = not _RELAXING_OPTIONS.isdisjoint(program.options.flags)
    with parse(program, target) as unit:
        calls = unit.analysis(CallGraph)
        return {kernel.name: _signature(kernel, calls, is_relaxed) for kernel in unit.kernels}


def _signature(kernel: Node, calls: CallGraph, is_relaxed: bool) -> Signature:
    nodes = [node for function in calls.reachable_from([kernel]) for node in function.walk()]
    builtins = {node.name for node in nodes if _calls_builtin(node)}
    stores_floats = any(map(_may_store_floats, nodes))
    return Signature(
        kernel.name_span.locate(),
        [_parameter(parameter, stores_floats) for parameter in kernel.parameters],
        is_relaxed or any(name.startswith(_APPROXIMATE_PREFIXES) for name in builtins),
        any(name.startswith("atom") for name in builtins),
    )


def _calls_builtin(node: Node) -> bool:
    return node.kind == Kind.CALL and node.declaration is not None and node.declaration.is_builtin


def _may_store_floats(node: Node) -> bool:
    if node.is_write:
        stored = node.children[0].type
        return stored.space == "global" and (stored.float_bits == 32 or stored.kind == TypeKind.RECORD)
    # Arguments have their parameters' types, and a built-in that only reads takes a pointer to const.
    arguments = node.arguments if _calls_builtin(node) else []
    pointees = (each.type.element for each in arguments if each.type.kind == TypeKind.POINTER)
    return any(each.space == "global" and each.float_bits == 32 and not each.const for each in pointees)


def _parameter(parameter: Node, stores_floats: bool) -> Parameter:
    if parameter.type.kind != TypeKind.POINTER:
        return Parameter(parameter.name, Content.INTEGERS, range(0))
    element = parameter.type.element.innermost
    if element.float_bits == 32:
        content = Content.FLOATS
    else:
        content = Content.MIXED if stores_floats and element.integer_bits <= 8 else Content.INTEGERS
    has_three_lanes = element.is_vector and element.count == 3
    return Parameter(parameter.name, content, range(element.size * 3 // 4, element.size * has_three_lanes))
