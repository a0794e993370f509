"""Who calls whom."""

from collections.abc import Iterable

from clfixer.analysis.declarations import is_shared_text
from clfixer.frontend.search import Cue
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit


class CallGraph:
    """Calls of the program's own functions. Get it with `unit.analysis(CallGraph)`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.calls_in: dict[Node, list[Node]] = {function: [] for function in unit.functions}
        self.calls_to: dict[Node, list[Node]] = {function: [] for function in unit.functions}
        names = Cue.word(*(function.name for function in unit.functions))
        for function in unit.functions:
            for node in unit.search(names, function):
                if node.kind == Kind.CALL and node.declaration in self.calls_to:
                    self.calls_in[function].append(node)
                    self.calls_to[node.declaration].append(node)

    def leading_to(self, functions: Iterable[Node]) -> set[Node]:
        """The functions, and all that call them directly or not."""
        found = set(functions)
        pending = list(found)
        while pending:
            for call in self.calls_to[pending.pop()]:
                caller = call.function
                if caller and caller not in found:
                    found.add(caller)
                    pending.append(caller)
        return found

    def reachable_from(self, functions: Iterable[Node]) -> list[Node]:
        """The functions, and all that they call directly or not."""
        found = list(functions)
        seen = set(found)
        for function in found:
            for call in self.calls_in[function]:
                if call.declaration and call.declaration not in seen:
                    seen.add(call.declaration)
                    found.append(call.declaration)
        return found

    def has_unseen_callers(self, function: Node) -> bool:
        """Whether the host, another file or other build options may call it."""
        unit = self._unit
        is_exported = is_shared_text(unit) or (function.storage != "static" and not unit.program.is_whole)
        return function.is_kernel or is_exported or unit.is_hidden_in_skipped_code(function.name)
