"""Orders a control-flow graph so that every edge goes forward, or back within a loop that holds both ends."""

from collections.abc import Callable, Iterator, Mapping
from graphlib import TopologicalSorter
from heapq import heappop, heappush

Graph = Mapping[int, set[int]]
"""The successors of each basic block. Blocks are numbered in the order of the text, and 0 is the entry."""
Order = list["int | Order"]
"""Blocks, and loops as inner lists."""


def ordered(graph: Graph, is_convergent: Callable[[int], bool]) -> Order:
    """As near to the order of the text as can be. Blocks that the entry does not reach are left out."""
    live = {block: graph[block] for block in _postorder(graph, 0, set())}
    predecessors = _reversed(live)

    def opened(loop: set[int], edges: Graph) -> Graph:
        """The loop without the edges that start its next iteration."""
        entries = [block for block in sorted(loop) if predecessors[block] - loop]
        latches = [block for block in loop if entries[0] in edges[block]]
        is_plain = len(entries) == len(latches) == 1
        if not is_plain and (convergent := [*filter(is_convergent, loop)]):
            # Work-items may go round by different ways. If a barrier ends the iteration, they meet there.
            return {block: set() if block == max(convergent) else edges[block] & loop for block in loop}
        return {block: edges[block] & loop - {entries[0]} for block in loop}

    def order(edges: Graph) -> Order:
        return [
            order(opened(each, edges)) if edges[min(each)] & each else min(each)
            for each in _components(edges)
        ]

    return order(live)


def blocks_in(order: Order) -> list[int]:
    return [block for each in order for block in ([each] if isinstance(each, int) else blocks_in(each))]


def _components(graph: Graph) -> Iterator[set[int]]:
    """The strongly connected ones, by Kosaraju's algorithm, in topological order."""
    seen, backward = set[int](), _reversed(graph)
    finished = [block for start in graph for block in _postorder(graph, start, seen)]
    seen.clear()
    found = {min(each): each for start in finished[::-1] if (each := set(_postorder(backward, start, seen)))}
    first = {block: leader for leader, each in found.items() for block in each}
    earlier = {
        leader: {first[other] for block in each for other in backward[block]} - {leader}
        for leader, each in found.items()
    }
    sorter, ready = TopologicalSorter(earlier), list[int]()
    sorter.prepare()
    while sorter.is_active():
        for leader in sorter.get_ready():
            heappush(ready, leader)
        yield found[ready[0]]
        sorter.done(heappop(ready))


def _postorder(graph: Graph, start: int, seen: set[int]) -> Iterator[int]:
    path = [] if start in seen else [(start, iter(graph[start]))]
    seen.add(start)
    while path:
        block = next((each for each in path[-1][1] if each not in seen), None)
        if block is None:
            yield path.pop()[0]
        else:
            seen.add(block)
            path.append((block, iter(graph[block])))


def _reversed(graph: Graph) -> Graph:
    predecessors = {block: set[int]() for block in graph}
    for block, successors in graph.items():
        for successor in successors:
            predecessors[successor].add(block)
    return predecessors
