"""Spares most barriers the uniformity analysis, by showing that nothing they depend on differs by work-item.

It follows data and control dependences backwards and ignores the order of statements. That is much cheaper
than data flow, and less precise: where it meets a work-item's id, the data flow decides.
"""

from collections.abc import Callable, Iterator

from clfixer.analysis.concurrency.convergent_calls import uniform_arguments
from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.dataflow.slicing import holder_of, jumps
from clfixer.analysis.syntax.call_graph import CallGraph, arguments_for
from clfixer.analysis.syntax.places import access, is_private
from clfixer.core.lazy import LazyTable
from clfixer.frontend import LOOPS, Kind, Node, Unit
from clfixer.frontend.builtins import work_items
from clfixer.frontend.prefilter import prefilters_are_on

_CHOICES = frozenset({Kind.IF, Kind.SWITCH, Kind.CONDITIONAL})
_OPAQUE = frozenset({Kind.OTHER, Kind.STATEMENT_VALUE, Kind.ASSEMBLY, Kind.GOTO})

_Claim = tuple[Callable[["Dependences", Node], Iterator["_Claim | None"]], Node]
"""That a node's `_control` or `_value` is uniform. The method yields the premises; None refutes it."""


class Dependences:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._calls_to = unit.analysis(CallGraph).calls_to
        self._jumps: dict[Node, list[Node]] = LazyTable(lambda function: jumps(unit, function))
        self._proved: set[_Claim] = set()

    def may_diverge(self, calls: list[Node]) -> bool:
        """False only if the whole group makes each of the calls, with the same uniform arguments."""
        if not prefilters_are_on():
            return True
        pending: list[_Claim] = [(_CONTROL, call) for call in calls]
        pending += [(_VALUE, argument) for call in calls for argument in uniform_arguments(call)]
        seen = set(pending)
        for premises_of, node in pending:
            for premise in premises_of(self, node):
                if premise is None:
                    return True
                if premise not in seen and premise not in self._proved:
                    seen.add(premise)
                    pending.append(premise)
        self._proved |= seen
        return False

    def _control(self, node: Node) -> Iterator[_Claim | None]:
        """What decides whether, and how often, a work-item runs the node."""
        kind, parent = node.kind, node.parent
        if kind == Kind.FUNCTION:
            yield from ((_CONTROL, call) for call in self._calls_to[node])
            yield from ((_CONTROL, jump) for jump in self._jumps[node] if holder_of(jump) is None)
            return
        if parent is None or kind in _OPAQUE:
            yield None
            return
        yield _CONTROL, parent
        if parent.kind in LOOPS and (parent.loop is None or parent.loop.condition):
            yield (_VALUE, parent.loop.condition) if parent.loop and parent.loop.condition else None
        elif (parent.kind in _CHOICES or parent.operator in ("&&", "||")) and node is not parent.children[0]:
            yield _VALUE, parent.children[0]
        if (parent.kind in LOOPS or parent.kind == Kind.SWITCH) and (function := node.function):
            yield from ((_CONTROL, jump) for jump in self._jumps[function] if holder_of(jump) is parent)

    def _value(self, node: Node) -> Iterator[_Claim | None]:
        """What goes into an expression or a variable. A load from one address gives all the same value."""
        kind = node.kind
        if kind == Kind.NAME:
            if node.declaration and is_private(node.declaration):
                yield _VALUE, node.declaration
        elif kind in (Kind.VARIABLE, Kind.PARAMETER):
            yield from self._definitions(node)
        elif kind == Kind.CALL:
            yield from self._result(node)
        elif kind in _OPAQUE:
            yield None
        elif kind != Kind.SIZEOF:
            yield from ((_VALUE, child) for child in node.children)

    def _definitions(self, variable: Node) -> Iterator[_Claim | None]:
        for how, write in map(access, changing_uses(self._unit, variable)):
            yield from ((_VALUE, write), (_CONTROL, write)) if how == "write" else [None]
        values = [variable.initializer] if variable.initializer else arguments_for(self._unit, variable)
        yield from ((_VALUE, value) for value in values)

    def _result(self, call: Node) -> Iterator[_Claim | None]:
        builtin, callee = work_items.builtin_of(call), call.declaration
        if builtin and builtin.may_differ:
            yield None
        yield from ((_VALUE, argument) for argument in call.arguments)
        if callee and not callee.is_builtin and callee.body:
            yield _CONTROL, callee
            yield from ((_VALUE, jump) for jump in self._jumps[callee] if jump.kind == Kind.RETURN)


_CONTROL, _VALUE = Dependences._control, Dependences._value
