"""Reads from a kernel's source what its arguments hold, and how far its results may differ by rounding."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.core.findings import Location
from clfixer.frontend import Kind, Node, Program, Type, TypeKind
from clfixer.frontend.parser import parse
from clfixer.replay.images import Sampler
from clfixer.targets import Target

TOLERANCES = {16: 2.0**-6, 32: 2.0**-16, 64: 2.0**-45}
"""By the bits of the arithmetic. OpenCL bounds single operations; this leaves room for a chain of them."""
APPROXIMATE_TOLERANCE = 2.0**-10
"""The 8192 ulp that OpenCL allows `half_` functions and relaxed mathematics."""

_RELAXING_OPTIONS = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"}
_FINITE_OPTIONS = {"-cl-fast-relaxed-math", "-cl-finite-math-only"}
_APPROXIMATE_PREFIXES = ("native_", "half_", "fast_")


class Content(Enum):
    INTEGERS = auto()
    FLOATS = auto()
    MIXED = auto()
    """Bytes or structs, in a kernel that stores floats."""


class Takes(Enum):
    VALUE = "value"
    BUFFER = "buffer"
    LOCAL = "size of local memory"
    IMAGE = "image"
    SAMPLER = "sampler"


class Parameter(NamedTuple):
    name: str
    content: Content = Content.INTEGERS
    sizes: tuple[int, ...] = (4,)
    """Of its numbers, in bytes. For mixed content, of each kind of float that may be among them."""
    mask: bytes = b"\xff"
    """For each byte of an element, 0 if it is padding in a struct or in a vector of three."""
    takes: Takes = Takes.BUFFER
    is_signed: bool = False


class Signature(NamedTuple):
    location: Location
    parameters: list[Parameter]
    tolerance: float
    """The relative error that its arithmetic may cause."""
    is_finite: bool
    """Whether its options promise that no float is infinite or NaN."""
    builtins: frozenset[str]
    """Those that it may call."""
    samplers: frozenset[Sampler]
    """The literal ones that it may use."""
    rounds_floats: bool
    """Whether it makes integers from floats."""
    loads_small_integers: bool
    """Whether it reads 8 or 16 bits from a buffer, so that what looks like floats there may be pixels."""
    has_state: bool
    """Whether it uses a variable that keeps its value between launches."""

    def calls(self, *prefixes: str) -> bool:
        return any(name.startswith(prefixes) for name in self.builtins)


def signatures(program: Program, target: Target) -> dict[str, Signature]:
    with parse(program, target) as unit:
        calls = unit.analysis(CallGraph)
        return {kernel.name: _signature(kernel, calls, program.options.flags) for kernel in unit.kernels}


def _signature(kernel: Node, calls: CallGraph, flags: tuple[str, ...]) -> Signature:
    is_relaxed = not _RELAXING_OPTIONS.isdisjoint(flags)
    nodes = [node for function in calls.reachable_from([kernel]) for node in function.walk()]
    named = {node.declaration for node in nodes if node.kind == Kind.NAME}
    variables = [each for each in named if each and each.kind == Kind.VARIABLE]
    builtins = frozenset(node.name for node in nodes if _calls_builtin(node))
    stored = tuple(sorted({size for node in nodes for type in _stored(node) for size in _float_sizes(type)}))
    computed = (node.type.float_bits for node in nodes if node.kind in (Kind.BINARY, Kind.ASSIGN, Kind.CALL))
    tolerance = max((TOLERANCES[bits] for bits in computed if bits), default=0.0)
    if is_relaxed or any(name.startswith(_APPROXIMATE_PREFIXES) for name in builtins):
        tolerance = max(tolerance, APPROXIMATE_TOLERANCE)
    return Signature(
        kernel.name_span.locate(),
        [_parameter(parameter, stored) for parameter in kernel.parameters],
        tolerance,
        not _FINITE_OPTIONS.isdisjoint(flags),
        builtins,
        frozenset(_literal_samplers([*nodes, *(each.initializer for each in variables if each.initializer)])),
        any(map(_rounds_a_float, nodes)),
        any(map(_loads_a_small_integer, nodes)),
        any(each.type.innermost.space == "global" and not each.type.innermost.const for each in variables),
    )


def _calls_builtin(node: Node) -> bool:
    return node.kind == Kind.CALL and node.declaration is not None and node.declaration.is_builtin


def _stored(node: Node) -> list[Type]:
    """The types that it may store in global memory."""
    if node.is_write:
        types = [node.children[0].type]
    else:
        # Arguments have their parameters' types, and a built-in that only reads takes a pointer to const.
        arguments = node.arguments if _calls_builtin(node) else []
        types = [each.type.element for each in arguments if each.type.kind == TypeKind.POINTER]
    return [type for type in types if type.space == "global" and not type.const]


def _float_sizes(type: Type) -> Iterator[int]:
    if bits := type.innermost.float_bits:
        yield bits // 8
    for field in type.innermost.fields:
        yield from _float_sizes(field.type)


def _rounds_a_float(node: Node) -> bool:
    is_conversion = node.kind in (Kind.CAST, Kind.IMPLICIT, Kind.ASSIGN)
    if is_conversion or (_calls_builtin(node) and node.name.startswith("convert_")):
        return node.type.integer_bits > 1 and bool(node.children and node.operand.type.float_bits)
    return False


def _loads_a_small_integer(node: Node) -> bool:
    if node.kind == Kind.IMPLICIT and node.children:
        is_load = node.operand.type.space in ("global", "constant")
    else:
        is_load = _calls_builtin(node) and node.name.startswith("vload")
    return is_load and node.type.integer_bits in (8, 16)


def _literal_samplers(nodes: list[Node]) -> Iterator[Sampler]:
    for node in nodes:
        if node.kind == Kind.IMPLICIT and "sampler_t" in node.type.identity:
            value = node.bare
            if value.type.integer_bits and value.constant is not None:
                yield Sampler.of_literal(value.constant)


def _parameter(parameter: Node, stored_floats: tuple[int, ...]) -> Parameter:
    name, type = parameter.name, parameter.type
    if type.kind == TypeKind.OTHER:
        return Parameter(name, takes=Takes.SAMPLER if "sampler_t" in type.identity else Takes.IMAGE)
    if type.kind not in (TypeKind.POINTER, TypeKind.ARRAY):
        return Parameter(name, takes=Takes.VALUE)
    element = type.element.innermost
    if "local" in (element.space, type.space if type.kind == TypeKind.ARRAY else ""):
        return Parameter(name, takes=Takes.LOCAL)
    if element.float_bits:
        return Parameter(name, Content.FLOATS, (element.float_bits // 8,), _mask(element))
    if stored_floats and element.integer_bits <= 8:
        return Parameter(name, Content.MIXED, stored_floats, _mask(element))
    if element.integer_bits == 16 and 2 in stored_floats:  # Where `half` is not a type, shorts stand for it.
        return Parameter(name, Content.MIXED, (2,), _mask(element))
    size = min(max(1, element.integer_bits // 8), 8)
    return Parameter(name, Content.INTEGERS, (size,), _mask(element), is_signed=element.scalar.signed)


def _mask(type: Type) -> bytes:
    size = max(1, type.size)
    if type.kind == TypeKind.ARRAY:
        return _mask(type.element) * type.count
    if type.is_vector:
        return (b"\xff" * type.count * type.element.size).ljust(size, b"\0")
    if not type.fields or type.is_union:
        return b"\xff" * size
    mask = bytearray(size)
    for field in type.fields:
        part = _mask(field.type)
        mask[field.offset : field.offset + len(part)] = part
    return bytes(mask[:size])
