"""What explains a difference, on numbers alone."""

import numpy as np
import pytest

from clfixer.replay.arrays import launch_of
from clfixer.replay.cross_check import Observation
from clfixer.replay.spread import Spread


@pytest.mark.parametrize(
    ("samples", "device", "is_covered"),
    [
        ([[1, 0, 0], [2, 0, 0]], [8, 0, 0], True),
        ([[1, 0, 0], [2, 0, 0]], [9, 0, 0], False),
        ([[1, 0, 0], [2, 0, 0]], [0, 0, 1], False),
        ([[1, 0, 0], [0, 1, 0]], [0, 0, 1], True),
        ([[1, 0, 0], [0, 1, 0]], [0, 0, 5], False),
        ([[1, 0, 0], [50, 0, 0]], [0, 0, 1], False),
    ],
)
def test_rounding_explains_only_moves_like_its_own(samples, device, is_covered):
    spread = Spread(np.float32(device))
    for sample in samples:
        spread.add(np.float32(sample), is_slight=True, is_sample=True)
    assert spread.covers(np.float32(device)) == is_covered


@pytest.mark.parametrize(("differing", "excused"), [({1}, set()), ({0, 1}, {0, 1})])
def test_a_table_that_threads_share_excuses_nothing_unless_it_changed(differing, excused):
    launch = launch_of("k", [np.int32([5]), np.int32([0])], 1)
    seen = Observation(None, (), launch, (), frozenset({0}), has_other_queues=False)
    assert set(seen.interference(launch.memories, differing)) == excused
