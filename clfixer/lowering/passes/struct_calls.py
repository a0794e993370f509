"""Passes and returns structs by address, and inlines the function. By value, clspv copies them as bytes."""

from collections.abc import Sequence
from typing import ClassVar

from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Variable
from clfixer.lowering.ir.types import VOID, Type, pointer
from clfixer.lowering.rewriter import Pass, Steps


class StructCalls(Pass):
    needs_any = removes = (features.STRUCT_CALL,)
    # The pointers that it makes are plain ones to private structs, which must not become offsets.
    needs_absent: ClassVar[Sequence[features.Feature]] = features.COMPUTED_POINTERS
    introduces: ClassVar[Sequence[features.Feature]] = (features.AGGREGATE_COPY, features.COMMA_STATEMENT)

    _result: Variable | None = None

    def is_by_address(self, type: Type) -> bool:
        return type.definition is not None

    def enter(self, function: Function) -> None:
        self._result = None
        if function.is_kernel or not any(map(self.is_by_address, function.signature)):
            return
        function.inline_always()
        # Such a function now reads or writes memory.
        function.attributes = [each for each in function.attributes if each not in ("const", "pure")]
        for index, parameter in enumerate(function.parameters):
            if self.is_by_address(parameter.type):
                given = Variable(f"{parameter.name}_given", pointer(parameter.type, "private"))
                function.parameters[index] = given
                self.prologue.append(build.declare(parameter, build.dereference(ir.Name(given))))
        if self.is_by_address(function.result):
            self._result = Variable("result", pointer(function.result, "private"))
            function.parameters.append(self._result)
            function.result = VOID

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if isinstance(code, ir.Return) and self._result:
            store = build.assign(build.dereference(ir.Name(self._result)), code.operand)
            return ir.Block(store, ir.Return()).but(line=code.line)
        if not isinstance(code, ir.FunctionCall):
            return code
        arguments = list(map(self._passed, code.children))
        if not self.is_by_address(code.type):
            return code.but(children=arguments)
        result = self.temporary(code.type)
        return build.sequence([code.but(type=VOID, children=[*arguments, build.address(result)])], result)

    def _passed(self, value: Code) -> Code:
        if not self.is_by_address(value.type):
            return value
        steps: Steps = []
        is_own = isinstance(value, ir.Name) and value.space == "private" and not value.variable.qualifiers
        address = build.address(value if is_own else self.copied(value, steps))
        return build.sequence(steps, address)
