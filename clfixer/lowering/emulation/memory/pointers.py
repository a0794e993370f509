"""Turns pointers and places into locations, and locations into the integers that stand for pointers."""

from math import gcd

from clfixer.frontend import TypeKind
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.emulation.memory.addresses import NULL
from clfixer.lowering.emulation.memory.builtins import lower_call
from clfixer.lowering.emulation.memory.groups import RELATIONS, Use
from clfixer.lowering.emulation.memory.layout import Layout
from clfixer.lowering.emulation.memory.words import WIDEST, ZERO, Location, Words
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.features import is_null
from clfixer.lowering.ir.nodes import Code, Function, Unsupported, Variable
from clfixer.lowering.ir.types import INT, UINT, Type
from clfixer.lowering.rewriter import Steps


class Pointers(Words):
    fixed: dict[Variable, Location]
    """The buffer arguments that are never assigned, and so need no variable for their offset."""

    def layout_of(self, pointer: Code) -> Layout | None:
        return self.layouts.get(self.groups.of_pointer(pointer))

    def layout_of_holder(self, holder: Variable | Function | str, type: Type) -> Layout | None:
        return self.layouts.get(self.groups.target(holder)) if type.is_pointer else None

    def unlowered(self, code: Code) -> Code:
        """The node itself, with its children lowered."""
        code = code.mapped(self.visit)
        type = self.retype_within(code.type) if code.type.is_pointer else self.retype(code.type)
        return code if type is code.type else code.but(type=type)

    def given(self, value: Code, holder: Variable | Function | str) -> Code:
        """The value in the form that the variable, result or stored pointer takes."""
        layout = self.layout_of_holder(holder, value.type)
        return self.lowered(value, layout) if layout else self.visit(value)

    def call(self, code: Code) -> Code:
        if isinstance(code, ir.FunctionCall):
            callee = code.function
            arguments = list(map(self.given, code.children, callee.parameters))
            arrays = [build.decayed(self.arrays.array(root)) for root in self.arrays.passed[callee]]
            return code.but(type=callee.result, children=arguments + arrays)
        assert isinstance(code, ir.BuiltinCall)
        found = [self.layout_of(each) if each.type.is_pointer else None for each in code.children]
        index, layout = next(((at, each) for at, each in enumerate(found) if each), (0, None))
        if layout is None:
            return self.unlowered(code)
        if sum(map(bool, found)) > 1:
            raise Unsupported(f"`{code.name}` on memory that is addressed by words")
        steps: Steps = []
        location = self.pointee(code.children[index], layout, steps)
        arguments = [each if at == index else self.visit(each) for at, each in enumerate(code.children)]
        return build.sequence(steps, lower_call(self, code.but(children=arguments), index, location))

    def lowered(self, pointer: Code, layout: Layout) -> Code:
        """The integers that stand for a pointer."""
        children, type = pointer.children, layout.pointer
        if isinstance(pointer, ir.Call):
            return self.call(pointer)
        if isinstance(pointer, ir.Assign):
            if holder := self.layouts.get(self.groups.of_place(pointer.operand)):
                return self.written(pointer, holder)
            return build.assign(*(self.lowered(each, layout) for each in children))
        if isinstance(pointer, ir.Conditional):
            arms = (self.lowered(each, layout) for each in children[1:])
            return build.choose(self.visit(children[0]), *arms)
        is_stored = pointer.is_place or isinstance(pointer, ir.Member)
        steps: Steps = []
        if is_stored and not (isinstance(pointer, ir.Name) and pointer.variable in self.fixed):
            if holder := self.layouts.get(self.groups.of_place(pointer)):
                return self.read(pointer, holder)
            return self.unlowered(pointer).but(type=type)
        value = self.location(pointer, layout, steps).value
        return build.sequence(steps, value)

    def read(self, place: Code, layout: Layout) -> Code:
        steps: Steps = []
        loaded = self.load(self.place(place, layout, steps), place.type)
        return build.sequence(steps, loaded)

    def written(self, code: ir.Write, layout: Layout) -> Code:
        steps: Steps = []
        place = code.operand
        lanes: tuple[int, ...] = ()
        while isinstance(place, ir.Swizzle):
            lanes = tuple(place.lanes[lane] for lane in lanes) or place.lanes
            place = place.operand
        location = self.held_location(self.place(place, layout, steps), steps)

        def store(value: Code) -> Code:
            before: Steps = []
            value = self.held(value, before)
            if not lanes:
                return build.sequence([*before, self.store(location, value, code.type)], value)
            for lane, part in zip(lanes, build.lanes_of(value), strict=True):
                before.append(self.store(location.after(lane * part.type.size), part))
            return build.sequence(before, value)

        if code.operator == "=":
            return build.sequence(steps, store(self.given(code.children[1], code.type.space)))
        code = code.but(children=[code.operand, *map(self.visit, code.children[1:])])
        old = self.load(location, place.type)
        return build.sequence(steps, self.updated(code, build.swizzle(old, lanes) if lanes else old, store))

    def _note_layout(self, type: Type) -> None:
        """Offsets into a type that holds a `size_t` are right for one width only."""
        if any(part.is_pointer_sized for part in type.parts()):
            self.module.assumptions.add(NARROW_SIZES)

    def pointee(self, pointer: Code, layout: Layout, steps: Steps) -> Location:
        """Where an access through the pointer goes. The language promises that it is aligned for its type."""
        self._note_layout(pointer.type.element)
        location, alignment = self.location(pointer, layout, steps), pointer.type.element.alignment
        if gcd(location.alignment, location.displacement) >= alignment or _may_be_packed(pointer):
            return location
        return Location(layout, location.total, location.which, alignment)

    def place(self, place: Code, layout: Layout, steps: Steps) -> Location:
        if isinstance(place, ir.Name):
            self._note_layout(place.type)
            return Location.start(layout, layout.root(place.variable))
        if isinstance(place, ir.Member):
            return self.place(place.operand, layout, steps).after(place.field.offset)
        if isinstance(place, ir.Dereference):
            return self.pointee(place.operand, layout, steps)
        if isinstance(place, ir.Swizzle):
            raise Unsupported("a subscript on a swizzle in memory")
        base = (self.place if place.is_lane else self.pointee)(place.operand, layout, steps)
        return base.moved(self.visit(place.children[1]), place.type.size)

    def location(self, pointer: Code, layout: Layout, steps: Steps) -> Location:
        children = pointer.children
        if is_null(pointer):
            return Location(layout, NULL, ZERO, WIDEST)
        if isinstance(pointer, ir.Name) and pointer.variable in self.fixed:
            return self.fixed[pointer.variable]
        is_decay = isinstance(pointer, ir.Conversion) and children[0].type.kind == TypeKind.ARRAY
        if isinstance(pointer, ir.Address) or is_decay:
            return self.place(children[0], layout, steps)
        if isinstance(pointer, ir.Conversion) and children[0].type.is_pointer:
            return self.location(children[0], layout, steps)
        if isinstance(pointer, ir.Conversion):
            if layout.pointer.is_vector:
                raise Unsupported("a pointer made from an integer that may lie in several objects")
            return Location(layout, binary(build.convert(self.visit(children[0]), UINT), "^", NULL), ZERO, 1)
        if isinstance(pointer, ir.Comma):
            steps.append(self.visit(children[0]))
            return self.location(children[1], layout, steps)
        if isinstance(pointer, ir.Binary):
            self._note_layout(pointer.type.element)
            base, index = children if children[0].type.is_pointer else children[::-1]
            start = self.location(base, layout, steps)
            return start.moved(self.visit(index), pointer.type.element.size, pointer.operator)
        value = self.lowered(pointer, layout)
        if not value.type.is_vector:
            return Location(layout, value, ZERO, layout.step)
        offset, which = build.lanes_of(self.held(value, steps))
        return Location(layout, offset, which, layout.step)

    def observed(self, code: ir.Binary | ir.Conversion) -> Code | None:
        """Lower a comparison, difference or integer cast of pointers. None if they stay pointers."""
        is_relation = isinstance(code, ir.Binary) and code.operator in RELATIONS
        if not code.type.bits or not (is_relation or isinstance(code, ir.Conversion)):
            return None
        layout = next(filter(None, map(self.layout_of, code.children)), None)
        if layout is None:
            return None
        steps: Steps = []
        left, *others = (self.location(each, layout, steps) for each in code.children)
        if isinstance(code, ir.Conversion):
            return build.sequence(steps, build.convert(binary(left.total, "^", NULL), code.type))
        right = others[0]
        has_null = any(map(is_null, code.children))
        numbers = [each.which.value for each in (left, right) if isinstance(each.which, ir.Integer)]
        if len(numbers) == 2 and not has_null:
            roots = {layout.group.roots[number] for number in numbers if layout.group.roots}
            if len(roots) > 1 and all(root.is_buffer for root in roots):
                raise Unsupported("a comparison of two buffers, which Vulkan cannot tell apart")
        tests_roots = code.operator in ("==", "!=") and layout.pointer.is_vector and not has_null
        tests_null = tests_roots and Use.NULL in layout.group.uses
        if tests_null and not left.offset.is_pure:
            left = self.held_location(left, steps)
        offsets = [build.convert(each.total, INT) for each in (left, right)]
        result = binary(offsets[0], code.operator, offsets[1])
        if code.operator == "-":
            size = code.operand.type.element.size // layout.step
            result = build.convert(binary(self.opaque(result), "/", size) if size > 1 else result, code.type)
        elif tests_roots:
            of_roots = binary(left.which, code.operator, right.which)
            both, either = ("&", "|") if code.operator == "==" else ("|", "&")
            if tests_null:  # Null pointers are equal, whichever buffers they stand for.
                of_roots = binary(of_roots, either, binary(left.total, code.operator, NULL))
            result = binary(result, both, of_roots)
        return build.sequence(steps, result)


def _may_be_packed(pointer: Code) -> bool:
    """An array or union in a packed struct is not aligned for its members."""
    if isinstance(pointer, ir.Binary):
        return any(_may_be_packed(each) for each in pointer.children if each.type.is_pointer)
    is_array = isinstance(pointer, ir.Implicit) and pointer.operand.type.kind == TypeKind.ARRAY
    return is_array or isinstance(pointer, ir.UnalignedCast)
