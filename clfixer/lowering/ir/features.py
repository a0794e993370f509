"""The vocabulary in which passes say what they need, remove and introduce.

Each feature is a test on the IR as it stands. A pass that handles one shares that test, so both agree.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from clfixer.frontend import COMPARISONS, TypeKind
from clfixer.frontend.builtins.families import ASYNC_COPIES
from clfixer.lowering import TROUBLED_LOOP_DEPTH
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function
from clfixer.lowering.ir.survey import C, Contents, is_string
from clfixer.lowering.ir.types import BOOL, Type, common_integer, integer
from clfixer.targets import Target

ASYNC_BUILTINS = frozenset({*ASYNC_COPIES, "wait_group_events", "prefetch"})
BALANCED_OPERATORS = COMPARISONS | {"+", "-", "*", "/", "%", "&", "|", "^"}
"""Those that convert both operands to a common type."""
LARGEST_SPLIT_COPY = 512
"""In bytes. A larger struct or array is copied in a loop."""
_LARGEST_SPLIT_BYTES = 64
"""The same for the small integers in a struct, since each takes several statements."""

Test = Callable[[Contents], bool]


def is_not_clspv(target: Target) -> bool:
    """Any other compiler takes all of OpenCL C, but for the types that its device lacks."""
    return target.compiler != "clspv"


class Feature(NamedTuple):
    name: str
    is_in: Test
    is_allowed: Callable[[Target], bool] = is_not_clspv
    """Whether the target can do with it. If so, no pass runs for it."""


def _a_type(test: Callable[[Type], object]) -> Test:
    return lambda contents: any(map(test, contents.types))


def _a_node(kind: type[C], test: Callable[[C], object]) -> Test:
    return lambda contents: any(map(test, contents.nodes(kind)))


def _a_function(test: Callable[[Function], bool]) -> Test:
    return lambda contents: contents.function is not None and test(contents.function)


def a_kernel_argument(test: Callable[[Type], object]) -> Test:
    return _a_function(lambda kernel: kernel.is_kernel and any(test(one.type) for one in kernel.parameters))


# Types.


def has_small_integers(target: Target) -> bool:
    return target.int8 and target.int16


def is_long_vector(type: Type) -> bool:
    return type.is_wide_integer and type.count == 16


def _has_wide_sizes(target: Target) -> bool:
    return target.size_t_bits == 64


DOUBLE = Feature("double", _a_type(lambda type: type.float_bits == 64), lambda target: target.fp64)
WIDE_INTEGER = Feature(
    "wide integer", _a_type(lambda type: type.is_wide_integer), lambda target: target.int64
)
LONG_VECTOR = Feature("long vector", _a_type(is_long_vector), lambda target: target.int64)
SMALL_INTEGER = Feature("small integer", _a_type(lambda type: type.is_small_integer), has_small_integers)
BOOLEAN = Feature("boolean", _a_type(lambda type: type.kind == TypeKind.BOOL), has_small_integers)
SIZE_T = Feature("size_t", _a_type(lambda type: type.is_pointer_sized), _has_wide_sizes)
UNION = Feature("union", _a_type(lambda type: type.is_union))
AGGREGATE = Feature("aggregate", _a_type(lambda type: type.is_aggregate))


# Kernel arguments.


def holds_union(type: Type) -> bool:
    return any(part.is_union for part in type.parts())


def holds_pointer(type: Type) -> bool:
    """Whether an argument's value, or the buffer that it points to, has a pointer in it."""
    return any(part.is_pointer for part in (type.element if type.is_pointer else type).parts())


def needs_bytes(type: Type) -> bool:
    """Whether its layout takes small integers: as members, or as the padding that attributes ask for."""
    records = [part.record for part in type.parts() if part.definition]
    is_padded = any(each.attributes or any(field.attributes for field in each.fields) for each in records)
    return is_padded or any(part.is_small_integer or part == BOOL for part in type.parts())


SMALL_ARGUMENT = Feature("small argument", a_kernel_argument(needs_bytes), has_small_integers)
UNION_ARGUMENT = Feature("union argument", a_kernel_argument(holds_union))
POINTER_IN_ARGUMENT = Feature("pointer in argument", a_kernel_argument(holds_pointer))
SMALL_BUFFER = Feature(
    "small buffer",
    a_kernel_argument(lambda type: type.is_pointer and needs_bytes(type.element)),
    has_small_integers,
)


