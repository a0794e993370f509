"""Predicts which divisions LLVM's correlated value propagation will do in 8 or 16 bits."""

from typing import NamedTuple

from clfixer.analysis.clspv.cached_sites import optimiser_ranges
from clfixer.analysis.clspv.optimiser import form_of
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.analysis.values import intervals
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range
from clfixer.core.arithmetic import divide
from clfixer.frontend import COMPARISONS, Kind, Node, Prefilter, Unit

# Looking no further keeps a sum of thousands of divisions from taking quadratic time.
_NEAREST_TERMS = 16
_DIVISIONS = frozenset({"/", "%", "/=", "%="})
PROPER_DIVISIONS = Prefilter.sign("/", "%").not_followed_by("1") | Prefilter.sign("[").preceded_by("1")
"""Leaves out those by 1, which generators write by the hundred. In `x / 1[a]` the divisor is `a[1]`."""


class Narrowing(NamedTuple):
    division: Node
    bits: int
    is_certain: bool
    dividend: Range
    divisor: Range


def narrowed_divisions(unit: Unit, widths: set[int]) -> list[Narrowing]:
    """The divisions and remainders that end up in one of the given widths."""
    sites = {
        function: list(filter(_may_be_narrowed, unit.search(PROPER_DIVISIONS, function)))
        for function in unit.analysis(live_functions)
    }
    narrowings = []
    for division, observations in (optimiser_ranges(unit, sites) if any(sites.values()) else {}).items():
        found = []
        for _, operands in observations:
            bits = _narrowed_width(division, *operands) if operands else None
            if bits in widths and bits:
                is_certain = not any(form_of(operand).is_doubtful for operand in operands)
                found.append(Narrowing(division, bits, is_certain, operands[0], operands[1]))
        worst = max(found, key=lambda each: (each.is_certain, -each.bits), default=None)
        if worst and not _is_folded_away(unit, worst):
            narrowings.append(worst)
    return narrowings


def _may_be_narrowed(node: Node) -> bool:
    """Constants are folded, and an unsigned division by a power of two becomes a shift or a mask."""
    if node.operator not in _DIVISIONS:
        return False
    divisor = node.children[1]
    if divisor.type.integer_bits < 32:
        return False
    constant = divisor.constant
    if constant is None:
        return True
    is_trivial = constant == 1 or (constant.bit_count() == 1 and not divisor.type.signed)
    return not is_trivial and node.constant is None


def _narrowed_width(division: Node, dividend: Range, divisor: Range) -> int | None:
    form, constant = form_of(dividend), divisor.constant
    if all(side.constant is not None or form_of(side).is_unrolled for side in (dividend, divisor)):
        return None
    is_quotient = division.operator.startswith("/")
    left, right = dividend.bounds, divisor.bounds
    if constant is not None:
        if abs(constant) <= 1 or _cancels(form.factor, form.offset, constant, is_quotient, left[0] >= 0):
            return None
        if is_quotient and divide(left[0], constant) == divide(left[1], constant):
            return None
        if is_quotient and form.undivided:
            left = form.undivided
    if intervals.magnitude(left) < _least_magnitude(right):
        return None
    if _has_one_sign(left) and _has_one_sign(right):
        # LLVM divides the magnitudes: with a shift, with a comparison, or in as few bits as they need.
        if constant is not None and abs(constant).bit_count() == 1:
            return None
        if intervals.magnitude(left) < 2 * _least_magnitude(right):
            return None
        bits = max(intervals.magnitude(left), intervals.magnitude(right)).bit_length()
    else:
        bits = max((~end if end < 0 else end).bit_length() for end in (*left, *right)) + 1
        bits += right[0] <= -1 <= right[1] and left[0] == -(1 << bits - 1)
    return 8 if bits <= 8 else 16 if bits <= 16 else None


def _cancels(factor: int, offset: int, divisor: int, is_quotient: bool, is_positive: bool) -> bool:
    """Whether `(x * factor + offset) / divisor` is simplified to something with no division."""
    if offset:
        return is_quotient and factor == divisor and (is_positive or offset % divisor == 0)
    if factor % divisor == 0:
        return True
    return is_quotient and is_positive and divisor % factor == 0 and abs(divisor // factor).bit_count() == 1


def _has_one_sign(bounds: Bounds) -> bool:
    return bounds[0] >= 0 or bounds[1] <= 0


def _least_magnitude(bounds: Bounds) -> int:
    return min(map(abs, bounds)) if _has_one_sign(bounds) else 0


def _is_folded_away(unit: Unit, narrowing: Narrowing) -> bool:
    """Whether the optimiser drops the division, because its result is unused, compared or added back."""
    division, divisor = narrowing.division, narrowing.divisor.constant
    user = division.user
    if user and user.kind == Kind.VARIABLE:
        return not any(unit.uses(user))
    if divisor is not None and _is_put_back_together(division, divisor):
        return True
    if not user or user.operator not in COMPARISONS or divisor is None:
        return False
    other = next((side.constant for side in user.children if side.bare is not division), None)
    if division.operator == "/":
        return other is not None
    return other == 0 and user.operator in ("==", "!=") and abs(divisor).bit_count() == 1


def _is_put_back_together(division: Node, divisor: int) -> bool:
    """Whether it is part of a sum with `x / n * n + x % n`, which is just `x`."""
    total = division
    for _ in range(_NEAREST_TERMS):
        user = total.user
        if not user or not (user.operator == "+" or (user.operator == "*" and total is division)):
            break
        total = user
    if total.operator != "+":
        return False
    dividends: dict[str, list[Node]] = {"/": [], "%": []}
    pending = [total]
    for _ in range(4 * _NEAREST_TERMS):
        if not pending:
            break
        term = pending.pop().bare
        if term.operator == "+":
            pending += term.children
            continue
        part, scale = (term.children[0].bare, term.operand.constant) if term.operator == "*" else (term, 1)
        if (part.operator, scale) in (("/", divisor), ("%", 1)) and part.children[1].constant == divisor:
            dividends[part.operator].append(part.children[0])
    return all(dividends.values()) and all(
        any(is_same(each, division.children[0]) for each in group) for group in dividends.values()
    )
