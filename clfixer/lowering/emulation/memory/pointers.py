"""Turns pointers and places into locations, and locations into the integers that stand for pointers."""

from math import gcd
from typing import TYPE_CHECKING

from clfixer.frontend.tree import COMPARISONS, TypeKind
from clfixer.lowering import NARROW_SIZES
from clfixer.lowering.emulation.memory.groups import Group, Groups, Root
from clfixer.lowering.emulation.memory.layout import Layout
from clfixer.lowering.emulation.memory.words import Location
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.features import is_null
from clfixer.lowering.ir.nodes import Code, Function, Unsupported, Variable
from clfixer.lowering.ir.types import INT, UINT, Type
from clfixer.lowering.rewriter import Steps

if TYPE_CHECKING:
    from clfixer.lowering.emulation.memory.offsets import Offsets

NULL = build.number(1 << 31, UINT)
"""A null pointer's offset. An address as an integer is its offset with this bit flipped, so null is 0."""
_ZERO = build.number(0, UINT)
_WIDEST = 16


class Pointers:
    def __init__(self, rewriter: "Offsets", groups: Groups, layouts: dict[Group, Layout]) -> None:
        self._rewriter = rewriter
        self._groups = groups
        self._layouts = layouts
        self.fixed: dict[Variable, Location] = {}
        """The buffer arguments that are never assigned, and so need no variable for their offset."""

    def layout(self, group: Group | None) -> Layout | None:
        return self._layouts.get(group) if group else None

    def layout_of(self, pointer: Code) -> Layout | None:
        return self.layout(self._groups.of_pointer(pointer))

    def layout_of_holder(self, holder: Variable | Function | str, type: Type) -> Layout | None:
        return self.layout(self._groups.target(holder)) if type.is_pointer else None

    @staticmethod
    def root(layout: Layout, variable: Variable) -> Root:
        return next(root for root in layout.group.roots if root.variable is variable)

    @staticmethod
    def start(layout: Layout, root: Root) -> Location:
        return Location(layout, _ZERO, build.number(layout.group.roots.index(root), UINT), _WIDEST)

    @staticmethod
    def value(location: Location) -> Code:
        type = location.layout.pointer
        return build.join(type, [location.total, location.which][: type.count])

    def lowered(self, pointer: Code, layout: Layout) -> Code:
        """The integers that stand for a pointer."""
        children, type = pointer.children, layout.pointer
        if isinstance(pointer, ir.Call):
            return self._rewriter.call(pointer)
        if isinstance(pointer, ir.Assign):
            return build.assign(*(self.lowered(each, layout) for each in children))
        if isinstance(pointer, ir.Conditional):
            return build.choose(
                self._rewriter.visit(children[0]), *(self.lowered(each, layout) for each in children[1:])
            )
        if pointer.is_place and not (isinstance(pointer, ir.Name) and pointer.variable in self.fixed):
            return self._rewriter.unlowered(pointer).but(type=type)
        steps: Steps = []
        value = self.value(self._location(pointer, layout, steps))
        return build.sequence(steps, value)

    def _note_layout(self, type: Type) -> None:
        """Offsets into a type that holds a `size_t` are right for one width only."""
        if any(part.is_pointer_sized for part in type.parts()):
            self._rewriter.module.assumptions.add(NARROW_SIZES)

    def pointee(self, pointer: Code, layout: Layout, steps: Steps) -> Location:
        """Where an access through the pointer goes. The language promises that it is aligned for its type."""
        self._note_layout(pointer.type.element)
        location, alignment = self._location(pointer, layout, steps), pointer.type.element.alignment
        if gcd(location.alignment, location.displacement) >= alignment or _may_be_packed(pointer):
            return location
        return Location(layout, location.total, location.which, alignment)

    def place(self, place: Code, layout: Layout, steps: Steps) -> Location:
        if isinstance(place, ir.Name):
            self._note_layout(place.type)
            return self.start(layout, self.root(layout, place.variable))
        if isinstance(place, ir.Member):
            return self.place(place.operand, layout, steps).after(place.field.offset)
        if isinstance(place, ir.Dereference):
            return self.pointee(place.operand, layout, steps)
        if isinstance(place, ir.Swizzle):
            raise Unsupported("a subscript on a swizzle in memory")
        base = (self.place if place.is_lane else self.pointee)(place.operand, layout, steps)
        return base.moved(self._rewriter.visit(place.children[1]), place.type.size)

    def _location(self, pointer: Code, layout: Layout, steps: Steps) -> Location:
        children, visit = pointer.children, self._rewriter.visit
        if is_null(pointer):
            return Location(layout, NULL, _ZERO, _WIDEST)
        if isinstance(pointer, ir.Name) and pointer.variable in self.fixed:
            return self.fixed[pointer.variable]
        if isinstance(pointer, ir.Address) or (
            isinstance(pointer, ir.Conversion) and children[0].type.kind == TypeKind.ARRAY
        ):
            return self.place(children[0], layout, steps)
        if isinstance(pointer, ir.Conversion) and children[0].type.is_pointer:
            return self._location(children[0], layout, steps)
        if isinstance(pointer, ir.Conversion):
            if layout.pointer.is_vector:
                raise Unsupported("a pointer made from an integer that may lie in several objects")
            return Location(layout, binary(build.convert(visit(children[0]), UINT), "^", NULL), _ZERO, 1)
        if isinstance(pointer, ir.Comma):
            steps.append(visit(children[0]))
            return self._location(children[1], layout, steps)
        if isinstance(pointer, ir.Binary):
            self._note_layout(pointer.type.element)
            base, index = children if children[0].type.is_pointer else children[::-1]
            return self._location(base, layout, steps).moved(
                visit(index), pointer.type.element.size, pointer.operator
            )
        value = self.lowered(pointer, layout)
        if not value.type.is_vector:
            return Location(layout, value, _ZERO, layout.step)
        offset, which = build.lanes_of(self._rewriter.held(value, steps))
        return Location(layout, offset, which, layout.step)

    def observed(self, code: ir.Binary | ir.Conversion) -> Code | None:
        """Lower a comparison, difference or integer cast of pointers. None if they stay pointers."""
        if not (
            code.type.bits
            and (isinstance(code, ir.Conversion) or code.operator in COMPARISONS or code.operator == "-")
        ):
            return None
        layout = next(filter(None, map(self.layout_of, code.children)), None)
        if layout is None:
            return None
        steps: Steps = []
        left, *others = (self._location(each, layout, steps) for each in code.children)
        if isinstance(code, ir.Conversion):
            return build.sequence(steps, build.convert(binary(left.total, "^", NULL), code.type))
        right = others[0]
        numbers = [each.which.value for each in (left, right) if isinstance(each.which, ir.Integer)]
        if len(numbers) == 2 and not any(map(is_null, code.children)):
            roots = {layout.group.roots[number] for number in numbers if layout.group.roots}
            if len(roots) > 1 and all(root.is_buffer for root in roots):
                raise Unsupported("a comparison of two buffers, which Vulkan cannot tell apart")
        offsets = [build.convert(each.total, INT) for each in (left, right)]
        result = binary(offsets[0], code.operator, offsets[1])
        if code.operator == "-":
            size = code.operand.type.element.size // layout.step
            result = build.convert(
                binary(self._rewriter.opaque(result), "/", size) if size > 1 else result, code.type
            )
        elif code.operator in ("==", "!=") and layout.pointer.is_vector:
            result = binary(
                result, "&" if code.operator == "==" else "|", binary(left.which, code.operator, right.which)
            )
            if any(map(is_null, code.children)):
                result = result.operand
        return build.sequence(steps, result)


def _may_be_packed(pointer: Code) -> bool:
    """An array or union in a packed struct is not aligned for its members."""
    if isinstance(pointer, ir.Binary):
        return any(_may_be_packed(each) for each in pointer.children if each.type.is_pointer)
    is_array = isinstance(pointer, ir.Implicit) and pointer.operand.type.kind == TypeKind.ARRAY
    return is_array or isinstance(pointer, ir.UnionView)
