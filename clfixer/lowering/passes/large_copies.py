"""Copies and clears large structs and arrays in loops, so that the output does not grow with their size."""

from clfixer.frontend import TypeKind
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import is_large_record
from clfixer.lowering.ir.nodes import Code, Function
from clfixer.lowering.ir.packing import image
from clfixer.lowering.ir.survey import Contents
from clfixer.lowering.ir.types import UINT, VOID, Type, integer, pointer, vector
from clfixer.lowering.rewriter import Pass, Steps

_CHUNK = vector(UINT, 16)
"""What one iteration moves. Only the two ends of a misaligned chunk need atomics."""


class LargeCopies(Pass):
    needs_any = removes = (features.LARGE_COPY,)
    needs_absent = (features.LARGE_CALL, features.UNION, *features.UNPREPARED)
    introduces = (
        *(features.POINTER_PUN, features.ASSIGNED_POINTER, features.SMALL_INTEGER),
        *(features.AGGREGATE_COPY, features.COMMA_STATEMENT, features.DEEP_LOOP_NEST),
    )

    def run(self, functions: list[Function]) -> None:
        types = (type for function in self.module.functions for type in Contents(function).types)
        self._typed = {part for type in types if _lacks_layout(type) for part in type.parts()}
        """The types that may lie in an object which cannot become words."""
        super().run(functions)

    def visit(self, code: Code) -> Code:
        steps: Steps = []
        if isinstance(code, ir.Definition):
            if not features.moves_large_value(code):
                return self.descend(code) if code.variable.space == "private" else code
            code.variable.qualifiers = code.variable.qualifiers.replace("const", "").strip()
            self._copy(ir.Name(code.variable), code.operand, steps)
            return ir.Declaration(code.but(children=[]), build.effects(steps))
        if is_large_record(code.type):
            # All uses of such a value go through `_place`, so this one is discarded.
            self._place(code, steps)
            return build.effects(steps).but(line=code.line)
        if isinstance(code, (ir.Member, ir.Address)) and is_large_record(code.operand.type):
            whole = self._within(code.operand) if code.operand.is_place else self._place(code.operand, steps)
            return build.sequence(steps, code.but(children=[whole]))
        return self.descend(code)

    def _within(self, place: Code) -> Code:
        """The place, with the expressions that lead to it visited."""
        return place.mapped(self._within if isinstance(place, ir.Member) else self.visit)

    def _place(self, value: Code, steps: Steps) -> Code:
        """Where the value is after the steps."""
        if value.is_place:
            return self.stable(self._within(value), steps)
        if not is_large_record(value.type):
            return self.copied(self.visit(value), steps)
        if isinstance(value, ir.Member):
            return value.but(children=[self._place(value.operand, steps)])
        if isinstance(value, (ir.Comma, ir.Conversion)):
            steps += map(self.visit, value.children[:-1])
            return self._place(value.children[-1], steps)
        place = (
            self._place(value.operand, steps) if isinstance(value, ir.Assign) else self.temporary(value.type)
        )
        self._copy(
            place, value.children[-1] if isinstance(value, (ir.Assign, ir.CompoundLiteral)) else value, steps
        )
        return place

    def _copy(self, place: Code, value: Code, steps: Steps) -> None:
        if isinstance(value, ir.CompoundLiteral) and image(value.operand) is not None:
            value = value.operand  # Any other literal may read the place, and needs a temporary.
        if isinstance(value, ir.Initializers):
            steps.append(self._moved(place, None))
            self._set_members(place, value, steps)
        elif isinstance(value, ir.Conditional):
            arms = (self._assigned(place, arm) for arm in value.children[1:])
            steps.append(build.choose(self.visit(value.operand), *arms))
        elif isinstance(value, ir.StatementValue):
            *before, last = value.operand.children
            steps.append(
                ir.StatementValue(VOID, ir.Block(*map(self.visit, before), self._assigned(place, last)))
            )
        else:
            steps.append(self._moved(place, self._place(value, steps)))

    def _assigned(self, place: Code, value: Code) -> Code:
        steps: Steps = []
        self._copy(place, value, steps)
        return build.effects(steps)

    def _set_members(self, place: Code, value: Code, steps: Steps) -> None:
        """Store what an initialiser lists. The place is already cleared."""
        if isinstance(value, ir.Initializers):
            for position, member in value.listed():
                self._set_members(build.member(place, position), member, steps)
        elif is_large_record(value.type):
            self._copy(place, value, steps)
        else:
            steps.append(build.assign(place, self.visit(value)))

    def _moved(self, place: Code, source: Code | None) -> Code:
        """Copy one place to another, or clear it if there is no source."""
        type = place.type
        if not type.is_aggregate:
            return build.assign(place, source or build.explicit(build.zero_of(type)))
        if type.definition and type in self._typed:
            fields = range(len(type.record.fields))
            members = ((build.member(place, at), source and build.member(source, at)) for at in fields)
            return build.effects([self._moved(*each) for each in members])
        index = self.temporary(UINT)
        is_typed = type in self._typed
        count = type.count if is_typed else -(-type.size // _CHUNK.size)
        view = build.subscript if is_typed else _chunk
        body = self._moved(view(place, index), source and view(source, index))
        return build.loop(index, build.number(0, UINT), build.number(count, UINT), 1, body)


def _lacks_layout(type: Type) -> bool:
    """Whether it is an aggregate with a part whose bits only the device knows."""
    unknown = (
        each.is_pointer or each.is_pointer_sized or each.kind == TypeKind.OTHER for each in type.parts()
    )
    return type.is_aggregate and any(unknown)


def _chunk(place: Code, index: Code) -> Code:
    """The last chunk ends where the place does, and overlaps the one before it, so no bytes are left over."""
    size = place.type.size
    unit = integer(1, False) if size % 4 else UINT
    start = build.binary(index, "*", _CHUNK.size // unit.size)
    if size % _CHUNK.size:
        start = build.call("min", UINT, start, build.number((size - _CHUNK.size) // unit.size, UINT))
    units = ir.UnalignedCast(pointer(unit, place.space), build.address(place))
    return build.dereference(ir.UnalignedCast(pointer(_CHUNK, place.space), build.binary(units, "+", start)))
