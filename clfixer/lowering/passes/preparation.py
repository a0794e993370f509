"""Fewer forms for the other passes to know. It changes no behaviour."""

from clfixer.frontend.tree import Kind, TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.copying import copy_function
from clfixer.lowering.ir.lifting.initializers import initializer
from clfixer.lowering.ir.nodes import (
    CONDITION_SLOT,
    EMPTY,
    STATEMENT_SLOTS,
    Code,
    Function,
    Global,
    Module,
    Unsupported,
    Variable,
)
from clfixer.lowering.ir.rewriter import Rewriter, Steps


class Preparation(Rewriter):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._callable: dict[Function, Function] = {}
        self._strings: dict[str, Code] = {}

    def finish(self) -> None:
        for kernel, copy in self._callable.items():
            self.module.functions.insert(self.module.functions.index(kernel), copy)

    def enter(self, function: Function) -> None:
        if function.body is EMPTY:
            raise Unsupported(f"the call of `{function.name}`, which has no body")
        # Overloads may come to have the same types, so each gets a name of its own.
        function.attributes = [each for each in function.attributes if each != "overloadable"]

    def visit(self, code: Code) -> Code:
        kind = code.kind
        if kind == Kind.CALL and code.text == "printf":
            return code.but(
                children=[each if _is_string(each) else self.visit(each) for each in code.children]
            )
        if kind == Kind.LITERAL and code.text:
            return self._string(code)
        if kind == Kind.INITIALIZERS and any(part.is_pointer for part in code.type.parts()):
            # Null will not be all zeros.
            left_out = code.type.members()[len(code.children) :]
            code = code.but(children=[*code.children, *(build.zero_of(type) for _, type in left_out)])
        if not code.children and kind != Kind.CALL:
            return code
        if kind == Kind.STATEMENT_VALUE and code.operand.children:
            *before, last = code.operand.children
            return code.but(
                children=[build.block([*self.visit(build.block(before)).children, self.visit(last)])]
            )
        code = self.descend(_with_plain_contexts(code))
        if code.function and code.function.is_kernel:
            return code.but(function=self._as_function(code.function))
        if code.is_write and code.text != "=" and code.type.is_pointer:
            return self.spelled_out(code)
        if kind in (Kind.IMPLICIT, Kind.UNARY) and code.type.is_pointer and code.operand.type.is_aggregate:
            return self._with_named_object(code)
        return code

    def _with_named_object(self, pointer: Code) -> Code:
        """An address in a compound literal or in a call's result, as one in a variable."""
        path = [pointer]
        while path[-1].operand.kind == Kind.MEMBER:
            path.append(path[-1].operand)
        value = path[-1].operand
        if value.is_place:
            return pointer
        steps: Steps = []
        if value.type.kind == TypeKind.ARRAY:
            raise Unsupported("a compound literal of an array")
        value = self.copied(value, steps)
        for outer in reversed(path):
            value = outer.but(children=[value])
        return build.sequence(steps, value)

    def _string(self, literal: Code) -> Code:
        if literal.text not in self._strings:
            variable = Variable("text", literal.type, "constant")
            declaration = build.declare(variable, initializer(literal.type, literal)).operand
            function = self.function or self.module.functions[0]
            self.module.globals = [Global(declaration, function.file, 1), *self.module.globals]
            self._strings[literal.text] = build.name(variable)
        return self._strings[literal.text]

    def _as_function(self, kernel: Function) -> Function:
        """A kernel keeps the host's signature, so other code calls a copy."""
        if kernel not in self._callable:
            self._callable[kernel] = copy = copy_function(kernel)
            copy.is_kernel, copy.attributes = False, []
        return self._callable[kernel]


def _is_string(code: Code) -> bool:
    return _is_string(code.operand) if code.is_cast else code.kind == Kind.LITERAL


def _with_plain_contexts(code: Code) -> Code:
    """With `++x` for an `x++` whose value is unused, and `x != 0` for a pointer or `long` that is tested."""
    kind = code.kind
    if kind == Kind.BLOCK:
        return code.but(children=list(map(_discarded, code.children)))
    if code.text in ("&&", "||", "!x") or (code.is_cast and code.type.kind == TypeKind.BOOL):
        return code.but(children=list(map(_tested, code.children)))
    if kind not in STATEMENT_SLOTS and kind not in CONDITION_SLOT:
        return code
    unused, tested = STATEMENT_SLOTS.get(kind, ()), CONDITION_SLOT.get(kind)
    return code.but(
        children=[
            _discarded(child) if slot in unused else _tested(child) if slot == tested else child
            for slot, child in enumerate(code.children)
        ]
    )


def _discarded(code: Code) -> Code:
    if code.kind == Kind.BINARY and code.text == ",":
        return code.but(children=list(map(_discarded, code.children)))
    return code.but(text=code.text[1:] + "x") if code.kind == Kind.UNARY and code.text[0] == "x" else code


def _tested(code: Code) -> Code:
    type = code.type
    if type.is_pointer or (type.bits == 64 and not type.is_vector):
        return build.binary(code, "!=", build.zero_of(type))
    return code
