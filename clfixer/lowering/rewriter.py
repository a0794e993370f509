"""The base of the passes: what each declares, and a walk that rebuilds the tree."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from clfixer.frontend import TypeKind
from clfixer.lowering import Plan
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported, Variable
from clfixer.lowering.ir.types import INT, Record, Type
from clfixer.targets import Target

Steps = list[Code]
"""Expressions to evaluate first, in order."""


class Pass:
    needs_any: ClassVar[Sequence[Feature]] = ()
    """It runs on the functions that have one of these that the target lacks. With none, it runs on all,
    unless the target has all that it removes.
    """
    needs_absent: ClassVar[Sequence[Feature]] = ()
    """What it cannot handle, and other passes must have removed."""
    removes: ClassVar[Sequence[Feature]] = ()
    introduces: ClassVar[Sequence[Feature]] = ()
    """What it may bring into a function that did not have it."""
    is_module_wide: ClassVar[bool] = False
    """Whether it runs on all functions as soon as one has what it needs."""
    forced_by: ClassVar[str | None] = None
    """The field of `Plan` that has it run on all functions, whatever they hold."""

    def __init__(self, module: Module, target: Target, plan: Plan) -> None:
        self.module, self.target, self.plan = module, target, plan
        self.function: Function | None = None
        self.declarations: list[Code] = []
        """To be put at the start of the current function."""
        self.prologue: list[Code] = []
        """Statements to be put after those declarations."""

    def run(self, functions: list[Function]) -> None:
        """Rewrite the program-scope variables, and these functions only."""
        for each in self.module.globals:
            definition = self.visit(each.declaration)
            assert isinstance(definition, ir.Definition)
            each.declaration = definition
        for function in functions:
            self.function, self.declarations, self.prologue = function, [], []
            self.enter(function)
            body = self.visit(function.body)
            function.body = build.with_prologue(body, [*map(self.visit, self.declarations), *self.prologue])

    def enter(self, function: Function) -> None:
        """Called before each function's body, to rewrite its signature."""

    def visit(self, code: Code) -> Code:
        """What a node becomes."""
        return self.descend(code)

    def descend(self, code: Code) -> Code:
        """The node with its children visited."""
        return code.mapped(self.visit)

    def _enclosing(self) -> Function:
        if self.function is None:
            raise Unsupported("this arithmetic in the initialiser of a constant")
        return self.function

    @property
    def zero(self) -> Code:
        function = self._enclosing()
        function.zero = function.zero or Variable("zero", INT, qualifiers="const")
        return ir.OpaqueZero(function.zero)

    def opaque(self, code: Code | int) -> Code:
        """The same value, of which the optimiser knows nothing."""
        return build.binary(build.number(code) if isinstance(code, int) else code, "^", self.zero)

    def fresh_zero(self) -> Code:
        """An opaque zero for one branch. A branch on `zero` would tell the optimiser its value."""
        return ir.FreshZero(next(self.module.numbers))

    def temporary(self, type: Type) -> Code:
        self._enclosing()
        variable = Variable("tmp", type)
        self.declarations.append(build.declare(variable))
        return ir.Name(variable)

    def copied(self, code: Code, steps: Steps) -> Code:
        temporary = self.temporary(code.type)
        steps.append(build.assign(temporary, code))
        return temporary

    def held(self, code: Code, steps: Steps) -> Code:
        """The value in a form that may be evaluated many times."""
        code = whole = build.explicit(code)
        while isinstance(whole, (ir.Member, ir.Swizzle)):
            whole = whole.operand
        is_vector = code.type.is_vector and isinstance(code, (ir.Cast, ir.VectorLiteral))
        is_constant = is_vector and all(isinstance(each, ir.Integer) for each in code.children)
        return code if isinstance(whole, ir.Leaf) or is_constant else self.copied(code, steps)

    def stable(self, place: Code, steps: Steps) -> Code:
        """The same place in a form that may be evaluated many times."""

        def fixed(part: Code) -> Code:
            if part.type.is_pointer and isinstance(part, (ir.Conversion, ir.Address)):
                # A temporary would lose what is known about the object and the alignment.
                is_object = isinstance(part, ir.Address) or part.operand.type.kind == TypeKind.ARRAY
                if is_object and part.operand.is_place:
                    return part.but(children=[self.stable(part.operand, steps)])
                if part.operand.type.is_pointer and not is_object:
                    return part.mapped(fixed)
            # A copy may overwrite the member that leads to its source, as in `s = table[s.next]`.
            part = self.held(part, steps)
            return self.copied(part, steps) if isinstance(part, (ir.Member, ir.Swizzle)) else part

        if isinstance(place, ir.Name):
            return place
        base, *index = place.children
        base = fixed(base) if base.type.is_pointer or not base.is_place else self.stable(base, steps)
        return place.but(children=[base, *map(fixed, index)])

    def updated(self, write: ir.Write, old: Code, store: Callable[[Code], Code]) -> Code:
        """`x += y` or `x++` in terms of the old value and a plain store."""
        steps: Steps = []
        type, is_postfix = write.type, write.operator.startswith("x")
        old = self.copied(old, steps) if is_postfix else old
        promoted = INT if type.size < 4 and not type.is_vector and not type.is_float else type
        if isinstance(write, ir.Step):
            operator, right = write.operator[1], build.number(1, INT if type.is_pointer else promoted)
        else:
            operator, right = write.operator[:-1], write.children[1]
            if not right.is_pure:
                # A call may change the place, and has returned before the old value is read.
                right = self.copied(right, steps)
        # clang has converted the right operand to the type in which the operation is done.
        is_converted = not (operator in ("<<", ">>") or type.is_pointer or type.is_vector)
        new = build.binary(build.convert(old, right.type if is_converted else promoted), operator, right)
        stored = store(build.convert(new, type))
        return build.sequence([*steps, stored], old) if is_postfix else build.sequence(steps, stored)

    def spelled_out(self, write: ir.Write) -> Code:
        """`x += y` or `x++` as a plain assignment."""
        steps: Steps = []
        place = self.stable(write.operand, steps)
        return build.sequence(steps, self.updated(write, place, lambda value: build.assign(place, value)))


class Retyper(Pass):
    """A pass that replaces some types wherever they are. Records change in place, and lose their layout."""

    def run(self, functions: list[Function]) -> None:
        self._types: dict[int, tuple[Type, Type]] = {}
        self._records: set[Record] = set()
        super().run(functions)

    def replacement(self, type: Type) -> Type | None:
        raise NotImplementedError

    def retype(self, type: Type) -> Type:
        # By identity, since hashing a type takes longer than all else that is done for most nodes.
        known = self._types.get(id(type))
        if known is None:
            known = self._types[id(type)] = type, self.replacement(type) or self.retype_within(type)
        return known[1]

    def retype_within(self, type: Type) -> Type:
        if type.kind in (TypeKind.ARRAY, TypeKind.POINTER):
            element = self.retype(type.element)
            return type if element is type.element else type.with_element(element)
        if type.definition and type.definition not in self._records:
            self._records.add(type.definition)
            for field in type.definition.fields:
                field.type = self.retype(field.type)
        return type

    def enter(self, function: Function) -> None:
        function.result = self.retype(function.result)
        for parameter in function.parameters:
            parameter.type = self.retype(parameter.type)

    def descend(self, code: Code) -> Code:
        code = code.mapped(self.visit)
        type = self.retype(code.type)
        if type is code.type:
            return code
        if isinstance(code, ir.Definition):
            code.variable.type = type
        return code.but(type=type)
