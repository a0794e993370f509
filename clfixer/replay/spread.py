"""How far each value of one buffer or image moves among the reference's own runs."""

import numpy as np

from clfixer.replay.comparison import Flags, Values

_ROOM = 4
"""A few runs show only a sample of what can vary. A device may differ this many times as much."""
_COARSE = 2.0**-8
"""A float that moves by less was only rounded otherwise, as when a sum is taken in another order."""


class Spread:
    def __init__(self, like: Values) -> None:
        self._furthest, self._next = np.zeros_like(like), np.zeros_like(like)
        self._by = np.zeros(like.shape, np.uint8)
        """The number of the sample that went furthest. 0 for a run that is none."""
        self._samples = 0

    @property
    def has_arbitrary_values(self) -> bool:
        return bool(np.isinf(self._furthest).any())

    def add(self, distances: Values, *, is_slight: bool, is_sample: bool) -> None:
        """A value may be anything if it moves far, and for another reason than rounding."""
        if not is_slight:
            rounding = np.where(np.isinf(self._furthest), 0, self._furthest)
            distances = np.where((distances > _COARSE) & _is_beyond(distances, rounding), np.inf, distances)
        self._samples += is_sample
        self._by[distances > self._furthest] = self._samples * is_sample
        self._next = np.maximum(self._next, np.minimum(self._furthest, distances))
        self._furthest = np.maximum(self._furthest, distances)

    def beyond(self, distances: Values) -> Flags:
        return _is_beyond(distances, self._furthest)

    def covers(self, distances: Values) -> bool:
        """Whether a device that is so far off is like one more run."""
        beyond = self.beyond(distances)
        # Where values move by chance, each sample moves some that no other does, and so may the device.
        alone = _is_beyond(self._furthest, self._next) & (self._by > 0)
        # How far the restless values go says nothing about those that hold still.
        still = beyond & (self._furthest == 0)
        return self._are_alike(distances[beyond], alone) and self._are_alike(
            distances[still], alone & (self._next == 0)
        )

    def _are_alike(self, distances: Values, among: Flags) -> bool:
        """Whether they are about as many and as far as one sample's moves `among` those values."""
        most = np.bincount(self._by[among]).max(initial=0)
        furthest = self._furthest[among].max(initial=0)
        return bool(distances.size <= _ROOM * most and distances.max(initial=0) / _ROOM <= furthest)


def _is_beyond(distances: Values, reach: Values) -> Flags:
    return distances / _ROOM > reach
