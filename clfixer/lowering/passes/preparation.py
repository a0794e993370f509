"""Rewrites rare forms into common ones, so that the other passes need to know fewer."""

from clfixer.frontend import TypeKind
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.copying import copy_function
from clfixer.lowering.ir.features import conditions, needs_comparison
from clfixer.lowering.ir.lifting.initializers import initializer
from clfixer.lowering.ir.nodes import EMPTY, Code, Function, Global, Unsupported, Variable
from clfixer.lowering.ir.survey import is_string
from clfixer.lowering.ir.types import Type, struct
from clfixer.lowering.rewriter import Pass, Steps

_LARGEST_COPY = 4096
"""In bytes, for what cannot be copied in a loop."""


class Preparation(Pass):
    # It spells conversions out, so their types must be right.
    needs_absent = (features.AMBIGUOUS_SIGN, features.DOUBLE)
    removes = features.UNPREPARED
    introduces = (
        *(features.SMALL_INTEGER, features.AGGREGATE, features.AGGREGATE_COPY, features.LARGE_COPY),
        *(features.ASSIGNED_POINTER, features.COMMA_STATEMENT, features.STRUCT_CALL, features.LARGE_CALL),
        features.POINTER_PUN,
    )

    def run(self, functions: list[Function]) -> None:
        self._is_for_clspv = not features.is_not_clspv(self.target)
        self._callable: dict[Function, Function] = {}
        self._strings: dict[str, Code] = {}
        super().run(functions)
        for kernel, copy in self._callable.items():
            self.module.functions.insert(self.module.functions.index(kernel), copy)

    def enter(self, function: Function) -> None:
        if function.body is EMPTY:
            raise Unsupported(f"the call of `{function.name}`, which has no body")
        for type in function.signature if self._is_for_clspv else ():
            _check_size(type)
        # Overloads may come to have the same types, so each gets a name of its own.
        function.attributes = [each for each in function.attributes if each != "overloadable"]

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.StatementValue) and code.operand.children:
            # The value of the last statement is used.
            *before, last = code.operand.children
            return code.but(children=[ir.Block(*self.visit(ir.Block(*before)).children, self.visit(last))])
        if not self._is_for_clspv:
            return self.descend(_with_plain_contexts(code))
        if isinstance(code, ir.Leaf):
            return self._string(code) if isinstance(code, ir.String) else code
        if isinstance(code, ir.BuiltinCall) and code.name == "printf":
            return code.mapped(lambda each: each if is_string(each) else self.visit(each))
        if isinstance(code, ir.Definition) and features.moves_large_value(code):
            return code.mapped(self._with_gaps)
        if isinstance(code, ir.CompoundLiteral) or features.copies_aggregate(code):
            _check_size(code.type)
        if isinstance(code, ir.Initializers) and features.holds_pointer(code.type) and not code.type.is_union:
            # As an offset, a null pointer is not zero, so members that are left out must be written.
            code = build.initializers(code.type, dict(enumerate(build.in_full(code))))
        code = self.descend(_with_plain_contexts(code))
        if isinstance(code, ir.FunctionCall) and code.function.is_kernel:
            call = ir.FunctionCall(code.type, self._as_function(code.function), *code.children)
            return call.but(line=code.line)
        if isinstance(code, ir.Write) and code.operator != "=" and code.type.is_pointer:
            return self.spelled_out(code)
        is_address = isinstance(code, (ir.Implicit, ir.Address)) and code.type.is_pointer
        return self._with_named_object(code) if is_address and code.operand.type.is_aggregate else code

    def _with_gaps(self, value: Code) -> Code:
        """An initialiser whose left-out members `large_copies` writes."""
        return value.mapped(self._with_gaps) if isinstance(value, ir.Initializers) else self.visit(value)

    def _with_named_object(self, pointer: Code) -> Code:
        """Make a pointer into a compound literal or a call's result point into a temporary."""
        steps: Steps = []

        def named(value: Code) -> Code:
            if isinstance(value, ir.Member):
                return value.mapped(named)
            if value.type.kind == TypeKind.ARRAY:
                # An array cannot be assigned, but a struct that holds one can.
                holder = struct("clfixer_array", [("elements", value.type)])
                literal = ir.CompoundLiteral(holder, ir.Initializers(holder, value.operand))
                return build.member(self.copied(literal, steps), 0)
            return self.copied(value, steps)

        pointer = pointer if pointer.operand.is_place else pointer.mapped(named)
        return build.sequence(steps, pointer)

    def _string(self, literal: ir.String) -> Code:
        if literal.spelling not in self._strings:
            variable = Variable("text", literal.type, "constant")
            definition = ir.Definition(variable, initializer(literal.type, literal))
            function = self.function or self.module.functions[0]
            self.module.globals = [Global(definition, function.file, 1), *self.module.globals]
            self._strings[literal.spelling] = ir.Name(variable)
        return self._strings[literal.spelling]

    def _as_function(self, kernel: Function) -> Function:
        """A kernel keeps the host's signature, so other code calls a copy."""
        if kernel not in self._callable:
            self._callable[kernel] = copy = copy_function(kernel)
            copy.is_kernel, copy.attributes = False, []
            copy.body = self._without_tables(copy.body, kernel)
        return self._callable[kernel]

    def _without_tables(self, code: Code, kernel: Function) -> Code:
        """Only a kernel may declare constant memory, so that of its copy moves to program scope."""
        if not isinstance(code, ir.Declaration):
            return code.mapped(lambda each: self._without_tables(each, kernel))
        tables = [
            each
            for each in code.children
            if isinstance(each, ir.Definition) and each.variable.space == "constant"
        ]
        self.module.globals += [Global(each, kernel.file, kernel.line) for each in tables]
        others = [each for each in code.children if each not in tables]
        return code.but(children=others) if others else EMPTY


def _check_size(type: Type) -> None:
    """Refuse before any pass spends time on each member."""
    if type.is_aggregate and type.size > _LARGEST_COPY and not features.is_large(type):
        raise Unsupported(
            f"a copy of over {_LARGEST_COPY} bytes of a struct that holds a pointer, or is in one"
        )


def _with_plain_contexts(code: Code) -> Code:
    """With `++x` for an `x++` whose value is unused, and `x != 0` for a pointer or `long` that is tested."""
    if isinstance(code, ir.Block):
        return code.mapped(_discarded)
    unused, tested = code.statement_slots, conditions(code)
    children = (
        _discarded(child) if slot in unused else _tested(child) if slot in tested else child
        for slot, child in enumerate(code.children)
    )
    return code.but(children=children) if unused or tested else code


def _discarded(code: Code) -> Code:
    if isinstance(code, ir.Comma):
        return code.mapped(_discarded)
    if isinstance(code, ir.Step) and code.operator[0] == "x":
        return ir.Step(code.type, code.operator[1:] + "x", code.operand).but(line=code.line)
    return code


def _tested(code: Code) -> Code:
    return build.binary(code, "!=", build.zero_of(code.type)) if needs_comparison(code) else code
