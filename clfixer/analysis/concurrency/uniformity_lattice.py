"""How a value varies between the work-items of a group, and arithmetic on that."""

from collections.abc import Hashable
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.values import intervals
from clfixer.frontend.builtins.work_items import Query, Scope
from clfixer.frontend.tree import COMPARISONS, Node

_LEVEL = (0, 0, 0)
# An extent that is not known counts as a multiple of one of these, which no number in a kernel is, with
# local ids below that. What is rounded to the extent is then seen to hold whole groups.
_STAND_INS = (64 * 1031, 64 * 1033, 64 * 1039)
_NARROWEST_SUB_GROUP = 8
# Groups are seldom smaller, so a test of the local id against less than this is meant to split them.
_SMALL_GROUP = 64
_HOST_BOUND = "the host launches so that the bound never falls inside a work-group"
_GROUP_SIZE = "the work-group's size is one for which this comes out the same in all of it"

Trail = tuple[tuple[Node, str], ...]


class Variation(NamedTuple):
    """With `slopes`, the value is a part that the group shares, plus each local id times its slope."""

    scope: int = Scope.GROUP
    trail: Trail = ()
    """The way from a work-item's id to here."""
    excuse: str = ""
    """How the value could be uniform after all."""
    slopes: tuple[int, ...] | None = _LEVEL
    modulus: int = 1
    residue: int = 0
    """The shared part is this, plus any multiple of the modulus."""
    is_hosted: bool = False
    """The host has a say in it."""
    is_data: bool = False
    """It comes of what the kernel loads or counts down, which no choice of launch lines up with a group."""
    query: tuple[str, int | None] | None = None
    """The built-in and dimension that it is exactly the answer of."""
    parts: tuple[tuple[Hashable, "Variation"], ...] = ()
    """What is known of single fields, lanes and elements."""
    targets: frozenset[Node] = frozenset()
    """The private variables that it may point to."""
    is_whole: bool = False
    """It points to the start of a variable of its own type."""
    agreed: int | None = None
    """The number that it is for every work-item, although they may have set it in different places."""

    @property
    def constant(self) -> int | None:
        return self.residue if not self.modulus and self.slopes == _LEVEL else None

    @property
    def strength(self) -> tuple[bool, bool, int]:
        return self.scope > Scope.GROUP, not self.excuse, self.scope

    @property
    def number(self) -> int | None:
        return self.constant if self.agreed is None else self.agreed

    @property
    def settled(self) -> "Variation":
        return self if self.agreed is None else exactly(self.agreed)

    def via(self, node: Node, step: str) -> "Variation":
        if not self.scope or (node, step) in self.trail:
            return self
        return Variation(self.scope, (*self.trail, (node, step)), *self[2:])


UNIFORM = Variation()
HOSTED = Variation(is_hosted=True)


@lru_cache(maxsize=1024)
def exactly(value: int) -> Variation:
    return Variation(modulus=0, residue=value)


def mixed(*values: Variation) -> Variation:
    """Some function of the values."""
    cause = UNIFORM
    scope, is_hosted, is_data, targets = 0, False, False, UNIFORM.targets
    for value in values:
        if value.scope:
            if not scope or value.strength > cause.strength:
                cause = value
            scope = max(scope, value.scope)
        if value.is_hosted:
            is_hosted = True
        if value.is_data:
            is_data = True
        if value.targets:
            targets |= value.targets
    if not (scope or is_data or targets):
        return HOSTED if is_hosted else UNIFORM
    slopes = None if scope else _LEVEL
    return Variation(scope, cause.trail, cause.excuse, slopes, 1, 0, is_hosted, is_data, None, (), targets)


def either(one: Variation, other: Variation) -> Variation:
    """One of the values, the same choice in the whole group."""
    if one == other:
        return one
    theirs = dict(other.parts)
    result = mixed(one, other)._replace(
        parts=tuple((key, either(part, theirs[key])) for key, part in one.parts if key in theirs),
        query=one.query if one.query == other.query else None,
        is_whole=one.is_whole and other.is_whole,
        agreed=one.number if one.number == other.number else None,
    )
    if one.slopes is None or one.slopes != other.slopes:
        return result
    return _linear(
        result, one.slopes, gcd(one.modulus, other.modulus, one.residue - other.residue), one.residue
    )


