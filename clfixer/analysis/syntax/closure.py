"""The one worklist for all that follow calls, names or macros as far as they lead."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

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


class Reachable(Generic[T]):
    """For a graph whose leaves are names, those that a node leads to. Each node is only visited once."""

    def __init__(self, successors: Callable[[T], Iterable[T | bytes]]) -> None:
        self._successors = successors
        self._names: dict[T, frozenset[bytes]] = {}

    def names_from(self, start: list[T]) -> frozenset[bytes]:
        names = self._names
        predecessors: dict[T, list[T]] = defaultdict(list)

        def visit(node: T) -> list[T]:
            successors = set(self._successors(node))
            names[node] = frozenset(each for each in successors if isinstance(each, bytes))
            nodes = [each for each in successors if not isinstance(each, bytes)]
            for each in nodes:
                predecessors[each].append(node)
            return [each for each in nodes if each not in names]

        closure({each for each in start if each not in names}, visit)
        pending = [each for each in predecessors if names[each]]
        for node in pending:  # It grows.
            for each in predecessors[node]:
                if not names[node] <= names[each]:
                    names[each] |= names[node]
                    pending.append(each)
        return frozenset[bytes]().union(*(names[each] for each in start))
