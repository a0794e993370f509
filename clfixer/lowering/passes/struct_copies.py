"""Structs and arrays are copied and initialised piece by piece. As a whole, they become integers or bytes."""

from clfixer.frontend.tree import Kind, TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Function, Module
from clfixer.lowering.ir.packing import image, leaves
from clfixer.lowering.ir.rewriter import Rewriter, Steps
from clfixer.lowering.ir.types import Type
from clfixer.targets import Target

_MOST_BYTES = 512
_WIDEST_INTEGER = 8


class StructCopies(Rewriter):
    def __init__(self, module: Module, target: Target) -> None:
        super().__init__(module)
        # Then all memory that the host sees is words by now, and padding would be an array of bytes.
        self._drops_layouts = not (target.int8 and target.int16)

    def enter(self, function: Function) -> None:
        for type in (function.result, *(each.type for each in function.parameters)):
            self._loosen(type.element if type.is_pointer else type)

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not code.type.is_aggregate:
            return code
        self._loosen(code.type)
        if code.type.size > _MOST_BYTES:
            return code
        if code.kind == Kind.ASSIGN:
            steps: Steps = []
            place = self.stable(code.operand, steps)
            self._copy(place, code.children[1], steps)
            return build.sequence(steps, place)
        if code.kind == Kind.VARIABLE and code.children and code.variable.space == "private":
            return self._initialised(code)
        return code

    def _initialised(self, code: Code) -> Code:
        variable, value = code.variable, code.operand
        is_plain = variable.type.kind == TypeKind.ARRAY and not variable.type.element.is_aggregate
        is_table = is_plain and "const" in variable.qualifiers and variable.type.size > _WIDEST_INTEGER
        if (is_table and any(image(value) or b"")) or self.function is None:
            return code
        variable.qualifiers = variable.qualifiers.replace("const", "").strip()
        steps: Steps = []
        self._copy(build.name(variable), value, steps)
        return Code(Kind.DECLARATION, children=[code.but(children=[]), build.effects(steps)])

    def _copy(self, place: Code, value: Code, steps: Steps) -> None:
        if value.kind == Kind.BINARY:
            steps.append(value.operand)
            self._copy(place, value.children[1], steps)
        elif value.kind == Kind.CONDITIONAL:
            arms: list[Steps] = [[], []]
            for arm, each in zip(arms, value.children[1:], strict=True):
                self._copy(place, each, arm)
            steps.append(build.choose(value.operand, *map(build.effects, arms)))
        elif value.kind == Kind.COMPOUND_LITERAL:
            # It may read the place that it is assigned to.
            literal = self.temporary(value.type)
            self._copy(literal, value.operand, steps)
            self._copy(place, literal, steps)
        else:
            parts = leaves(
                value, lambda each: self.stable(each, steps) if each.is_place else self.copied(each, steps)
            )
            for (_, to), (_, part) in zip(leaves(place), parts, strict=True):
                steps.append(build.assign(to, part))

    def _loosen(self, type: Type) -> None:
        for part in type.parts():
            if record := part.definition:
                record.attributes = "" if self._drops_layouts else record.attributes
                for field in record.fields:
                    field.attributes = "" if self._drops_layouts else field.attributes
                    field.qualifiers = "volatile" if "volatile" in field.qualifiers else ""
