"""The one worklist for all that follow calls, names or macros as far as they lead."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(start: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The start and all that it leads to, breadth first."""
    found = list(start)
    seen = set(found)
    for source in found:  # It grows.
        for successor in successors(source):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
