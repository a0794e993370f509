"""The values of the uniformity analysis, which say how a value varies in a group, and their arithmetic."""

from collections.abc import Hashable
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from clfixer.analysis.concurrency.launch import Launch
from clfixer.core.arithmetic import fold
from clfixer.frontend import COMPARISONS, Node
from clfixer.frontend.builtins.work_items import Query, Scope

_NO_SLOPES = (0, 0, 0)
# Stand-ins for the unknown extent of each dimension. No constant in a kernel is a multiple of one, so a
# value whose modulus is such a multiple must have been rounded to whole groups.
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
    """The steps from a work-item's id to this value, for the notes of a finding."""
    proviso: str = ""
    """A condition on the launch under which the value is uniform after all."""
    slopes: tuple[int, ...] | None = _NO_SLOPES
    modulus: int = 1
    residue: int = 0
    """The shared part is this, plus any multiple of the modulus."""
    depends_on_host: bool = False
    """It depends on an argument or on the launch, so the host can choose it to fit the group."""
    depends_on_data: bool = False
    """It depends on loaded data or on a bound that a loop halves, which no launch can align with a group."""
    query: tuple[str, int | None] | None = None
    """If it is exactly an id or a size: which one, and in which dimension."""
    parts: tuple[tuple[Hashable, "Variation"], ...] = ()
    """What is known of single fields, lanes and elements."""
    targets: frozenset[Node] = frozenset()
    """The private variables that it may point to."""
    points_to_whole: bool = False
    """It points to the start of a variable of its own type."""
    common_constant: int | None = None
    """The constant that every work-item has, although they may have set it in different branches."""

    @property
    def constant(self) -> int | None:
        return self.residue if not self.modulus and self.slopes == _NO_SLOPES else None

    @property
    def strength(self) -> tuple[bool, bool, int]:
        """Orders causes of divergence: a certain one beats one with a proviso."""
        return self.scope > Scope.GROUP, not self.proviso, self.scope

    @property
    def number(self) -> int | None:
        return self.constant if self.common_constant is None else self.common_constant

    @property
    def simplified(self) -> "Variation":
        return self if self.common_constant is None else exactly(self.common_constant)

    def via(self, node: Node, step: str) -> "Variation":
        """With one more step in its trail."""
        if not self.scope or (node, step) in self.trail:
            return self
        return Variation(self.scope, (*self.trail, (node, step)), *self[2:])


UNIFORM = Variation()
FROM_HOST = Variation(depends_on_host=True)


@lru_cache(maxsize=1024)
def exactly(value: int) -> Variation:
    return Variation(modulus=0, residue=value)


def combine(*values: Variation) -> Variation:
    """The result of an unknown function of the values."""
    cause = UNIFORM
    scope, depends_on_host, depends_on_data, targets = 0, False, False, UNIFORM.targets
    for value in values:
        if value.scope:
            if not scope or value.strength > cause.strength:
                cause = value
            scope = max(scope, value.scope)
        depends_on_host |= value.depends_on_host
        depends_on_data |= value.depends_on_data
        if value.targets:
            targets |= value.targets
    if not (scope or depends_on_data or targets):
        return FROM_HOST if depends_on_host else UNIFORM
    slopes = None if scope else _NO_SLOPES
    return Variation(
        scope, cause.trail, cause.proviso, slopes, 1, 0, depends_on_host, depends_on_data, None, (), targets
    )


def join(one: Variation, other: Variation) -> Variation:
    """Either value, where the whole group makes the same choice."""
    if one == other:
        return one
    theirs = dict(other.parts)
    result = combine(one, other)._replace(
        parts=tuple((key, join(part, theirs[key])) for key, part in one.parts if key in theirs),
        query=one.query if one.query == other.query else None,
        points_to_whole=one.points_to_whole and other.points_to_whole,
        common_constant=one.number if one.number == other.number else None,
    )
    if one.slopes is None or one.slopes != other.slopes:
        return result
    modulus = gcd(one.modulus, other.modulus, one.residue - other.residue)
    return _linear(result, one.slopes, modulus, one.residue)


def answer(query: str, dimension: int | None, launch: Launch) -> Variation:
    """The value of an id or a size."""
    size = launch.extent(dimension)
    period = 1 if dimension is None else size or _STAND_INS[dimension]
    if query == Query.GROUP_SIZE:
        return exactly(size) if size else Variation(modulus=period, query=(query, dimension))
    if query == Query.SUB_GROUP_SIZE:
        return Variation(query=(query, 0))
    if query == Query.LAUNCH_SIZE:
        return Variation(modulus=period, depends_on_host=True, query=(query, dimension))
    if query == Query.GROUP_ID:
        return FROM_HOST
    is_global = query == Query.GLOBAL_ID
    if size == 1:
        return FROM_HOST if is_global else exactly(0)
    if dimension is None:
        return Variation(Scope.ITEM, slopes=None, depends_on_host=is_global)
    slopes = tuple(int(each == dimension) for each in range(3))
    value = Variation(Scope.ITEM, slopes=slopes, modulus=period if is_global else 0)
    value = value._replace(depends_on_host=is_global, query=(query, dimension))
    return value._replace(scope=_scope_of_blocks(value, 1, launch))


