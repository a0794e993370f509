"""Searches a trace for two work-items that touch one element with no barrier for that memory between."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from math import prod
from typing import NamedTuple

from clfixer.analysis.concurrency.events import STRENGTH, Access, Barrier, Event
from clfixer.analysis.concurrency.groups import Group
from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.concurrency.shared_accesses import space_reached
from clfixer.analysis.concurrency.terms import Guard, Term
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.core.lazy import LazyTable
from clfixer.frontend import Kind, Node, TypeKind
from clfixer.frontend.builtins import work_items

# An access is compared with this many earlier ones, which keeps the search linear.
_MOST_PARTNERS = 63
_MOST_EVENTS_BETWEEN = 256
# The group sizes to try, largest first, by the number of dimensions whose extent is not known.
_SIZES: dict[int, list[tuple[int, ...]]] = {
    0: [()],
    1: [(256,), (128,), (64,), (32,), (16,), (8,), (4,), (2,)],
    2: [(16, 16), (8, 8), (4, 4), (2, 2), (64, 1), (16, 1)],
    3: [(4, 4, 4), (2, 2, 2), (8, 8, 1), (64, 1, 1)],
}
# With no array's size to go by, `memory[id + 64]` may well be a second block, and not a neighbour's.
_LARGEST_UNCHECKED_GROUP = 64
_LARGEST_GROUP = 1024

Witness = tuple[tuple[int, ...], tuple[int, ...]]
"""The local ids of the writer and of the reader, in the dimensions in which the group extends."""


class Race(NamedTuple):
    earlier: Access
    later: Access
    space: str
    barrier: Node | None
    """The first barrier between them, if any. Its flags leave out the address space."""
    witness: Witness | None
    """None if the addresses are not known."""


class RaceSearch:
    def __init__(self, events: list[Event], launch: Launch) -> None:
        self._events = events
        self._launch = launch
        self._groups = LazyTable(Group)
        self._group = cache(self._choose_group)
        self._find_witness = cache(_find_witness)

    def races(self) -> Iterator[Race]:
        reported = set()
        for space, fence in work_items.FENCES.items():
            for earlier, later, barrier in self._pairs(space, fence.bit):
                if (later.path[-1], barrier) in reported:
                    continue
                are_known = earlier.address.is_known and later.address.is_known
                witness = self._witness(earlier, later) if are_known else None
                # Without addresses, a barrier or an atomic must show that the data is meant for others.
                if witness if are_known else space == "local" and (barrier or _is_histogram(earlier, later)):
                    reported.add((later.path[-1], barrier))
                    yield Race(earlier, later, space, barrier, witness)
        self._release()

    def possible(self) -> Iterator[tuple[Access, Access]]:
        """All the pairs in local memory that may race, with those that are too uncertain to report."""
        self._group = cache(partial(self._choose_group, may_refill=True))
        for position, later in enumerate(self._events):
            base = later.address.base if isinstance(later, Access) else None
            if isinstance(later, Barrier) or not base or space_reached(base.type) != "local":
                continue
            # A barrier under tests of arguments is sure to lie between only if the accesses pass those too.
            barriers: list[set[Term]] = []
            for earlier in reversed(self._events[max(position - _MOST_EVENTS_BETWEEN, 0) : position]):
                if isinstance(earlier, Access):
                    tests = earlier.guard.tests | later.guard.tests
                    is_open = earlier.address.base is base and not any(each <= tests for each in barriers)
                    if is_open and not _exclude(tests) and self._may_meet(earlier, later):
                        yield earlier, later
                elif earlier.call:
                    guard = earlier.guard
                    doubtful = guard.tests if self._is_skipped(earlier, base) else guard.unknown_tests
                    barriers.append({test for test in doubtful if not test.varies})
                    if barriers[-1] <= later.guard.tests:
                        break
        self._release()

    def _release(self) -> None:
        """The caches lead back to their owners, and would leave the whole trace to the cycle collector."""
        for owner in (*self._groups.values(), self):
            vars(owner).clear()

    def _may_meet(self, earlier: Access, later: Access) -> bool:
        differ = STRENGTH[earlier.how] != STRENGTH[later.how]
        is_same_trip = (earlier.path[:-1], earlier.trips) == (later.path[:-1], later.trips)
        if is_same_trip and later.path[-1] in (earlier.path[-1], *earlier.path[-1].ancestors()):
            return False  # A store and its own operands, which no barrier can part.
        if earlier.address.is_known and later.address.is_known:
            return (differ or later.how in ("write", "update")) and bool(self._witness(earlier, later))
        # Within one branch, addresses that are both unknown are most often the work-item's own.
        is_one_step = is_same_trip and earlier.guard is later.guard and bool(later.guard.tests)
        return differ and (earlier.address.is_known or later.address.is_known or not is_one_step)

    def _pairs(self, space: str, bit: int) -> Iterator[tuple[Access, Access, Node | None]]:
        """Accesses to one variable that race if they touch the same element, nearest first."""
        # For each variable, the stores and the loads, with the first barrier that each has passed.
        pending: dict[Node, tuple[dict[Access, Node | None], ...]] = defaultdict(lambda: ({}, {}))
        for event in self._events:
            if isinstance(event, Barrier):
                for variable, (stores, loads) in pending.items():
                    if (stores or loads) and not self._is_skipped(event, variable):
                        # Whatever its flags, a barrier keeps later stores behind loads that have finished.
                        loads.clear()
                        if event.fences & bit:
                            stores.clear()
                        else:
                            stores.update({each: event.call for each, passed in stores.items() if not passed})
            elif (base := event.address.base) and space_reached(base.type) == space:
                stores, loads = pending[base]
                is_read = event.how == "read"
                for side in (stores,) if is_read else (stores, loads):
                    for earlier, barrier in islice(reversed(side.items()), _MOST_PARTNERS):
                        if (barrier or space == "local") and _may_conflict(earlier, event, barrier):
                            yield earlier, event, barrier
                (loads if is_read else stores)[event] = None

    def _is_skipped(self, barrier: Barrier, base: Node | None) -> bool:
        """Whether the barrier is under a test of the group's size that fails for the size being tried."""
        tests = [test for test in barrier.guard.tests if test.is_known and not test.varies]
        group = self._group(base) if tests else None
        return group is not None and not all(group.values(test)[0] for test in tests)

    def _witness(self, earlier: Access, later: Access) -> Witness | None:
        group = self._group(later.address.base)
        write, read = (earlier, later) if STRENGTH[earlier.how] > STRENGTH[later.how] else (later, earlier)
        places = (write.address, write.guard), (read.address, read.guard)
        return self._find_witness(group, *places, write.how == "atomic") if group else None

    def _choose_group(self, base: Node | None, may_refill: bool = False) -> Group | None:
        """The required group, or else the largest that the kernel's use of the variable fits."""
        required, is_required = self._launch.size, self._launch.is_required
        largest = _LARGEST_GROUP if is_required or _capacity(base) else _LARGEST_UNCHECKED_GROUP
        for extents in _SIZES[required.count(0)]:
            free = iter(extents)
            size = tuple(extent or next(free) for extent in required)
            if prod(size) <= largest and (is_required or self._fits(self._groups[size], base, may_refill)):
                return self._groups[size]
        return self._groups[size] if may_refill and prod(size) <= largest else None

    def _fits(self, group: Group, base: Node | None, may_refill: bool) -> bool:
        """Whether no access runs past the array's end, and no two work-items fill the same element."""
        capacity = _capacity(base)
        filled: dict[int, int] = {}
        for event in self._events:
            if isinstance(event, Barrier):
                filled = {}
            elif event.address.base is base and event.address.is_known and event.address.varies:
                is_filling = event.how == "write" and not event.guard.unknown_tests
                is_bounded = capacity and not event.address.depends_on_host
                if not is_filling and not is_bounded:
                    continue
                items, addresses, distinct = group.footprint(event.address, event.guard)
                may_overrun = is_bounded and max(distinct, default=0) >= capacity
                if may_overrun and any(capacity <= address < 1 << 31 for address in distinct):
                    return False
                is_refill = may_refill and distinct <= filled.keys()
                if is_filling and not is_refill and list(map(filled.setdefault, addresses, items)) != items:
                    return False
        return True


