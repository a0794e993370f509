"""Which divisions LLVM's correlated value propagation will do in fewer bits."""

from typing import NamedTuple

from clfixer.analysis.clspv.optimiser import form_of
from clfixer.analysis.clspv.out_parameters import optimiser_ranges
from clfixer.analysis.clspv.repeats import group_repeats
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.values import intervals
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import COMPARISONS, Kind, Node
from clfixer.frontend.unit import Unit

_NEAREST_TERMS = 16
_DIVISIONS = frozenset({"/", "%", "/=", "%="})
# Generators write `/1` and `%1` by the hundred.
_DIVISION_SIGN = Prefilter.pattern(rb"[/%](?! ?1[ \t]*[-+*/%),;\]])", loosely=rb"[/%]")


class Narrowing(NamedTuple):
    division: Node
    bits: int
    is_certain: bool
    dividend: Range
    divisor: Range
    repeats: tuple[int, ...] = ()
    """How many bytes further on the same text stands again, with the same fate."""


def narrowed_divisions(unit: Unit, widths: set[int]) -> list[Narrowing]:
    """The divisions and remainders that end up in one of the given widths."""
    sites: dict[Node, list[Node]] = {}
    repeats: dict[Node, tuple[int, ...]] = {}
    for function in unit.analysis(live_functions):
        file, start, end = function.span
        groups = group_repeats(unit, function, _DIVISION_SIGN.offsets(file.code, start, end))
        found = unit.search(_DIVISION_SIGN, function, only=list(groups))
        sites[function] = [node for node in found if _may_be_narrowed(node)]
        for node in sites[function] if any(groups.values()) else ():
            sign = node.children[1].start - 1
            if groups.get(sign):
                repeats[node] = tuple(later - sign for later in groups[sign])
    verdicts = _verdicts(unit, sites, widths)
    # Dead code and folding depend on where a division stands, so one that escapes thus speaks for no other.
    if any(node not in verdicts for node in repeats):
        repeats = {}
        sites = {each: list(filter(_may_be_narrowed, unit.search(_DIVISION_SIGN, each))) for each in sites}
        verdicts = _verdicts(unit, sites, widths)
    return [each._replace(repeats=repeats.get(node, ())) for node, each in verdicts.items() if each]


def _verdicts(unit: Unit, sites: dict[Node, list[Node]], widths: set[int]) -> dict[Node, Narrowing | None]:
    """For each division that is reached, unless what uses it folds a narrowing away."""
    verdicts: dict[Node, Narrowing | None] = {}
    for division, observations in (optimiser_ranges(unit, sites) if any(sites.values()) else {}).items():
        found = []
        for _, operands in observations:
            bits = _narrowed_width(division, *operands) if operands else None
            if bits in widths and bits:
                is_certain = not any(form_of(operand).is_doubtful for operand in operands)
                found.append(Narrowing(division, bits, is_certain, operands[0], operands[1]))
        worst = max(found, key=lambda each: (each.is_certain, -each.bits), default=None)
        if not worst or not _is_folded_away(unit, worst):
            verdicts[division] = worst
    return verdicts


def _may_be_narrowed(node: Node) -> bool:
    """Leaves out constants, and unsigned ones by a power of two, which become shifts and masks."""
    if node.operator not in _DIVISIONS:
        return False
    divisor = node.children[1]
    if divisor.type.integer_bits < 32:
        return False
    constant = divisor.constant
    return constant is None or (node.constant is None and (divisor.type.signed or constant.bit_count() != 1))


def _narrowed_width(division: Node, dividend: Range, divisor: Range) -> int | None:
    form, constant = form_of(dividend), divisor.constant
    if all(side.constant is not None or form_of(side).is_unrolled for side in (dividend, divisor)):
        return None
    is_quotient = division.operator.startswith("/")
    left, right = dividend.bounds, divisor.bounds
    if constant is not None:
        if abs(constant) <= 1 or _cancels(form.factor, form.offset, constant, is_quotient, left[0] >= 0):
            return None
        if is_quotient and intervals.divide(left[0], constant) == intervals.divide(left[1], constant):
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
    """Whether all that uses the result can do without it."""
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
    dividend = division.children[0].span.code
    scales = {}
    pending = [total]
    for _ in range(4 * _NEAREST_TERMS):
        if not pending:
            break
        term = pending.pop().bare
        if term.operator == "+":
            pending += term.children
            continue
        part, scale = (
            (term.children[0].bare, term.children[1].constant) if term.operator == "*" else (term, 1)
        )
        if part.operator in ("/", "%") and part.children[0].span.code == dividend:
            scales[part.operator, part.children[1].constant] = scale
    return scales.get(("/", divisor)) == divisor and scales.get(("%", divisor)) == 1
