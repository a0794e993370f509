"""Evaluates terms for every work-item of a group, to see which work-items touch which elements."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress, product
from typing import NamedTuple

from clfixer.analysis.concurrency.terms import OPERATIONS, Guard, Term


class Footprint(NamedTuple):
    """Of one access: the work-items that make it, and the address of each."""

    items: list[int]
    addresses: list[int]
    distinct: set[int]

    def touches(self) -> Iterable[tuple[int, int]]:
        return zip(self.addresses, self.items, strict=True)


@cache
def _ids(size: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [each[::-1] for each in product(*map(range, reversed(size)))]


class Group:
    """The first work-group of a launch."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self.size = size
        self.ids = _ids(size)
        self.values = cache(self._values)
        self.footprint = cache(self._footprint)
        self._passing = cache(self._items_passing)

    def _values(self, term: Term) -> list[int]:
        """One for each work-item, or a single one if the term does not vary. The term must be known."""
        if term.operator == "id":
            return [each[term.value] for each in self.ids]
        if not term.operands:
            return [self.size[term.value] if term.operator == "size" else term.value]
        items = range(len(self.ids) if term.varies else 1)
        return list(map(OPERATIONS[term.operator], *(self._of(items, each) for each in term.operands)))

    def _footprint(self, address: Term, guard: Guard) -> Footprint:
        items = self._passing(guard)
        addresses = self._of(items, address) if items else []
        return Footprint(items, addresses, set(addresses))

    def _of(self, items: Sequence[int], term: Term) -> list[int]:
        values = self.values(term)
        if not term.varies:
            return values * len(items)
        return values if len(items) == len(values) else list(map(values.__getitem__, items))

    def _items_passing(self, guard: Guard) -> list[int]:
        """A test that cannot be worked out counts as passed."""
        items = list(range(len(self.ids)))
        for test in sorted(guard.tests - guard.unknown_tests, key=lambda test: test.varies):
            if items and (test.varies or not self.values(test)[0]):
                items = list(compress(items, self._of(items, test)))
        return items
