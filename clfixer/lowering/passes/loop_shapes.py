"""Does for loops what clspv leaves undone at `-O0`: unrolls some, and rotates others.

clspv sends the exit of a loop that tests at its top through a flag. A driver then cannot count the trips,
so it neither unrolls the loop nor keeps its arrays in registers. A test at the bottom needs no flag.
"""

import re
from collections import Counter

from clfixer.lowering.emulation.control_flow import jumps
from clfixer.lowering.emulation.loops.results import has_only_reductions
from clfixer.lowering.emulation.loops.trip_counts import TripCounter, value_of
from clfixer.lowering.emulation.loops.uniformity import Uniformity
from clfixer.lowering.emulation.loops.variables import Variables, is_array_element
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.copying import copy_statement
from clfixer.lowering.ir.nodes import EMPTY, Code, Function
from clfixer.lowering.passes.own_builtins import FAULTY_BUILTIN
from clfixer.lowering.rewriter import Pass

MOST_TRIPS = 64
MOST_UNASKED_TRIPS = 8
MOST_NODES = 6000
"""Of one unrolled loop, with the functions that it calls."""
MOST_GROWTH = 40000
"""Of the whole program once its calls are inlined, in nodes. clspv's time and clfixer's grow with it."""

_HINT = re.compile(r'_Pragma\("unroll ?\(?(\d*)U?\)?"\)|__attribute__\(\(opencl_unroll_hint\(?(\d*)\)?\)\)')
_JUMPS = (ir.Label, ir.Goto, ir.Case, ir.Default, ir.Break, ir.Continue)


class LoopShapes(Pass):
    # Late, so that the other passes see each body once.
    needs_absent = (
        *(features.SMALL_INTEGER, features.BOOLEAN, features.WIDE_INTEGER, features.AGGREGATE_COPY),
        *(features.BARE_DIVISION, features.EARLY_EXIT, FAULTY_BUILTIN),
    )
    introduces = (features.DEEP_LOOP_NEST, features.COMMA_STATEMENT)

    def run(self, functions: list[Function]) -> None:
        if not self.plan.loop_shapes:
            return
        looping = [each for each in functions if any(isinstance(one, ir.Loop) for one in each.body.walk())]
        if not looping:
            return
        self._room = MOST_GROWTH
        self._sizes: dict[Function, int] = {}
        variables = {each: Variables(self.module, each) for each in self.module.functions}
        self._uniformity = Uniformity(variables)
        instances = _instances(variables)
        for function in looping:
            self._instances = instances[function]
            self._variables = variables[function]
            self._trips = TripCounter(self._variables)
            function.body = self.visit(function.body)

    def visit(self, code: Code) -> Code:
        if not isinstance(code, (ir.For, ir.While)):
            return self.descend(code) if isinstance(code, ir.Statement) else code
        loop = ir.For(*jumps.head_of(code), code.body, hint=code.hint)
        if any(isinstance(one, ir.StatementValue) for each in loop.children[:3] for one in each.walk()):
            return self.descend(code)
        body = self.visit(loop.body)
        changed = self._unrolled(loop, body) or self._rotated(
            loop, body, self._variables.defined_before(code)
        )
        return changed.but(line=code.line) if changed else code.but(children=[*code.children[:-1], body])

    def _rotated(self, loop: ir.For, body: Code, before: list[ir.Definition]) -> Code | None:
        start, condition, step, _ = loop.children
        if condition is EMPTY or value_of(condition, {}) is not None:
            return None
        # lavapipe 22 spoils what a work-item computed in its last trip, if its neighbours go on.
        is_uniform = self._uniformity.ends_together(loop, before, self._variables)
        if not (is_uniform or has_only_reductions(loop, before, self._variables)):
            return None
        # The step is part of the test, where a `continue` finds it.
        test = build.sequence([] if step is EMPTY else [step], condition)
        rotated = ir.If(condition, ir.Do(body, test, hint=loop.hint))
        return rotated if start is EMPTY else ir.Block(start, rotated)

    def _unrolled(self, loop: ir.For, body: Code) -> Code | None:
        start, _, step, _ = loop.children
        trips = self._trips.count(loop, _most_trips(loop))
        if trips is None or not all(map(_can_be_copied, body.walk())):
            return None
        size = self._size(body) + self._size(step)
        growth = max(0, trips - 1) * size * self._instances
        if trips > 1 and (trips * size > MOST_NODES or growth > self._room):
            return None
        self._room -= growth
        body = body if isinstance(body, ir.Block) else ir.Block(body)
        copies = (each for trip in range(trips) for each in (copy_statement(body) if trip else body, step))
        return ir.Block(start, *copies)

    def _size(self, code: Code) -> int:
        size = 0
        for each in code.walk():
            if isinstance(each, ir.FunctionCall):
                if each.function not in self._sizes:
                    self._sizes[each.function] = self._size(each.function.body)
                size += self._sizes[each.function]
            size += 1
        return size


def _instances(functions: dict[Function, Variables]) -> Counter[Function]:
    """How often each function's body stands in the kernels, once all calls are inlined."""
    found = Counter(each for each in functions if each.is_kernel)
    for function, variables in reversed(functions.items()):
        for call in variables.calls:
            found[call.function] += found[function]
    return found


def _can_be_copied(code: Code) -> bool:
    """All trips share one `static` variable."""
    is_static = isinstance(code, ir.Definition) and code.variable.storage == "static"
    return not (is_static or isinstance(code, _JUMPS))


def _most_trips(loop: ir.Loop) -> int:
    """The most at which the loop is unrolled. One trip costs nothing, so it needs no reason."""
    if loop.hint:
        found = _HINT.fullmatch(loop.hint)
        return max(1, min(int(found[1] or found[2] or MOST_TRIPS), MOST_TRIPS)) if found else 1
    # Only with constant indices can an array stay in registers.
    return MOST_UNASKED_TRIPS if any(map(_indexes_private_array, loop.body.walk())) else 1


def _indexes_private_array(code: Code) -> bool:
    return is_array_element(code) and code.space == "private" and not features.is_constant(code.children[1])