# Forms that have a plainer equivalent.


def unconverted(code: Code) -> Code:
    """An integer without the implicit conversion that clang chose, for a `size_t` of 32 bits."""
    is_chosen = isinstance(code, ir.Implicit) and code.type.is_integer and code.operand.type.is_integer
    return code.operand if is_chosen else code


def _has_ambiguous_sign(code: ir.Binary) -> bool:
    types = [unconverted(each).type for each in code.children]
    if code.operator not in BALANCED_OPERATORS or not all(each.is_integer for each in types):
        return False
    widened = [integer(8, each.signed) if each.is_pointer_sized else each for each in types]
    return common_integer(*types).signed != common_integer(*widened).signed


def conditions(code: Code) -> Sequence[int]:
    """The slots of the children that are compared with zero."""
    is_logical = isinstance(code, ir.Operation) and code.operator in ("&&", "||", "!x")
    if is_logical or (isinstance(code, ir.Conversion) and code.type.kind == TypeKind.BOOL):
        return range(len(code.children))
    return () if code.condition_slot is None else (code.condition_slot,)


def needs_comparison(condition: Code) -> bool:
    """Whether its type may be replaced with one that cannot serve as a condition."""
    return condition.type.is_pointer or (condition.type.is_wide_integer and not condition.type.is_vector)


def _has_string_outside_printf(code: Code) -> bool:
    is_printf = isinstance(code, ir.BuiltinCall) and code.name == "printf"
    return not (is_printf or is_string(code)) and any(map(is_string, code.children))


AMBIGUOUS_SIGN = Feature("ambiguous sign", _a_node(ir.Binary, _has_ambiguous_sign), _has_wide_sizes)
"""As in `size_t + long`, which is signed if `size_t` has 32 bits and unsigned if it has 64."""
STRING = Feature("string", _a_node(Code, _has_string_outside_printf))
KERNEL_CALL = Feature("kernel call", _a_node(ir.FunctionCall, lambda code: code.function.is_kernel))
POINTER_UPDATE = Feature(
    "pointer update", _a_node(ir.Write, lambda code: code.type.is_pointer and code.operator != "=")
)
BARE_CONDITION = Feature(
    "bare condition",
    _a_node(Code, lambda code: any(needs_comparison(code.children[slot]) for slot in conditions(code))),
    lambda target: is_not_clspv(target) and target.int64,
)
UNPREPARED = (STRING, KERNEL_CALL, POINTER_UPDATE, BARE_CONDITION)


# Memory.


def is_null(code: Code) -> bool:
    while isinstance(code, ir.Conversion):
        code = code.operand
    return isinstance(code, ir.Integer) and code.value == 0


def is_pun(given: Type, type: Type) -> bool:
    """Whether two pointers see memory differently. A small integer's sign counts: it decides the widening."""
    one, other = given.element, type.element
    return (one.bits, one.count) != (other.bits, other.count) if one.bits >= 32 else one != other


def is_small_store(code: ir.Assign) -> bool:
    """Whether it is `p[i] = x` on an 8- or 16-bit scalar in memory that work-items share."""
    is_small = code.type.is_small_integer and not code.type.is_vector
    place = code.operand
    return is_small and isinstance(place, ir.Subscript) and place.operand.type.space in ("global", "local")


def _puns_pointer(code: ir.Conversion) -> bool:
    given, type = code.operand.type, code.type
    if not (given.is_pointer and type.is_pointer) or is_null(code) or is_string(code):
        return False
    return type.element.kind != TypeKind.OTHER and is_pun(given, type)  # `atomic_uint` is a word too.


def _exposes_address(code: ir.Conversion) -> bool:
    types = code.type, code.operand.type
    return any(each.is_pointer for each in types) and any(each.bits for each in types) and not is_null(code)


def copies_aggregate(code: Code) -> bool:
    if isinstance(code, ir.Definition):
        is_nested = code.type.innermost.definition is not None
        return is_nested and bool(code.children) and code.variable.space == "private"
    return isinstance(code, ir.Assign) and code.type.is_aggregate


