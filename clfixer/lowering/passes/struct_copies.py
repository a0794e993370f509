"""Copies and initialises structs and arrays piece by piece. Whole, clspv copies them as longs or bytes."""

from clfixer.frontend import TypeKind
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function
from clfixer.lowering.ir.packing import ends_in_zeros, image, leaves
from clfixer.lowering.ir.types import Type
from clfixer.lowering.rewriter import Pass, Steps

_WIDEST_INTEGER = 8


class StructCopies(Pass):
    needs_any = (features.AGGREGATE,)
    needs_absent = (features.UNION, features.SMALL_BUFFER, *features.COMPUTED_POINTERS)
    removes = (features.AGGREGATE_COPY,)
    introduces = (features.COMMA_STATEMENT,)

    def enter(self, function: Function) -> None:
        for type in function.signature:
            self._loosen(type.element if type.is_pointer else type)

    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if not code.type.is_aggregate:
            return code
        self._loosen(code.type)
        if features.is_large(code.type) and not code.type.innermost.definition:
            return code
        if isinstance(code, ir.Assign):
            steps: Steps = []
            place = self.stable(code.operand, steps)
            self._copy(place, code.children[1], steps)
            return build.sequence(steps, place)
        if isinstance(code, ir.Definition) and code.children and code.variable.space == "private":
            return self._initialised(code)
        return code

    def _initialised(self, code: ir.Definition) -> Code:
        variable, value = code.variable, code.operand
        if ("const" in variable.qualifiers and _is_sound_table(value)) or self.function is None:
            return code
        variable.qualifiers = variable.qualifiers.replace("const", "").strip()
        steps: Steps = []
        self._copy(ir.Name(variable), value, steps)
        return ir.Declaration(code.but(children=[]), build.effects(steps))

    def _copy(self, place: Code, value: Code, steps: Steps) -> None:
        if isinstance(value, ir.Comma):
            steps.append(value.operand)
            self._copy(place, value.children[1], steps)
        elif isinstance(value, ir.Conditional):
            arms: list[Steps] = [[], []]
            for arm, each in zip(arms, value.children[1:], strict=True):
                self._copy(place, each, arm)
            steps.append(build.choose(value.operand, *map(build.effects, arms)))
        elif isinstance(value, ir.CompoundLiteral):
            # Through a temporary, since the literal may read the place that it is assigned to.
            self._copy(place, self._source(value, steps), steps)
        else:
            parts = leaves(value, lambda each: self._source(each, steps))
            for (_, to), (_, part) in zip(leaves(place), parts, strict=True):
                steps.append(build.assign(to, part))

    def _source(self, value: Code, steps: Steps) -> Code:
        """A place that has the value, and whose members may be read one by one."""
        if not isinstance(value, (ir.Comma, ir.Conditional, ir.CompoundLiteral)):
            return (self.stable if value.is_place else self.copied)(value, steps)
        place = self.temporary(value.type)
        self._copy(place, value.operand if isinstance(value, ir.CompoundLiteral) else value, steps)
        return place

    def _loosen(self, type: Type) -> None:
        """Drop `const` from the fields, which are now assigned, and the attributes that add padding."""
        # Padding would be an array of bytes. All memory that the host sees is words by now.
        keeps_layout = features.has_small_integers(self.target)
        for part in type.parts():
            if record := part.definition:
                record.attributes = record.attributes if keeps_layout else ""
                for field in record.fields:
                    field.attributes = field.attributes if keeps_layout else ""
                    field.qualifiers = "volatile" if "volatile" in field.qualifiers else ""


def _is_sound_table(value: Code) -> bool:
    """Whether clspv can read a constant array as it is. It crashes on vectors that it splits or widens."""
    type = value.type
    if type.kind != TypeKind.ARRAY or type.element.is_aggregate:
        return False
    if type.element.count not in (1, 2, 4) or type.element.size > 16:
        return False
    data = image(value) or b""
    return type.size > _WIDEST_INTEGER and any(data) and not ends_in_zeros(data, type)
