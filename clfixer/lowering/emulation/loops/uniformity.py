"""Finds the loops that all work-items of a group leave at the same trip."""

from clfixer.lowering.emulation.loops.variables import Variables, parts, target, written
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Variable

_UNIFORM_BUILTINS = frozenset(
    {"get_global_size", "get_local_size", "get_num_groups", "get_group_id"}
    | {"min", "max", "mad24", "mul24", "mul_hi"}
)
_OPERATIONS = (ir.Unary, ir.Binary, ir.Conversion, ir.Conditional, ir.Integer, ir.Float, ir.OpaqueZero)


class Uniformity:
    def __init__(self, functions: dict[Function, Variables]) -> None:
        """Each function comes after those that it calls."""
        self._uniform: set[Variable] = set()
        varying: set[Variable] = set()
        for function, variables in reversed(functions.items()):
            self._uniform |= {*function.parameters} - varying - variables.changing
            for each in variables.definitions:
                if target(each) and each.variable not in variables.changing and self._holds(each.operand):
                    self._uniform.add(each.variable)
            for call in variables.calls:
                given = zip(call.function.parameters, call.children, strict=True)
                varying.update(parameter for parameter, value in given if not self._holds(value))

    def ends_together(self, loop: ir.For, before: list[ir.Definition], variables: Variables) -> bool:
        start, condition, step, body = loop.children
        if any(isinstance(each, (ir.Break, ir.Return, ir.Goto)) for each in body.walk()):
            return False
        first = [*before, *parts(start)]
        steps = [*first, *parts(step)]
        counters = {one for each in first if (one := target(each)) and not _is_update(each)}
        counters -= variables.unfollowed | written(body) | written(condition)
        while lost := counters & self._given_varying_values(steps, counters):
            counters -= lost
        return self._holds(condition, counters)

    def _given_varying_values(self, steps: list[Code], counters: set[Variable]) -> set[Variable | None]:
        found: set[Variable | None] = set()
        for step in steps:
            if not (target(step) and all(self._holds(each, counters) for each in step.children)):
                found |= {target(step), *written(step)}
        return found

    def _holds(self, code: Code, counters: set[Variable] | None = None) -> bool:
        return all(
            isinstance(each, _OPERATIONS)
            or (isinstance(each, ir.BuiltinCall) and each.name in _UNIFORM_BUILTINS)
            or (
                isinstance(each, ir.Name)
                and (each.variable in self._uniform or each.variable in (counters or ()))
            )
            for each in code.walk()
        )


def _is_update(code: Code) -> bool:
    return isinstance(code, ir.Write) and code.operator != "="
