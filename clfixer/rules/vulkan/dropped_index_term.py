"""Finds indices into a tile from which clspv drops the row, and so reads or writes the wrong element.

LLVM makes each product in `p[row * 17 + id * 2]` an offset in bytes. If unrolling then finds that
the row is `k + 1`, its offset becomes `k * 68 + 68`, and stays one sum if two accesses share it. clspv can
retype an offset in bytes only if it is a product. For any other that follows a first offset,
`runOnImplicitCasts` in `SimplifyPointerBitcastPass` takes `p + id * 2` for the whole array, and keeps no
index for the row.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from clfixer.analysis.clspv.bit_fields import field_weight, scaled_fields
from clfixer.analysis.clspv.constant_propagation import (
    any_certainty,
    evident_factor,
    only_constant,
    only_value,
    varies,
    writes,
)
from clfixer.analysis.clspv.inlining import Certainty, constant_trips, stays_a_loop
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.pointers.points_to import origins
from clfixer.analysis.syntax.call_graph import arguments_for, is_builtin
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.program_order import statements_in
from clfixer.analysis.syntax.reachability import evaluated_uses, live_functions
from clfixer.analysis.syntax.type_layout import buffers
from clfixer.core.lazy import LazyTable
from clfixer.edits.opaque import opaque_fix
from clfixer.frontend import COMPARISONS, Kind, Node, Prefilter, TypeKind, Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "clspv may drop this term of the index, and the kernel then computes wrong results"
_LOOP = Prefilter.word("for")
_PRODUCTS = ("mul24", "mad24")
_BITS = (("&", 1), ("%", 2))
_MOST_TERMS = 16
_MOST_TRIPS = 16
"""LLVM unrolls a loop this long, though it is over its limit on size, if that makes its indices constant."""


class _Value(NamedTuple):
    """What unrolling and inlining make of an integer."""

    varies: Certainty = "yes"
    """Whether it is still unknown afterwards."""
    loops: frozenset[Node] = frozenset()
    """The loops that may be unrolled, and whose counters it depends on."""
    subtracts: bool = False


class _Product(NamedTuple):
    node: Node
    row: Node
    stride: Node
    scale: int


class _Field(NamedTuple):
    argument: Node
    is_bit: bool
    """With any stride, one bit becomes a choice between two offsets."""
    is_shared: bool


class _Access(NamedTuple):
    memory: Node
    product: _Product
    first: Node
    """The term that the optimiser adds before the product, also in bytes."""
    is_repeated: bool
    """Whether unrolling makes copies of it with one row."""


def check(unit: Unit, target: Target) -> Iterator[Report]:
    reports = [*_passed_fields(unit), *_masked_rows(unit)]
    reports += _unrolled_rows(unit, target) if unit.may_contain(_LOOP) else ()
    # One finding for a term, at the lowest level that drops it.
    yield from {each.span: each for each in reversed(reports)}.values()


def _report(unit: Unit, product: _Product, cause: Remark, level: int) -> Report:
    fix = opaque_fix(unit, product.stride.written)
    return Report(
        product.node.span, "warning", _MESSAGE, (cause,), fix, lowering=OPAQUE_INDICES, from_level=level
    )


def _passed_fields(unit: Unit) -> Iterator[Report]:
    """A first term is in bytes before its helper is inlined. A field of bits then makes a mask of it."""
    for helper in filter(_tiles, _helpers(unit)):
        # Following a tile is the costly step, so the rows are found first.
        reports = dict(each for row in helper.parameters for each in _folded_products(unit, row))
        for _, use in _tile_uses(unit, helper) if reports else ():
            for terms in _sums(unit, [step.amount for step in use.path.steps if step.amount]):
                first = [each for each in terms if is_builtin(each, ("mad24",))] or terms[-1:]
                if len(terms) > 1 and first[0] in reports:
                    yield reports[first[0]]


def _folded_products(unit: Unit, row: Node) -> Iterator[tuple[Node, Report]]:
    """The products of a parameter that become a mask or a choice, each with its report as a first term."""
    for field in _fields_for(unit, row) if row.type.kind == TypeKind.INTEGER else ():
        for name in evaluated_uses(unit, row):
            product = _product(unit, name.user) if name.user else None
            if product and product.row.bare is name and (field.is_bit or product.scale.bit_count() == 1):
                cause = Remark("this row is a field of bits", field.argument.span)
                # Several calls share one product only after optimising.
                yield product.node, _report(unit, product, cause, 1 if field.is_shared else 0)


def _fields_for(unit: Unit, parameter: Node) -> list[_Field]:
    """Those that calls pass for it, and that have no other use."""
    arguments, found = [each.bare for each in arguments_for(unit, parameter)], []
    for argument in arguments:
        value = only_value(unit, argument)
        if value.operator not in COMPARISONS and not field_weight(value):
            continue
        uses = evaluated_uses(unit, argument.declaration) if argument.declaration else [argument]
        if set(uses) <= set(arguments) and varies(unit, value) == "yes" and not any(writes(unit, parameter)):
            is_bit = value.operator in COMPARISONS or (value.operator, value.operand.constant) in _BITS
            found.append(_Field(argument, is_bit, len(uses) > 1))
    return found


def _masked_rows(unit: Unit) -> Iterator[Report]:
    """A row that is a field of bits becomes a mask, which is no product either."""
    for helper in _helpers(unit):
        for field, uses in scaled_fields(unit, helper) if _tiles(helper) else ():
            for access, node, _ in uses:
                pointer, product = access.children[0].bare.declaration, _product(unit, node)
                others = [each for each in next(_sums(unit, [access.operand])) if each is not node]
                is_tile = pointer and pointer.kind == Kind.PARAMETER and _arrays(unit, pointer)
                if product and is_tile and not all(_product(unit, each) for each in others):
                    cause = Remark(
                        f"`{field.name}` is a field of bits that is only ever scaled", field.name_span
                    )
                    yield _report(unit, product, cause, 1)


def _helpers(unit: Unit) -> list[Node]:
    return [function for function in unit.analysis(live_functions) if not function.is_kernel]


def _tiles(helper: Node) -> list[Node]:
    """The parameters that may point into an array."""
    return [
        each for each in helper.parameters if is_pointer(each.type) and each.type.element.space != "global"
    ]


def _unrolled_rows(unit: Unit, target: Target) -> Iterator[Report]:
    values = _Values(unit)
    by_row: dict[object, list[_Access]] = defaultdict(list)
    for memory, use in _uses(unit, target):
        for terms in _sums(unit, [step.amount for step in use.path.steps if step.amount]):
            for product in filter(None, (_product(unit, each) for each in terms)):
                if access := _access(unit, values, memory, product, terms):
                    by_row[values.of[product.row].loops, product.scale].append(access)
    reports: dict[Node, Report] = {}
    for accesses in by_row.values():
        for access in accesses:
            node, row = access.product.node, access.product.row
            is_shared = any(_are_in_one_kernel(access.memory, other.memory) for other in accesses)
            if node not in reports and (is_shared or access.is_repeated):
                cause = Remark("the optimiser adds this term first, as an offset in bytes", access.first.span)
                # At -O1 unrolled copies do not share a sum. A difference leaves the loop before it is copied.
                level = 1 if is_shared or values.of[row].subtracts else 2
                reports[node] = _report(unit, access.product, cause, level)
    yield from reports.values()


def _are_in_one_kernel(one: Node, other: Node) -> bool:
    return one is not other and (one.owner is other.owner or None in (one.owner, other.owner))


def _may_unroll(unit: Unit, loop: Node) -> bool:
    trips = constant_trips(loop)
    if trips is None or trips < 2:
        return False
    has_hint = loop.parent is not None and loop.parent.kind == Kind.ANNOTATED
    return stays_a_loop(unit, loop) != "yes" or (trips <= _MOST_TRIPS and not has_hint)


def _tile_uses(unit: Unit, helper: Node) -> Iterator[tuple[Node, Use]]:
    """Where an array is named, it is indexed by elements: only a helper's parameter is offset in bytes."""
    for pointer in _tiles(helper):
        if arrays := _arrays(unit, pointer):
            yield from ((array, use) for use in uses_of(unit, pointer) for array in arrays)


