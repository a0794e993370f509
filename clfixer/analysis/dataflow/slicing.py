"""Finds the part of a function that some values depend on, so that data flow can leave the rest unbuilt."""

from collections.abc import Callable, Iterable, Set
from itertools import pairwise, takewhile

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.places import access, is_private
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Unit, ancestors_of

_JUMP_WORDS = Prefilter.word("return", "break", "continue", "goto", "case", "default")
_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO, Kind.CASE, Kind.DEFAULT})
_CHOICES = frozenset({Kind.IF, Kind.SWITCH, Kind.CONDITIONAL})
_HOLDERS = {
    Kind.BREAK: LOOPS | {Kind.SWITCH},
    Kind.CONTINUE: LOOPS,
    Kind.CASE: {Kind.SWITCH},
    Kind.DEFAULT: {Kind.SWITCH},
}


class Slice:
    def __init__(
        self, unit: Unit, function: Node, inputs: Callable[[Node], Iterable[Node]], tail: Set[Node]
    ) -> None:
        """`inputs` gives the children that a node's value depends on. Statements in `tail` are left out."""
        self._unit = unit
        self._function = function
        self._inputs = inputs
        self.relevant: set[Node] = {function}
        """The nodes that matter, and their ancestors."""
        self.writes: dict[Node, list[Node]] = {}
        """For each variable that is followed, all that assigns to it after its declaration."""
        self.writes_in: dict[Node, dict[Node, list[Node]]] = {}
        """For each loop, the writes inside it, by variable."""
        self.escaped: set[Node] = set()
        """The variables whose address is taken."""
        self.writing: set[Node] = set()
        """The writes and their ancestors."""
        self.returns: list[Node] = []
        self.is_structured = True
        """False where control can jump into the middle of a statement."""
        self._followed: set[Node] = set()
        self._needed: set[Node] = set()
        self._pending: list[Node] = []
        self._jumps: dict[Node | None, list[Node]] = {}
        """By the loop or switch that they belong to. They matter only if that statement does."""
        for node in jumps(unit, function):
            self._jumps.setdefault(holder_of(node), []).append(node)
            self.returns += [node] * (node.kind == Kind.RETURN)
            self.is_structured &= node.kind != Kind.GOTO and not _is_nested_case(node)
        self._tail = tail if self.is_structured else set()
        for jump in self._jumps.get(None, ()):
            if not self._is_in_tail(jump):
                self.mark(jump)

    def mark(self, node: Node) -> None:
        """Add the node to the slice, with the conditions and jumps that decide whether it runs."""
        step: Node | None = node
        while step is not None and step not in self.relevant:
            self.relevant.add(step)
            kind = step.kind
            if kind in LOOPS:
                self.is_structured &= step.loop is not None
                self._pending += [step.loop.condition] if step.loop and step.loop.condition else []
            elif kind in _CHOICES or step.operator in ("&&", "||"):
                self._pending.append(step.children[0])
            if step in self._jumps:
                for jump in self._jumps[step]:
                    self.mark(jump)
            step = step.parent

    def need(self, expressions: Iterable[Node]) -> None:
        """Follow the variables that the expressions' values depend on."""
        pending = self._pending
        pending.extend(expressions)
        while pending:
            node = pending.pop()
            if node in self._needed:
                continue
            self._needed.add(node)
            if node.kind != Kind.NAME:
                pending.extend(self._inputs(node))
            elif node.declaration:
                self.follow(node.declaration)

    def is_needed(self, expression: Node) -> bool:
        return expression in self._needed

    def follow(self, variable: Node) -> None:
        """Add a private variable's writes. What those depend on is added by the next `need`."""
        if variable in self._followed:
            return
        self._followed.add(variable)
        if variable.owner is not self._function or not is_private(variable):
            return
        self.writes[variable] = []
        changes = changing_uses(self._unit, variable)
        if variable.kind == Kind.VARIABLE:
            self.mark(variable)
            self._pending += [variable.initializer] if variable.initializer else []
        for name in changes:
            if not self._is_in_tail(name):
                self._note(variable, name)

    def _is_in_tail(self, node: Node) -> bool:
        return bool(self._tail) and not self._tail.isdisjoint((node, *node.ancestors()))

    def _note(self, variable: Node, name: Node) -> None:
        how, node = access(name)
        if how == "escape":
            self.escaped.add(variable)
            self.mark(node)
        else:
            self.writes[variable].append(node)
            self.writing.add(node)
            for up in node.ancestors():
                self.writing.add(up)
                if up.kind in LOOPS:
                    self.writes_in.setdefault(up, {}).setdefault(variable, []).append(node)
            self.mark(node)
            self._pending += node.children[1:]


def statements_after(function: Node, nodes: list[Node]) -> set[Node]:
    """The function's outermost statements that come after all the nodes."""
    around = ancestors_of(nodes).union(nodes)
    statements = function.body.children if function.body and function.body not in nodes else []
    return set(takewhile(lambda statement: statement not in around, reversed(statements)))


def jumps(unit: Unit, function: Node) -> list[Node]:
    """Its `return`, `break`, `continue` and `goto` statements, and the labels of its switches."""
    return [node for node in unit.search(_JUMP_WORDS, function) if node.kind in _JUMPS]


def holder_of(jump: Node) -> Node | None:
    """The loop or switch whose body holds a `break`, `continue` or label. Its head does not count."""
    kinds = _HOLDERS.get(jump.kind)
    if kinds:
        for part, up in pairwise((jump, *jump.ancestors())):
            if up.kind in kinds and part is up.children[0 if up.kind == Kind.DO else -1]:
                return up
    return None


def _is_nested_case(node: Node) -> bool:
    if node.kind not in (Kind.CASE, Kind.DEFAULT):
        return False
    holder = next(up for up in node.ancestors() if up.kind not in (Kind.CASE, Kind.DEFAULT))
    return not (holder.kind == Kind.BLOCK and holder.parent and holder.parent.kind == Kind.SWITCH)
