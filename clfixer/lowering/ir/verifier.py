"""Checks a module's structure, scopes and types, so that a faulty pass is caught where it goes wrong."""

from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Module, Variable
from clfixer.lowering.ir.type_rules import agree, type_error
from clfixer.lowering.ir.types import VOID


class InvalidIR(Exception):
    """A fault in lifting or in a pass, never in the user's program."""


def verify(module: Module) -> None:
    verifier = _Verifier()
    for each in module.globals:
        verifier.check(each.declaration, ())
    for function in module.functions:
        verifier.check_function(function)


class _Verifier:
    def __init__(self) -> None:
        self._function: Function | None = None
        self._earlier: set[Function] = set()
        self._declared: set[Variable] = set()
        self._visible: dict[Variable, None] = {}
        """In the order of their declarations."""

    def check_function(self, function: Function) -> None:
        self._function, outer = function, len(self._visible)
        if function in self._earlier:
            raise InvalidIR(f"`{function.name}` is in the module twice")
        self._require(isinstance(function.body, (ir.Block, ir.Empty)), function.body, "is no function body")
        for parameter in function.parameters:
            self._declare(parameter, function.body)
        self.check(build.whole_body(function), ())
        self._leave_scope(outer)
        self._earlier.add(function)

    def check(self, code: Code, around: tuple[Code, ...]) -> None:
        """`around` are the loops and switches that enclose it."""
        children, outer = code.children, len(self._visible)
        self._require(
            code.arity is None or len(children) in code.arity, code, f"has {len(children)} children"
        )
        self._check_references(code, around)
        if isinstance(code, (ir.Loop, ir.Switch)):
            around = (*around, code)
        for slot, child in enumerate(children):
            if isinstance(child, ir.Definition):
                self._require(isinstance(code, ir.Declaration), child, "stands outside a declaration")
            elif isinstance(child, ir.Statement):
                is_left_out = isinstance(code, ir.For) and isinstance(child, ir.Empty)
                may_stand = isinstance(code, ir.Sequential) or slot in code.statement_slots or is_left_out
                self._require(may_stand, child, "stands where a value is needed")
            self.check(child, around)
        if error := type_error(code):
            self._require(False, code, error)
        if isinstance(code, (ir.Block, ir.Loop, ir.If, ir.Switch)):
            self._leave_scope(outer)

    def _check_references(self, code: Code, around: tuple[Code, ...]) -> None:
        if isinstance(code, ir.Name):
            self._require(code.variable in self._visible, code, f"`{code.variable.name}` is not in scope")
        elif isinstance(code, ir.Definition):
            self._declare(code.variable, code)
        elif isinstance(code, ir.FunctionCall):
            self._require(code.function in self._earlier, code, "calls no earlier function of the module")
        elif isinstance(code, ir.Statement):
            self._check_jump(code, around)

    def _check_jump(self, code: Code, around: tuple[Code, ...]) -> None:
        function = self._function
        match code:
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

    def _declare(self, variable: Variable, code: Code) -> None:
        # Passes change variables in place, so two declarations must not share one.
        self._require(variable not in self._declared, code, f"declares `{variable.name}` again")
        self._declared.add(variable)
        self._visible[variable] = None

    def _leave_scope(self, outer: int) -> None:
        while len(self._visible) > outer:
            self._visible.popitem()

    def _require(self, holds: bool, code: Code, complaint: str) -> None:
        if not holds:
            place = f"`{self._function.name}`" if self._function else "a program-scope variable"
            raise InvalidIR(f"{type(code).__name__} in {place}: {complaint}")