def _find_witness(
    group: Group, write: tuple[Term, Guard], read: tuple[Term, Guard], is_atomic: bool
) -> Witness | None:
    writers, readers = group.footprint(*write), group.footprint(*read)
    if writers.distinct.isdisjoint(readers.distinct):
        return None
    # A work-item that stored the element itself does not depend on the stores of others.
    alone = set(readers.touches()).difference(() if is_atomic else writers.touches())
    for element, reader in sorted(each for each in alone if each[0] in writers.distinct):
        if others := [item for address, item in writers.touches() if address == element and item != reader]:
            dimensions = 1 + max(each for each in range(3) if not each or group.size[each] > 1)
            return group.ids[min(others)][:dimensions], group.ids[reader][:dimensions]
    return None


def _exclude(tests: frozenset[Term]) -> bool:
    """Whether one is the negation of another, and holds for the whole group or for none of it."""
    negations = (each for each in tests if each.operator == "==" and each.operands[1].constant == 0)
    return any(not each.varies and each.operands[0] in tests for each in negations)


def _capacity(variable: Node | None) -> int:
    """In bytes; 0 if it is not known."""
    return max(variable.type.size, 0) if variable and variable.kind == Kind.VARIABLE else 0


def _is_histogram(one: Access, other: Access) -> bool:
    """Whether an atomic updates a bin that data picks, and each work-item clears or reads some bins."""
    atomic, plain = (one, other) if one.how == "atomic" else (other, one)
    base = atomic.address.base
    is_table = base is not None and is_pointer(base.type) and base.type.element.kind == TypeKind.INTEGER
    return is_table and atomic.how == "atomic" and plain.address.is_known and bool(plain.address.varies)


def _may_conflict(one: Access, other: Access, barrier: Node | None) -> bool:
    difference = STRENGTH[one.how] - STRENGTH[other.how]
    # Two stores are reported only if a barrier between them shows that their order matters.
    are_known = one.address.is_known and other.address.is_known
    if not difference and not (barrier and are_known and one.how != "atomic"):
        return False
    write, read = (one, other) if difference > 0 else (other, one)
    is_own = are_known and write.address is read.address and write.guard.tests <= read.guard.tests
    if is_own and write.how != "atomic":
        return False
    first, second = one.guard.unknown_tests, other.guard.unknown_tests
    # A test of the loaded value may be what keeps a work-item from storing where others load.
    if one.how == "read" and any(test.varies and not test.depends_on_host for test in second - first):
        return False
    # Unknown tests may exclude each other, unless one access has all those of the other.
    return bool(barrier) or first <= second or second <= first
