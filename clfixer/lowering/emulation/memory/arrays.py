"""Makes the array of words that replaces each root, and the parameters that carry it to other functions."""

from clfixer.lowering.emulation.memory.groups import Root, Use
from clfixer.lowering.emulation.memory.layout import Layout
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Module, Variable
from clfixer.lowering.ir.types import array, pointer
from clfixer.lowering.rewriter import Pass


class RootArrays:
    def __init__(self, rewriter: Pass, layouts: list[Layout]) -> None:
        self._rewriter = rewriter
        self._layouts = {root: layout for layout in layouts for root in layout.group.roots}
        self._always_below = _dominators(rewriter.module)
        self.own = {root: self._variable(root, root.is_buffer) for root in self._layouts}
        self.passed: dict[Function, dict[Root, Variable]] = {each: {} for each in rewriter.module.functions}
        self._written: set[Root] = set()

    def roots(self, layout: Layout) -> list[Root]:
        """The roots that the current function can reach."""
        assert self._rewriter.function
        owners = self._always_below[self._rewriter.function]
        return [root for root in layout.group.roots if root.owner is None or root.owner in owners]

    def array(self, root: Root, is_written: bool = False) -> Code:
        function = self._rewriter.function
        if is_written:
            self._written.add(root)
        if function is None or root.owner in (None, function):
            return ir.Name(self.own[root])
        if root not in self.passed[function]:
            self.passed[function][root] = self._variable(root, is_pointer=True)
        return ir.Name(self.passed[function][root])

    def finish(self) -> None:
        for function, passed in self.passed.items():
            function.parameters += passed.values()
            if not function.is_kernel and any(each.type.is_pointer for each in function.parameters):
                # Without variable pointers, a call can pass only a whole variable. Inlined this early,
                # an index into an array is also typed before the optimiser can make byte offsets of it.
                function.inline_always()
        for variables in (self.own, *self.passed.values()):
            for root, variable in variables.items():
                is_written = root in self._written or Use.ATOMIC in self._layouts[root].group.uses
                if root.is_const and not is_written:
                    type = variable.type
                    variable.type = pointer(type.element, type.space, f"const {type.qualifiers}".strip())

    def _variable(self, root: Root, is_pointer: bool) -> Variable:
        layout = self._layouts[root]
        is_volatile = Use.VOLATILE in layout.group.uses and root.space in ("global", "local")
        qualifiers = "volatile" if is_volatile else ""
        if is_pointer:
            return Variable(root.variable.name, pointer(layout.unit, root.space, qualifiers))
        return Variable(root.variable.name, array(layout.unit, layout.length(root)), root.space, qualifiers)


def _dominators(module: Module) -> dict[Function, set[Function]]:
    """For each function, those that are on the call stack whenever it runs, itself included."""
    found: dict[Function, set[Function]] = {}
    for function in reversed(module.functions):
        found[function] = found.get(function, set()) | {function}
        for callee in {code.function for code in function.body.walk() if isinstance(code, ir.FunctionCall)}:
            found[callee] = found.get(callee, found[function]) & found[function]
    return found
