"""Every operation on ranges contains every result that values from those ranges give."""

import random
from itertools import product

import pytest

from clfixer.analysis.values import intervals
from clfixer.core.arithmetic import fold, wrap
from clfixer.frontend.tree import COMPARISONS

SMALL = [(low, high) for low in range(-5, 6) for high in range(low, 6)]
EDGES = [sign * (1 << bits) for sign in (1, -1) for bits in (0, 7, 8, 16, 31, 32, 63, 64)]


def large_range(chance):
    low = chance.choice(EDGES) + chance.randint(-3, 3)
    return low, low + chance.choice((0, 1, chance.randrange(300), chance.getrandbits(chance.randint(1, 65))))


def members(bounds, chance):
    """All of a short range. Of a long one the ends, the values around zero, and a few others."""
    low, high = bounds
    if high - low < 12:
        return range(low, high + 1)
    some = [low, low + 1, high - 1, high, -1, 0, 1, *(chance.randint(low, high) for _ in range(4))]
    return [each for each in some if low <= each <= high]


def cases(is_shift=False):
    """Pairs of ranges, each with pairs of their members: all small ones, and a sample of large ones."""
    chance = random.Random(1)
    pairs = [*product(SMALL, SMALL), *((large_range(chance), large_range(chance)) for _ in range(500))]
    for left, right in pairs:
        right = intervals.wrapped(right, (0, 63)) if is_shift else right
        yield left, right, list(product(members(left, chance), members(right, chance)))


@pytest.mark.parametrize("sign", intervals.OPERATIONS)
def test_an_operation_contains_every_result(sign):
    for left, right, values in cases(is_shift=sign in ("<<", ">>")):
        results = {fold(one, sign, other, 64) for one, other in values} - {None}
        bounds = intervals.OPERATIONS[sign](left, right)
        assert (bounds is None) == (not results)
        assert all(bounds[0] <= each <= bounds[1] for each in results), (left, right, bounds)
        if len(values) == 1 and results:
            assert bounds[0] == bounds[1]


@pytest.mark.parametrize("sign", sorted(COMPARISONS))
def test_a_comparison_keeps_every_value_that_satisfies_it(sign):
    for left, right, values in cases():
        kept = [one for one, other in values if fold(one, sign, other)]
        bounds = intervals.satisfying(left, sign, right)
        assert all(bounds and bounds[0] <= each <= bounds[1] for each in kept), (left, right, bounds)
        assert bounds is None or intervals.within(bounds, left)


@pytest.mark.parametrize(("bits", "signed"), list(product((2, 8, 32, 64), (False, True))))
def test_wrapping_contains_every_converted_value(bits, signed):
    chance = random.Random(bits)
    limits = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    for bounds in [*SMALL, *(large_range(chance) for _ in range(500))]:
        low, high = intervals.wrapped(bounds, limits)
        assert intervals.within((low, high), limits)
        assert all(low <= wrap(each, bits, signed) <= high for each in members(bounds, chance)), bounds
        assert high - low <= bounds[1] - bounds[0] or (low, high) == limits