def answer(query: str, dimension: int | None, launch: Launch) -> Variation:
    size = launch.extent(dimension)
    period = 1 if dimension is None else size or _STAND_INS[dimension]
    if query == Query.GROUP_SIZE:
        return exactly(size) if size else Variation(modulus=period, query=(query, dimension))
    if query == Query.SUB_GROUP_SIZE:
        return Variation(query=(query, 0))
    if query == Query.LAUNCH_SIZE:
        return Variation(modulus=period, is_hosted=True, query=(query, dimension))
    if query == Query.GROUP_ID:
        return HOSTED
    is_global = query == Query.GLOBAL_ID
    if size == 1:
        return HOSTED if is_global else exactly(0)
    if dimension is None:
        return Variation(Scope.ITEM, slopes=None, is_hosted=is_global)
    slopes = tuple(int(each == dimension) for each in range(3))
    modulus = period if is_global else 0
    value = Variation(Scope.ITEM, (), "", slopes, modulus, is_hosted=is_global, query=(query, dimension))
    return value._replace(scope=_scope_of_blocks(value, 1, launch))


def operate(operator: str, left: Variation, right: Variation, launch: Launch) -> Variation:
    if operator in COMPARISONS:
        return _compare(operator, left, right, launch)
    result = mixed(left, right)
    first, second = left.constant, right.constant
    if operator in ("<<", ">>") and second is not None:
        operator, second = "*" if operator == "<<" else "/", 1 << second % 64
        right = exactly(second)
    if first is not None and second is not None and operator in intervals.OPERATIONS:
        bounds = intervals.OPERATIONS[operator]((first, first), (second, second))
        return exactly(bounds[0]) if bounds else result
    if operator == "*" and first is not None:
        left, second = right, first
    if operator == "*" and second is not None and left.slopes:
        slopes = tuple(slope * second for slope in left.slopes)
        return _linear(result, slopes, abs(left.modulus * second), left.residue * second)
    if operator == "*" and not result.scope:
        cross = gcd(left.modulus * right.residue, right.modulus * left.residue)
        return _linear(result, _LEVEL, gcd(left.modulus * right.modulus, cross), left.residue * right.residue)
    if operator in ("+", "-") and left.slopes and right.slopes:
        sign = 1 if operator == "+" else -1
        slopes = tuple(one + sign * other for one, other in zip(left.slopes, right.slopes, strict=True))
        return _linear(result, slopes, gcd(left.modulus, right.modulus), left.residue + sign * right.residue)
    if operator in ("/", ">>") and left.scope and not right.scope:
        return _quotient(result, left, right, launch)
    if operator == "&" and second is not None and left.scope:
        low_bit = second & -second
        if low_bit > 1:
            return _quotient(result, left, exactly(low_bit), launch)
    if operator == "&" and not result.scope:
        # A mask made from the group's size takes that to be a power of two.
        step = gcd(right.modulus, right.residue) or 1
        return _linear(result, _LEVEL, step if step in _STAND_INS else step & -step, 0)
    if operator == "%" and second and left.slopes and not left.modulus:
        low, high = (left.residue + each for each in spread(left, launch))
        if low >= 0 and high < second:
            return left
    # An id's remainder no longer tells where in the launch the group is.
    return result._replace(is_hosted=right.is_hosted) if operator in ("%", "&") and left.scope else result


def _linear(value: Variation, slopes: tuple[int, ...], modulus: int, residue: int) -> Variation:
    if slopes == _LEVEL and value.scope:
        value = HOSTED if value.is_hosted else UNIFORM
    residue = residue % modulus if modulus else residue
    return Variation(value.scope, value.trail, value.excuse, slopes, modulus, residue, *value[6:])


def spread(value: Variation, launch: Launch) -> intervals.Bounds:
    """How far the local ids take a linear value from its shared part."""
    reaches = [
        slope * ((launch.extent(dimension) or _STAND_INS[dimension]) - 1)
        for dimension, slope in enumerate(value.slopes or ())
    ]
    return sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)


