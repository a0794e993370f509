"""A sample of what `benchmarks/unsafe_fixes.py` runs at length."""

from collections import Counter

import pytest
from unsafe_fixes import DIFFERS, SAME, barriers, variables, wavefronts


@pytest.mark.parametrize(("generator", "count"), [(barriers, 30), (variables, 40), (wavefronts, 40)])
def test_unsafe_fixes_hold_under_their_assumptions(generator, count):
    outcomes = generator.outcomes(range(count))
    assert [seed for seed, word in outcomes.items() if word == DIFFERS] == []
    assert Counter(outcomes.values())[SAME] > count / 3
