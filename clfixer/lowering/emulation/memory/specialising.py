"""Copies a function for each call that may pass it other objects, so that each copy knows its objects."""

from collections.abc import Callable

from clfixer.lowering.emulation.memory.groups import Group, Groups, Use
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.copying import copy_function
from clfixer.lowering.ir.features import holds_pointer
from clfixer.lowering.ir.nodes import Code, Function, Unsupported
from clfixer.lowering.rewriter import Job, Rewriter

_MOST_COPIES = 2000


def specialise(job: Job, groups: Groups, needs_words: Callable[[Group], bool]) -> bool:
    """Returns whether any copy was made."""
    module = job.module

    def is_shared(function: Function) -> bool:
        if any(map(holds_pointer, function.signature)):
            return True
        passed = [groups.target(each) for each in function.parameters if each.type.is_pointer]
        return any(needs_words(each) and (len(each.roots) > 1 or Use.NULL in each.uses) for each in passed)

    shared = {function for function in module.functions if not function.is_kernel and is_shared(function)}
    if not shared:
        return False
    before = len(module.functions)
    _Specialiser(job, shared).copy_callees()
    return len(module.functions) > before


class _Specialiser(Rewriter):
    def __init__(self, job: Job, shared: set[Function]) -> None:
        super().__init__(job)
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
        if not isinstance(code, ir.FunctionCall) or code.function not in self._copies:
            return code
        copies = self._copies[code.function]
        if len(copies) >= _MOST_COPIES:
            raise Unsupported(f"`{code.function.name}`, which is reached in over {_MOST_COPIES} ways")
        copies.append(copy_function(code.function) if copies else code.function)
        return ir.FunctionCall(code.type, copies[-1], *code.children).but(line=code.line)