def _scope_of_blocks(value: Variation, block: int, launch: Launch) -> int:
    """The scope that agrees on `value / block`. A block of 0 asks about the value's sign."""
    if value.slopes is None:
        return value.scope

    def stays_within(step: int, low: int, high: int) -> bool:
        first = value.residue % step if step else value.residue
        return (first + low >= 0 and (not step or first + high < step)) or (not step and first + high < 0)

    step = gcd(value.modulus, block)
    if stays_within(step, *spread(value, launch)):
        return Scope.GROUP
    along, *across = value.slopes
    row = launch.extent(0)
    for scope, width in ((Scope.SUB_GROUP, launch.sub_group), (Scope.NEIGHBOURS, _NARROWEST_SUB_GROUP)):
        reach = along * (width - 1)
        fills_rows = row % width == 0 if row else not any(across) or scope == Scope.NEIGHBOURS
        run = gcd(step, along * width, *across)
        if fills_rows and stays_within(run, min(reach, 0), max(reach, 0)):
            return scope
    return Scope.ITEM


def _narrowed(value: Variation, scope: int, excuse: str) -> Variation:
    if scope == Scope.GROUP:
        return Variation(is_hosted=value.is_hosted)
    return value._replace(scope=min(scope, value.scope), excuse=value.excuse or excuse)


def _quotient(result: Variation, left: Variation, right: Variation, launch: Launch) -> Variation:
    if right.modulus and _scope_of_blocks(left, gcd(right.modulus, right.residue), launch) == Scope.GROUP:
        return HOSTED
    if left.query and right.query == (Query.SUB_GROUP_SIZE, 0):
        return _narrowed(result, Scope.SUB_GROUP, "")
    divisor = right.constant
    if left.is_data:
        return result
    if not divisor:
        return _narrowed(result, Scope.NEIGHBOURS, _GROUP_SIZE)
    may_span_group = not launch.is_required and divisor >= _SMALL_GROUP
    return _narrowed(result, _scope_of_blocks(left, abs(divisor), launch), _GROUP_SIZE * may_span_group)


def _compare(operator: str, left: Variation, right: Variation, launch: Launch) -> Variation:
    if operator in (">", "<="):
        left, right, operator = right, left, "<" if operator == ">" else ">="
    if left.query and left.query[0] == Query.GLOBAL_ID and right.query == (Query.LAUNCH_SIZE, left.query[1]):
        return exactly(int(operator in ("<", "!=")))
    # A group of one cannot part, so code that is kept for it does not count.
    if left.query == (Query.GROUP_SIZE, 0) and right.constant == 1 + (operator in ("<", ">=")):
        return exactly(int(operator in ("!=", ">=")))
    if right.query == (Query.GROUP_SIZE, 0) and left.constant == 1:
        return exactly(int(operator in ("!=", "<")))
    result = mixed(left, right)
    difference = operate("-", left, right, launch)
    if difference.slopes and not difference.modulus:
        low, high = (difference.residue + each for each in spread(difference, launch))
        if operator in ("<", ">=") and (high < 0 or low >= 0):
            return exactly(int((high < 0) == (operator == "<")))
        if operator in ("==", "!=") and (low == high or not low <= 0 <= high):
            return exactly(int((low == high == 0) == (operator == "==")))
    if not difference.scope:
        return Variation(is_hosted=result.is_hosted)
    if operator in ("==", "!="):
        return result._replace(is_hosted=False)
    excuse = ""
    if result.is_hosted and not result.is_data:
        excuse = _HOST_BOUND
    elif not launch.is_required and difference.slopes and _may_enclose_group(left, right):
        excuse = _GROUP_SIZE
    return _narrowed(result, _scope_of_blocks(difference, 0, launch), excuse)._replace(is_hosted=False)


def _may_enclose_group(left: Variation, right: Variation) -> bool:
    """Whether the comparison is of an id that strides, or of one with what may be the group's size."""
    position, bound = (left, right) if left.scope else (right, left)
    return bool(position.modulus) or (bound.constant or 0) - position.residue >= _SMALL_GROUP - 1
