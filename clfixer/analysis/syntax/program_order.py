"""Orders nodes as in the expanded program, which offsets cannot do: all nodes of a macro's use share one."""

from collections.abc import Iterator

from clfixer.frontend import LOOPS, Kind, Node, Unit

_CASES = (Kind.CASE, Kind.DEFAULT)


class ProgramOrder(dict[Node, tuple[int, ...]]):
    """A sort key for the nodes of one function: a node's path from the root. Get it with `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        unit.scratch.append(self)

    def __missing__(self, node: Node) -> tuple[int, ...]:
        if node.parent is None:
            return ()
        above = self[node.parent]
        self.update((child, (*above, index)) for index, child in enumerate(node.parent.children))
        return self.get(node, above)

    def precedes(self, one: Node, other: Node) -> bool:
        """Whether `one` ends before `other` starts."""
        path = self[one]
        return path < self[other][: len(path)]

    def reaching(self, writes: list[Node], use: Node) -> tuple[list[Node], Node | None]:
        """The writes whose value a use may see, and the last assignment that every way to the use passes."""
        around = list(use.ancestors())
        earlier = [each for each in writes if self.precedes(each, use)]
        blocks = {node for node in around if node.kind == Kind.BLOCK}
        assignments = (each for each in earlier if each.operator == "=" and each.user in blocks)
        certain = (each for each in assignments if not self._is_jumped_over(each, use))
        last = max(certain, key=self.__getitem__, default=None)
        inside = around[: around.index(last.user)] if last and last.user else around
        loops = {node for node in inside if node.kind in LOOPS}
        return [
            each
            for each in writes
            if (each in earlier and (not last or self[each] >= self[last]))
            or not loops.isdisjoint(each.ancestors())
        ], last

    def _is_jumped_over(self, statement: Node, use: Node) -> bool:
        """Whether a `switch` can enter between the two."""
        block = statement.user
        others = block.children if block and block.parent and block.parent.kind == Kind.SWITCH else []
        return any(each.kind in _CASES and self[statement] < self[each] <= self[use] for each in others)


def statements_in(body: Node) -> Iterator[Node]:
    """The statements of a loop's body or a branch's arm, without extra braces, brackets and semicolons."""
    if body.kind == Kind.BLOCK:
        for statement in body.children:
            yield from statements_in(statement)
    elif body.kind != Kind.EMPTY:
        yield body.bare
