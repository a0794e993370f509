"""The one worklist for all that follow calls, names or macros as far as they lead."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def closure(
    start: Iterable[T],
    successors: Callable[[T], Iterable[T]],
    is_edge: Callable[[T, T], bool] = lambda source, successor: True,
) -> list[T]:
    """Breadth first. A costly test goes in `is_edge`, which is not asked about what is already found."""
    found = list(start)
    seen = set(found)
    for source in found:  # It grows.
        for successor in successors(source):
            if successor not in seen and is_edge(source, successor):
                seen.add(successor)
                found.append(successor)
    return found