def is_large(type: Type) -> bool:
    """A record beside a pointer never is: it cannot become words, and clspv cannot loop over its members."""
    record = type.innermost.definition
    if record is None:
        return type.size > LARGEST_SPLIT_COPY
    is_long = type.size > LARGEST_SPLIT_COPY or _small_bytes(type.innermost) > _LARGEST_SPLIT_BYTES
    return is_long and not record.is_beside_pointer


def _small_bytes(type: Type) -> int:
    if type.definition:
        return sum(_small_bytes(each.type) for each in type.definition.fields)
    if type.is_aggregate:
        return type.count * _small_bytes(type.element)
    return type.size if type.is_small_integer or type == BOOL else 0


def is_large_record(type: Type) -> bool:
    return type.definition is not None and is_large(type)


def moves_large_value(code: Code) -> bool:
    """Whether it copies, clears or discards more than the source spells out."""
    if isinstance(code, ir.Definition):
        type = code.type
        if not (type.is_aggregate and code.children and code.variable.space == "private"):
            return False
        if type.definition or type.element.is_aggregate:
            return is_large(type)
        # Each element that is left out would take a store of its own, however small it is.
        return (type.count - len(code.operand.children)) * max(4, type.element.size) > LARGEST_SPLIT_COPY
    if isinstance(code, (ir.Member, ir.Address, ir.Initializers)):
        return False
    return any(is_large_record(each.type) and not isinstance(each, ir.Definition) for each in code.children)


def _has_large_copy(contents: Contents) -> bool:
    return AGGREGATE.is_in(contents) and any(map(moves_large_value, contents.nodes(Code)))


def _a_call_with(test: Callable[[Type], object]) -> Test:
    def is_in(contents: Contents) -> bool:
        seen = filter(None, {contents.function, *(each.function for each in contents.nodes(ir.FunctionCall))})
        return any(test(type) for each in seen if not each.is_kernel for type in each.signature)

    return is_in


ASYNC_COPY = Feature("async copy", _a_node(ir.BuiltinCall, lambda code: code.name in ASYNC_BUILTINS))
SMALL_STORE = Feature("small store", _a_node(ir.Assign, is_small_store), has_small_integers)
POINTER_PUN = Feature("pointer pun", _a_node(ir.Conversion, _puns_pointer))
EXPOSED_ADDRESS = Feature("exposed address", _a_node(ir.Conversion, _exposes_address))
CHOSEN_POINTER = Feature("chosen pointer", _a_node(ir.Conditional, lambda code: code.type.is_pointer))
ASSIGNED_POINTER = Feature(
    "assigned pointer",
    _a_node(ir.Assign, lambda code: code.type.is_pointer and isinstance(code.operand, ir.Name)),
)
RETURNED_POINTER = Feature(
    "returned pointer", _a_node(ir.Return, lambda code: any(each.type.is_pointer for each in code.children))
)
COMPUTED_POINTERS = (POINTER_PUN, EXPOSED_ADDRESS, CHOSEN_POINTER, ASSIGNED_POINTER, RETURNED_POINTER)
STRUCT_CALL = Feature("struct call", _a_call_with(lambda type: type.definition))
LARGE_CALL = Feature("large call", _a_call_with(is_large_record))
LARGE_COPY = Feature("large copy", _has_large_copy)
AGGREGATE_COPY = Feature("aggregate copy", _a_node(Code, copies_aggregate))
LAYOUT_DEPENDENT = (SMALL_ARGUMENT, SMALL_BUFFER, UNION, POINTER_PUN, EXPOSED_ADDRESS, AGGREGATE_COPY)
"""What would go wrong if a pass changed the size or alignment of a type."""


# What clspv's optimiser mishandles.


def return_depth(code: Code) -> int:
    """The most loops that a `return` in this code leaves from their bodies; negative if there is none."""
    if isinstance(code, ir.Loop):
        depth = return_depth(code.body)
        return depth + (depth >= 0)
    return max([0 if isinstance(code, ir.Return) else -1, *map(return_depth, code.children)])


def has_early_exit(loop: ir.Loop) -> bool:
    """Whether it has a `return`, or several ways out: each `break`, and each part of its condition."""
    assert loop.condition_slot is not None
    condition = loop.children[loop.condition_slot]
    if return_depth(loop) > 0:
        return True
    if isinstance(condition, ir.Integer) and not condition.value:
        return False
    is_endless = isinstance(condition, (ir.Empty, ir.Integer))
    return _breaks(loop.body) + (not is_endless) + _has_short_circuit(condition) > 1


