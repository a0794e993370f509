"""The call graph, filled in only for the functions that a rule asks about."""

import re
from collections.abc import Container, Iterable, Mapping

from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.declarations import is_shared_text
from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import Kind, Node, Prefilter, Unit, by_function

_OPERATOR = re.compile(r"operator([(\[]|[^\w\s]+)")


class CallGraph:
    """Calls of the program's own functions. Get it with `unit.analysis(CallGraph)`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._functions = set(unit.functions)
        names = [function.name for function in unit.functions]
        # A use of a C++ operator has its sign in place of a name.
        signs = [operator[1] for operator in map(_OPERATOR.match, names) if operator]
        self._names = Prefilter.word(*names) | Prefilter.sign(*signs)
        # Most rules ask about a few functions, and finding every call means building much of the tree.
        self.calls_in: Mapping[Node, list[Node]] = LazyTable(self._calls_in)
        self.calls_to: Mapping[Node, list[Node]] = LazyTable(self._calls_to)
        unit.scratch.append(vars(self))

    def _calls_in(self, function: Node) -> list[Node]:
        found = self._unit.search(self._names, function) if function in self._functions else []
        return [node for node in found if node.kind == Kind.CALL and node.declaration in self._functions]

    def _calls_to(self, function: Node) -> list[Node]:
        calls = (call for caller in self._may_call(function) for call in self.calls_in[caller])
        return [call for call in calls if call.declaration is function]

    def callers(self, function: Node) -> list[Node]:
        return list(by_function(self.calls_to[function]))

    def _may_call(self, function: Node) -> list[Node]:
        if _OPERATOR.match(function.name):
            return self._unit.functions
        return self._unit.functions_naming({function.name.encode()})

    def leading_to(self, functions: Iterable[Node]) -> set[Node]:
        """The functions, and all that call them directly or not."""
        return set(closure(functions, self.callers))

    def calls_of(self, functions: Iterable[Node]) -> list[Node]:
        return [call for function in functions for call in self.calls_to[function]]

    def may_lead_to(self, functions: Iterable[Node]) -> set[Node]:
        """A superset of `leading_to` that builds no nodes, for use as a prefilter."""
        return set(closure(functions, self._may_call))

    def reachable_from(self, functions: Iterable[Node], among: Container[Node] | None = None) -> list[Node]:
        """The functions, and all that they call directly or not, or as much of that as is `among` these."""

        def callees(caller: Node) -> list[Node]:
            called = (call.declaration for call in self.calls_in[caller] if call.declaration)
            return [callee for callee in called if among is None or callee in among]

        return closure(functions, callees)

    def has_unseen_callers(self, function: Node) -> bool:
        """Whether the host, another file, other build options or an alias may call it."""
        unit = self._unit
        is_exported = is_shared_text(unit) or (function.storage != "static" and not unit.program.is_whole)
        is_exposed = function.is_kernel or is_exported or self._has_aliases
        return is_exposed or unit.is_hidden_in_skipped_code(function.name)

    @lazy
    def _has_aliases(self) -> bool:
        heads = (each for each in self._unit.declarations if each.kind == Kind.FUNCTION and not each.has_body)
        return any(mark.name in ("alias", "weakref") for head in heads for mark in head.attributes)


def arguments_for(unit: Unit, parameter: Node) -> list[Node]:
    """What the program's calls pass for a parameter."""
    function = parameter.owner
    if function is None or parameter not in function.parameters:
        return []
    index, calls = function.parameters.index(parameter), unit.analysis(CallGraph).calls_to[function]
    return [each for call in calls for each in call.arguments[index : index + 1]]


def is_builtin(node: Node, names: Iterable[str] | None = None) -> bool:
    """Whether it calls a built-in, or one of these, and not a function of the program's with its name."""
    if node.kind != Kind.CALL or (names is not None and node.name not in names):
        return False
    return node.declaration is not None and node.declaration.is_builtin