def _uses(unit: Unit, target: Target) -> Iterator[tuple[Node, Use]]:
    for helper in _helpers(unit):
        yield from _tile_uses(unit, helper)
    # The same offset into a buffer stays in bytes, which is right on a device that has them.
    for buffer in () if target.int8 else unit.analysis(buffers):
        if buffer.type.element.space != "local":
            yield from ((buffer, use) for use in uses_of(unit, buffer))


def _arrays(unit: Unit, parameter: Node) -> list[Node]:
    """The variables that it may point into."""

    def passed(node: Node) -> list[Node]:
        return [origin for each in arguments_for(unit, node) for origin in origins(unit, each)]

    return [each for each in closure([parameter], passed) if each.kind == Kind.VARIABLE]


def _sums(unit: Unit, parts: list[Node]) -> Iterator[list[Node]]:
    """The terms that the parts add up to, last first, but for constants: a list for each arm of `?:`."""
    terms: list[Node] = []
    pending = list(parts)
    while pending and len(terms) < _MOST_TERMS:
        node = only_value(unit, pending.pop())
        if node.constant is not None:
            continue
        if node.kind == Kind.CONDITIONAL:
            arms = (rest for arm in node.children[1:] for rest in _sums(unit, [*pending, arm]))
            yield from (terms + rest for rest in islice(arms, _MOST_TERMS))
            return
        if node.kind == Kind.CAST or node.operator in ("+", "-"):
            pending += _operands(node)
        elif result := _result(node):
            pending.append(result)
        else:
            terms.append(node)
            pending += node.arguments[2:] if is_builtin(node, ("mad24",)) else ()
    yield terms


