"""A copy of a function for each call that may pass it other objects, so that each copy knows its own."""

from collections.abc import Callable

from clfixer.lowering.ir.copying import copy_function
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.passes.memory.groups import Group, Groups, Use

_MOST_COPIES = 2000


def specialise(module: Module, groups: Groups, needs_words: Callable[[Group], bool]) -> bool:
    """Whether any copy was made."""

    def is_shared(function: Function) -> bool:
        types = [function.result, *(each.type for each in function.parameters)]
        if any(
            part.is_pointer for type in types for part in (type.element if type.is_pointer else type).parts()
        ):
            return True
        passed = [groups.target(each) for each in function.parameters if each.type.is_pointer]
        return any(needs_words(each) and (len(each.roots) > 1 or Use.NULL in each.uses) for each in passed)

    shared = {function for function in module.functions if not function.is_kernel and is_shared(function)}
    if not shared:
        return False
    before = len(module.functions)
    _Specialiser(module, shared).copy_callees()
    return len(module.functions) > before


class _Specialiser(Rewriter):
    def __init__(self, module: Module, shared: set[Function]) -> None:
        super().__init__(module)
        self._copies: dict[Function, list[Function]] = {function: [] for function in shared}

    def copy_callees(self) -> None:
        done = []
        for original in reversed(self.module.functions):
            for function in self._copies.get(original) or [original]:
                function.body = self.visit(function.body)
                done.append(function)
        self.module.functions = done[::-1]

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if code.function is None or code.function not in self._copies:
            return code
        copies = self._copies[code.function]
        if len(copies) >= _MOST_COPIES:
            raise Unsupported(f"`{code.function.name}`, which is reached in over {_MOST_COPIES} ways")
        copies.append(copy_function(code.function) if copies else code.function)
        return code.but(function=copies[-1])