def operate(operator: str, left: Variation, right: Variation, launch: Launch) -> Variation:
    if operator in COMPARISONS:
        return _compare(operator, left, right, launch)
    result = combine(left, right)
    first, second = left.constant, right.constant
    if first is not None and second is not None:
        folded = fold(first, operator, second, 64)
        return result if folded is None else exactly(folded)
    if operator in ("<<", ">>") and second is not None:
        operator, second = "*" if operator == "<<" else "/", 1 << second % 64
        right = exactly(second)
    if operator == "*" and first is not None:
        left, second = right, first
    if operator == "*" and second is not None and left.slopes:
        slopes = tuple(slope * second for slope in left.slopes)
        return _linear(result, slopes, abs(left.modulus * second), left.residue * second)
    if operator == "*" and not result.scope:
        step = gcd(left.modulus * right.modulus, left.modulus * right.residue, right.modulus * left.residue)
        return _linear(result, _NO_SLOPES, step, left.residue * right.residue)
    if operator in ("+", "-") and left.slopes and right.slopes:
        sign = 1 if operator == "+" else -1
        slopes = tuple(one + sign * other for one, other in zip(left.slopes, right.slopes, strict=True))
        return _linear(result, slopes, gcd(left.modulus, right.modulus), left.residue + sign * right.residue)
    if operator in ("/", ">>") and left.scope and not right.scope:
        return _quotient(result, left, right, launch)
    if operator == "&" and second is not None and left.scope and (low_bit := second & -second) > 1:
        return _quotient(result, left, exactly(low_bit), launch)
    if operator == "&" and not result.scope:
        # A mask made from the group's size takes that to be a power of two.
        step = gcd(right.modulus, right.residue) or 1
        return _linear(result, _NO_SLOPES, step if step in _STAND_INS else step & -step, 0)
    if operator == "%" and second and left.slopes and not left.modulus:
        low, high = spread(left, launch, left.residue)
        if low >= 0 and high < second:
            return left
    # An id's remainder no longer tells where in the launch the group is.
    is_remainder = operator in ("%", "&") and left.scope
    return result._replace(depends_on_host=right.depends_on_host) if is_remainder else result


def _linear(value: Variation, slopes: tuple[int, ...], modulus: int, residue: int) -> Variation:
    if slopes == _NO_SLOPES and value.scope:
        value = FROM_HOST if value.depends_on_host else UNIFORM
    residue = residue % modulus if modulus else residue
    return Variation(value.scope, value.trail, value.proviso, slopes, modulus, residue, *value[6:])


def spread(value: Variation, launch: Launch, start: int = 0) -> tuple[int, int]:
    """The least and the most that a linear value comes to in a group, if its shared part is `start`."""
    extents = (launch.extent(dimension) or stand_in for dimension, stand_in in enumerate(_STAND_INS))
    reaches = [slope * (extent - 1) for slope, extent in zip(value.slopes or (), extents, strict=False)]
    return start + sum(min(each, 0) for each in reaches), start + sum(max(each, 0) for each in reaches)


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


def _narrowed(value: Variation, scope: int, proviso: str) -> Variation:
    if scope == Scope.GROUP:
        return Variation(depends_on_host=value.depends_on_host)
    return value._replace(scope=min(scope, value.scope), proviso=value.proviso or proviso)


def _quotient(result: Variation, left: Variation, right: Variation, launch: Launch) -> Variation:
    if right.modulus and _scope_of_blocks(left, gcd(right.modulus, right.residue), launch) == Scope.GROUP:
        return FROM_HOST
    if left.query and right.query == (Query.SUB_GROUP_SIZE, 0):
        return _narrowed(result, Scope.SUB_GROUP, "")
    divisor = right.constant
    if left.depends_on_data:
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
    # A group of one cannot diverge, so a branch for that size is taken to be dead.
    if left.query == (Query.GROUP_SIZE, 0) and right.constant == 1 + (operator in ("<", ">=")):
        return exactly(int(operator in ("!=", ">=")))
    if right.query == (Query.GROUP_SIZE, 0) and left.constant == 1:
        return exactly(int(operator in ("!=", "<")))
    result = combine(left, right)
    difference = operate("-", left, right, launch)
    if difference.slopes and not difference.modulus:
        low, high = spread(difference, launch, difference.residue)
        if operator in ("<", ">=") and (high < 0 or low >= 0):
            return exactly(int((high < 0) == (operator == "<")))
        if operator in ("==", "!=") and (low == high or not low <= 0 <= high):
            return exactly(int((low == high == 0) == (operator == "==")))
    if not difference.scope:
        return Variation(depends_on_host=result.depends_on_host)
    if operator in ("==", "!="):
        return result._replace(depends_on_host=False)
    proviso = ""
    if result.depends_on_host and not result.depends_on_data:
        proviso = _HOST_BOUND
    elif not launch.is_required and difference.slopes and _may_enclose_group(left, right):
        proviso = _GROUP_SIZE
    return _narrowed(result, _scope_of_blocks(difference, 0, launch), proviso)._replace(depends_on_host=False)


def _may_enclose_group(left: Variation, right: Variation) -> bool:
    """Whether the id steps by the group's size, or the bound is large enough to be that size."""
    position, bound = (left, right) if left.scope else (right, left)
    return bool(position.modulus) or (bound.constant or 0) - position.residue >= _SMALL_GROUP - 1