def _result(call: Node) -> Node | None:
    """What a helper returns, if it does nothing else and calls no other, as one that computes an index."""
    body = call.declaration.body if call.kind == Kind.CALL and call.declaration else None
    statements = list(statements_in(body)) if body else []
    if [each.kind for each in statements] != [Kind.RETURN]:
        return None
    calls = (each for each in statements[0].walk() if each.kind == Kind.CALL)
    return statements[0].operand if all(map(is_builtin, calls)) else None


def _operands(node: Node) -> list[Node]:
    """Those of integer arithmetic that the optimiser sees through."""
    if is_builtin(node, _PRODUCTS):
        return node.arguments
    return [node.operand] if node.kind == Kind.CAST else node.children if node.kind == Kind.BINARY else []


def _product(unit: Unit, term: Node) -> _Product | None:
    """For a product with a constant, or a shift by one."""
    if is_builtin(term, _PRODUCTS):
        left, right = term.arguments[:2]
    elif term.operator in ("*", "<<"):
        left, right = term.children
    else:
        return None
    if term.operator != "<<" and only_constant(unit, left) is not None:
        left, right = right, left
    stride = only_constant(unit, right)
    if stride is None:
        return None
    return _Product(term, left, right, 1 << stride % 32 if term.operator == "<<" else stride)


def _access(
    unit: Unit, values: "_Values", memory: Node, product: _Product, terms: list[Node]
) -> _Access | None:
    row = values.of[product.row]
    if row.varies == "no" or not row.loops or _stays_a_shift(unit, product, row):
        return None
    # The terms that leave the row's loops come first. One that is offset by elements shields the array.
    others = (each for each in terms if each is not product.node)
    hoisted = [each for each in others if not row.loops <= values.of[each].loops]
    unknown = [each for each in hoisted if values.of[each].varies == "yes"]
    if not all(_product(unit, each) for each in unknown):
        return None
    for term in hoisted if row.varies == "yes" else ():
        pairs = ((outer, inner) for outer in values.of[term].loops for inner in row.loops)
        if any(inner is not outer and inner not in outer.ancestors() for outer, inner in pairs):
            return _Access(memory, product, term, True)
    return _Access(memory, product, unknown[0], False) if unknown else None


def _stays_a_shift(unit: Unit, product: _Product, row: _Value) -> bool:
    """In `(id * 4 + r) * 16` the counter has the low bits to itself, and LLVM does not multiply that out."""
    if product.scale.bit_count() != 1:
        return False
    terms = next(_sums(unit, [product.row]))
    factors = sorted(evident_factor(unit, each) for each in terms)
    trips = max((constant_trips(loop) or 0 for loop in row.loops), default=0)
    return len(factors) == 2 and factors[0] == 1 and 0 < trips <= factors[1] & -factors[1]


class _Values:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.of = LazyTable(self._value)

    def _value(self, expression: Node) -> _Value:
        self.of[expression] = _Value()  # For a recursive call, whose argument may lead back here.
        node = only_value(self._unit, expression)
        if node.constant is not None:
            return _Value("no")
        if node.kind == Kind.NAME and node.declaration:
            return self._variable(node.declaration)
        value = _combined([self.of[each] for each in _operands(node)])
        return value._replace(subtracts=True) if node.operator == "-" else value

    def _variable(self, variable: Node) -> _Value:
        unit = self._unit
        if changes := list(writes(unit, variable)):
            loop = changes[0].user
            if len(changes) > 1 or not loop or not _may_unroll(unit, loop):
                return _Value()
            return _Value("no" if stays_a_loop(unit, loop) == "no" else "maybe", frozenset({loop}))
        return _combined([self.of[each] for each in arguments_for(unit, variable)])


def _combined(values: list[_Value]) -> _Value:
    return _Value(
        any_certainty(each.varies for each in values) if values else "yes",
        frozenset(loop for each in values for loop in each.loops),
        any(each.subtracts for each in values),
    )


RULE = Rule("dropped-index-term", check, fixable=True, compiler="clspv", miscompiles=True)