def _breaks(code: Code) -> int:
    if isinstance(code, (ir.Loop, ir.Switch)):
        return 0
    return isinstance(code, ir.Break) + sum(map(_breaks, code.children))


def _has_short_circuit(code: Code) -> bool:
    if isinstance(code, ir.Binary):
        return code.operator in ("&&", "||")
    return isinstance(code, (ir.Unary, ir.Conversion, ir.Comma)) and _has_short_circuit(code.children[-1])


def _has_deep_loop_nest(contents: Contents) -> bool:
    """Counts the loops that have no opaque test before them, through calls and `({ })` too."""

    def depth(code: Code, is_tested: bool = False) -> int:
        is_test = isinstance(code, ir.If) and ir.FreshZero in map(type, code.operand.children)
        inner = [depth(child, is_test) for child in code.children if not isinstance(child, ir.Leaf)]
        called = in_call(code.function) if isinstance(code, ir.FunctionCall) else 0
        return max([called, *inner]) + (isinstance(code, ir.Loop) and not is_tested)

    in_call: Callable[[Function], int] = cache(lambda callee: depth(callee.body))
    function = contents.function
    return bool(function and contents.nodes(ir.Loop) and depth(function.body) >= TROUBLED_LOOP_DEPTH)


def is_constant(code: Code) -> bool:
    if isinstance(code, ir.Name):
        return code.variable.constant is not None
    is_operation = isinstance(code, (ir.Conversion, ir.Operation, ir.Comma, ir.Conditional))
    return isinstance(code, ir.Integer) or (is_operation and all(map(is_constant, code.children)))


def can_narrow_division(code: ir.Operation) -> bool:
    """Whether it is an integer division that the optimiser will neither fold nor turn into a shift."""
    if code.operator not in ("/", "%", "/=", "%=") or code.type.bits < 32:
        return False
    divisor = build.explicit(code.children[1])
    is_shift = isinstance(divisor, ir.Integer) and not divisor.type.signed and divisor.value.bit_count() <= 1
    return divisor.type.bits > 0 and not is_shift and not is_constant(code)


def _is_opaque(code: Code) -> bool:
    """Whether it is an opaque zero, or a value that is hidden with one."""
    zero = code.children[1] if isinstance(code, ir.Binary) and code.operator == "^" else code
    return isinstance(zero, (ir.OpaqueZero, ir.FreshZero))


BARE_DIVISION = Feature(
    "bare division",
    _a_node(ir.Operation, lambda code: can_narrow_division(code) and not _is_opaque(code.operand)),
    has_small_integers,
)
BARE_SWITCH = Feature(
    "bare switch", _a_node(ir.Switch, lambda code: not _is_opaque(code.operand)), has_small_integers
)
EARLY_EXIT = Feature("early exit", _a_node(ir.Loop, has_early_exit))
DEEP_LOOP_NEST = Feature("deep loop nest", _has_deep_loop_nest)


def is_long_lane(code: Code) -> bool:
    """Whether it is `v[i]` with a variable `i`, on 8 or 16 lanes that may come straight from memory."""
    if not code.is_lane:
        return False
    vector, index = code.children
    return vector.type.count > 4 and not (
        isinstance(index, ir.Integer) or isinstance(vector, ir.VectorLiteral)
    )


LONG_LANE = Feature("long lane", _a_node(ir.Subscript, is_long_lane), is_not_clspv)


# What is hard to read.


def _has_comma_statement(code: Code) -> bool:
    slots = range(len(code.children)) if isinstance(code, ir.Sequential) else code.statement_slots
    slots = slots[-1:] if isinstance(code, ir.For) else slots
    has_own = any(isinstance(child, ir.Comma) and slot in slots for slot, child in enumerate(code.children))
    inner = [child for child in code.children if isinstance(child, ir.Statement)]
    return has_own or any(map(_has_comma_statement, inner))


COMMA_STATEMENT = Feature(
    "comma statement", _a_function(lambda each: _has_comma_statement(each.body)), lambda target: False
)
