"""Checks a module's structure, scopes and types, so that a faulty pass is caught where it goes wrong."""

from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Module, Variable
from clfixer.lowering.ir.type_rules import agree, type_error
from clfixer.lowering.ir.types import VOID


class InvalidIR(Exception):
    """A fault in lifting or in a pass, never in the user's program."""


def verify(module: Module) -> None:
    verifier, visible = _Verifier(), set[Variable]()
    for each in module.globals:
        verifier.check(each.declaration, visible)
    for function in module.functions:
        if function in verifier.earlier or not isinstance(function.body, (ir.Block, ir.Empty)):
            raise InvalidIR(f"`{function.name}` is in the module twice, or its body is no block")
        verifier.function = function
        parameters = map(build.declare, function.parameters)
        verifier.check(ir.Block(*parameters, build.whole_body(function)), visible)
        verifier.earlier.add(function)


class _Verifier:
    def __init__(self) -> None:
        self.function: Function | None = None
        self.earlier: set[Function] = set()
        self._declared: set[Variable] = set()

    def check(self, code: Code, visible: set[Variable], around: tuple[Code, ...] = ()) -> None:
        """`visible` gains what the code declares. `around` are the loops and switches that enclose it."""
        count = len(code.children)
        self._require(code.arity is None or count in code.arity, code, f"has {count} children")
        self._check_references(code, visible, around)
        if isinstance(code, (ir.Loop, ir.Switch)):
            around = (*around, code)
        if isinstance(code, (ir.Block, ir.Loop, ir.If, ir.Switch)):
            visible = set(visible)
        for slot, child in enumerate(code.children):
            if isinstance(child, ir.Definition):
                self._require(isinstance(code, ir.Declaration), child, "stands outside a declaration")
            elif isinstance(child, ir.Statement):
                is_left_out = isinstance(code, ir.For) and isinstance(child, ir.Empty)
                may_stand = isinstance(code, ir.Sequential) or slot in code.statement_slots or is_left_out
                self._require(may_stand, child, "stands where a value is needed")
            self.check(child, visible, around)
        if error := type_error(code):
            self._require(False, code, error)

    def _check_references(self, code: Code, visible: set[Variable], around: tuple[Code, ...]) -> None:
        function = self.function
        match code:
            case ir.Name(variable=variable):
                self._require(variable in visible, code, f"`{variable.name}` is not in scope")
            case ir.Definition(variable=variable):
                # Passes change variables in place, so two declarations must not share one.
                self._require(variable not in self._declared, code, f"declares `{variable.name}` again")
                self._declared.add(variable)
                visible.add(variable)
            case ir.FunctionCall():
                self._require(code.function in self.earlier, code, "calls no earlier function of the module")
            case ir.Break():
                self._require(bool(around), code, "is in no loop or switch")
            case ir.Continue():
                self._require(any(isinstance(each, ir.Loop) for each in around), code, "is in no loop")
            case ir.Case() | ir.Default():
                self._require(any(isinstance(each, ir.Switch) for each in around), code, "is in no switch")
            case ir.Goto() if function:
                labels = [each.name for each in function.body.walk() if isinstance(each, ir.Label)]
                self._require(code.label in labels, code, "has no label to go to")
            case ir.Return() if function:
                type = code.operand.type if code.children else VOID
                self._require(agree(type, function.result), code, "does not match the function's result")

    def _require(self, holds: bool, code: Code, complaint: str) -> None:
        if not holds:
            place = f"`{self.function.name}`" if self.function else "a program-scope variable"
            raise InvalidIR(f"{type(code).__name__} in {place}: {complaint}")
