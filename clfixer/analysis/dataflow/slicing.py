"""The part of a function that some values depend on, so that data flow can leave the rest unbuilt."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import pairwise

from clfixer.analysis.syntax.places import access, is_private
from clfixer.core.lazy import LazyTable
from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import LOOPS, Kind, Node, ancestors_of
from clfixer.frontend.unit import Unit

_JUMP_WORDS = Prefilter.word("return", "break", "continue", "goto", "case", "default")
_SELECTIONS = Prefilter.word("_Generic", "__builtin_choose_expr")
_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO, Kind.CASE, Kind.DEFAULT})
_NAMING = frozenset({Kind.NAME, Kind.VARIABLE})
_CHOICES = frozenset({Kind.IF, Kind.SWITCH, Kind.CONDITIONAL})
_HOLDERS = {
    Kind.BREAK: LOOPS | {Kind.SWITCH},
    Kind.CONTINUE: LOOPS,
    Kind.CASE: {Kind.SWITCH},
    Kind.DEFAULT: {Kind.SWITCH},
}
# A word next to the name may be a type, which makes this a declaration, or a macro, which may be anything.
_CHANGING_AFTER = re.compile(rb"[\s)\\]*(?:=(?!=)|(?:[-+*/%&|^]|<<|>>)=|\+\+|--|[.\[\w$#]|\Z)")
_CHANGING_BEFORE = (b"&", b"++", b"--", b'"')


@lru_cache(maxsize=1024)
def may_change(name: str) -> Prefilter:
    """Mentions of a variable that may set it, take its address, or declare it with a value."""
    word = name.encode()

    def offsets(code: bytes, start: int, end: int) -> list[int]:
        return [
            at
            for at in lexer.mentions(code, word, start, end)
            if _CHANGING_AFTER.match(code, at + len(word)) or _is_taken_over(code, at)
        ]

    return Prefilter(offsets, {word})


def _changes(unit: Unit, name: str) -> Prefilter:
    return Prefilter.word(name) if unit.analysis(_has_hidden_writes) else may_change(name)


def _has_hidden_writes(unit: Unit) -> bool:
    """Whether a variable may be set where the text beside its name shows nothing of that."""
    return unit.has_references or unit.may_contain(_SELECTIONS)


def changing_uses(unit: Unit, variable: Node) -> Iterator[Node]:
    """All uses that may set the variable or take its address, and some others."""
    return unit.uses(variable, _changes(unit, variable.name))


def _is_taken_over(code: bytes, at: int) -> bool:
    before = at
    while before and code[before - 1] in b" \t\r\n\f\v\\(":
        before -= 1
    is_after_word = code[before - 1] in lexer.WORD_BYTES and b"(" not in code[before:at]
    return is_after_word or code.endswith(_CHANGING_BEFORE, 0, before)


class Slice:
    def __init__(
        self, unit: Unit, function: Node, inputs: Callable[[Node], Iterable[Node]], end: int | None
    ) -> None:
        """`inputs` gives the children that a node's value depends on. Text from `end` is left out."""
        self._function = function
        self._inputs = inputs
        self.relevant: set[Node] = {function}
        """The nodes that matter, and their ancestors."""
        self.writes: dict[Node, list[Node]] = {}
        """For each variable that is followed, all that assigns to it after its declaration."""
        self.writes_in: dict[Node, dict[Node, list[Node]]] = {}
        """The same for each loop."""
        self.escaped: set[Node] = set()
        self.writing: set[Node] = set()
        """The writes and their ancestors."""
        self.returns: list[Node] = []
        self.is_structured = True
        """False where control can jump into the middle of a statement."""
        self._followed: set[Node] = set()
        self._needed: set[Node] = set()
        self._pending: list[Node] = []
        self._jumps: dict[Node | None, list[Node]] = {}
        """By the loop or switch that they stay in: they matter only if that does."""
        for node in jumps(unit, function):
            self._jumps.setdefault(holder_of(node), []).append(node)
            self.returns += [node] * (node.kind == Kind.RETURN)
            self.is_structured &= node.kind != Kind.GOTO and not _is_nested_case(node)
        end = end if self.is_structured else None
        self._changing = LazyTable(partial(_changing, unit, function, end))
        for jump in self._jumps.get(None, ()):
            if end is None or jump.start < end:
                self.mark(jump)

    def mark(self, node: Node) -> None:
        """Have the node run. What decides whether it runs then matters too."""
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
        """Takes effect with the next `need`. Memory that work-items share is never followed."""
        if variable in self._followed:
            return
        self._followed.add(variable)
        if variable.owner is not self._function or not is_private(variable):
            return
        if variable.kind == Kind.PARAMETER:
            self.writes[variable] = []
        for node in self._changing[variable.name].get(variable, ()):
            if node is variable:
                self.writes.setdefault(node, [])
                self.mark(node)
                self._pending += [node.initializer] if node.initializer else []
            else:
                self._note(variable, node)

    def _note(self, variable: Node, name: Node) -> None:
        how, node = access(name)
        if how == "escape":
            self.escaped.add(variable)
            self.mark(node)
        elif how == "write":
            self.writes.setdefault(variable, []).append(node)
            self.writing.add(node)
            for up in node.ancestors():
                self.writing.add(up)
                if up.kind in LOOPS:
                    self.writes_in.setdefault(up, {}).setdefault(variable, []).append(node)
            self.mark(node)
            self._pending += node.children[1:]


def _changing(unit: Unit, function: Node, end: int | None, name: str) -> dict[Node | None, list[Node]]:
    """For each variable of this name, its declaration and the uses that may change it."""
    found: dict[Node | None, list[Node]] = {}
    for node in unit.search(_changes(unit, name), function, before=end):
        if node.kind in _NAMING and node.name == name:
            found.setdefault(node.declaration if node.kind == Kind.NAME else node, []).append(node)
    return found


def end_of(function: Node, nodes: list[Node]) -> int | None:
    """Where the first of the function's outermost statements starts that comes after all the nodes."""
    around = ancestors_of(nodes).union(nodes)
    end = None
    for statement in reversed(function.body.children if function.body and function.body not in nodes else []):
        if statement in around:
            break
        end = end if statement.from_macro else statement.start
    return end


def jumps(unit: Unit, function: Node) -> list[Node]:
    """With the labels of switches."""
    return [node for node in unit.search(_JUMP_WORDS, function) if node.kind in _JUMPS]


def holder_of(jump: Node) -> Node | None:
    """The loop or switch that a `break`, `continue` or label stays in. From a head, it may leave that."""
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
