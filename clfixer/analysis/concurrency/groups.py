"""Evaluates terms for every work-item of a group, to see which work-items touch which elements."""

from collections.abc import Iterable
from functools import cache
from itertools import compress, product, repeat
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
        self._values: dict[Term, list[int]] = {}
        self._passing: dict[Guard, list[int]] = {}
        self._footprints: dict[tuple[Term, Guard], Footprint] = {}

    def values(self, term: Term) -> list[int]:
        """One for each work-item, or a single one if the term does not vary. The term must be known."""
        values = self._values.get(term)
        if values is None:
            values = self._values[term] = self._compute(term)
        return values

    def footprint(self, address: Term, guard: Guard) -> Footprint:
        """A test that cannot be worked out counts as passed."""
        found = self._footprints.get((address, guard))
        if found is None:
            items = self._items_passing(guard)
            addresses = self._of(items, address) if items else []
            found = self._footprints[address, guard] = Footprint(items, addresses, set(addresses))
        return found

    def _of(self, items: list[int], term: Term) -> list[int]:
        values = self.values(term)
        if not term.varies:
            return values * len(items)
        return values if len(items) == len(values) else list(map(values.__getitem__, items))

    def _items_passing(self, guard: Guard) -> list[int]:
        items = self._passing.get(guard)
        if items is None:
            tests = guard.tests - guard.unknown_tests
            is_reached = all(self.values(test)[0] for test in tests if not test.varies)
            items = list(range(len(self.ids))) if is_reached else []
            for test in tests:
                if items and test.varies:
                    items = list(compress(items, self._of(items, test)))
            self._passing[guard] = items
        return items

    def _compute(self, term: Term) -> list[int]:
        if term.operator == "id":
            return [each[term.value] for each in self.ids]
        if not term.operands:
            return [self.size[term.value] if term.operator == "size" else term.value]
        count = len(self.ids) if term.varies else 1
        operands = [
            self.values(each) if each.varies else repeat(self.values(each)[0], count)
            for each in term.operands
        ]
        if term.operator == "?":
            return [one if test else other for test, one, other in zip(*operands, strict=True)]
        return list(map(OPERATIONS[term.operator], *operands))
