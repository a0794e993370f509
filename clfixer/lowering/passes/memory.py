"""Turns memory into arrays of words and pointers into offsets, since Vulkan has neither bytes nor addresses.

Its parts are in `emulation/memory/`.
"""

from clfixer.lowering import NULL_FLAG_PREFIX
from clfixer.lowering.emulation.memory.addresses import NULL, packed_constant
from clfixer.lowering.emulation.memory.arrays import RootArrays
from clfixer.lowering.emulation.memory.groups import Groups, Root, Use
from clfixer.lowering.emulation.memory.layout import Layout, layouts, needs_words, parts_of
from clfixer.lowering.emulation.memory.pointers import Pointers
from clfixer.lowering.emulation.memory.specialising import specialise
from clfixer.lowering.emulation.memory.words import ZERO, Location
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import EMPTY, Code, Function, Unsupported, Variable
from clfixer.lowering.ir.packing import ends_in_zeros, image, image_initializer
from clfixer.lowering.ir.types import INT, UINT, Type, array, word_struct

_PLACES = (ir.Name, ir.Subscript, ir.Member, ir.Dereference)


def _may_be_null(root: Root) -> bool:
    return root.is_buffer and root.space != "local"


class Memory(Pointers):
    needs_absent = (features.ASYNC_COPY, features.UNION, features.POINTER_IN_ARGUMENT, *features.UNPREPARED)
    removes = (features.SMALL_BUFFER, features.SMALL_STORE, *features.COMPUTED_POINTERS)
    introduces = (
        *(features.SMALL_INTEGER, features.AGGREGATE, features.AGGREGATE_COPY),
        *(features.BARE_DIVISION, features.COMMA_STATEMENT, features.DEEP_LOOP_NEST),
    )

    def run(self, functions: list[Function]) -> None:
        module, target, private_too = self.module, self.target, self.plan.private_arrays
        self.groups = self._grouped()
        # A copy has objects of its own, which its callees may in turn come to share.
        while specialise(module, self.groups, lambda group: needs_words(group, target, private_too)):
            self.groups = self._grouped()
        self.fixed, module.has_null_flags = {}, self.plan.new_arguments
        self.layouts = layouts(self.groups, target, private_too)
        records = (part.record for group in self.groups.all() for part in parts_of(group) if part.definition)
        self.declared = {field: field.type for record in records for field in record.fields}
        self.arrays = RootArrays(self, list(self.layouts.values()))
        super().run(module.functions)
        self.arrays.finish()

    def _grouped(self) -> Groups:
        groups = Groups(self.module)
        for group in groups.all() if self.plan.new_arguments else ():
            # A null buffer shows in a comparison or in its address, and only an offset can stand for one.
            if group.uses & {Use.NULL, Use.EXPOSED} and any(map(_may_be_null, group.roots)):
                group.uses |= {Use.NULL, Use.COMPUTED}
        return groups

    def replacement(self, type: Type) -> Type | None:
        """Replaces only pointers that are kept in memory. The others get the type of their own group."""
        layout = self.layouts.get(self.groups.target(type.space)) if type.is_pointer else None
        return layout.pointer if layout else None

    def enter(self, function: Function) -> None:
        function.result = self._type_of(function, function.result)
        for index, parameter in enumerate(tuple(function.parameters)):
            if function.is_kernel and (layout := self.layout_of_holder(parameter, parameter.type)):
                function.parameters[index] = self._buffer(parameter, layout)
            elif layout := self.layouts.get(self.groups.of_variable(parameter)):
                function.parameters[index] = self._argument(parameter, layout)
            else:
                self._retype_variable(parameter)

    def _argument(self, parameter: Variable, layout: Layout) -> Variable:
        """Copy a value that is passed into words. Only a kernel still takes a large one."""
        type = parameter.type
        if type.size <= features.LARGEST_SPLIT_COPY or type.size % 4 or features.holds_pointer(type):
            given = Variable(parameter.name, self._type_of(parameter, type))
            self.prologue.append(self._flattened(parameter, layout, ir.Name(given)))
            return given
        self._flattened(parameter, layout, None)
        given, index = Variable(parameter.name, word_struct(type.size)), self.temporary(UINT)
        word = build.subscript(build.member(ir.Name(given), 0), index)
        store = self.store(self.place(ir.Name(parameter), layout, []).moved(index, 4), word)
        self.prologue.append(build.loop(index, ZERO, build.number(type.size // 4, UINT), 1, store))
        return given

    def _buffer(self, parameter: Variable, layout: Layout) -> Variable:
        root = layout.root(parameter)
        words = self.arrays.own[root]
        start = Location.start(layout, root)
        if Use.NULL in layout.group.uses:
            is_passed: Code = ir.NonNull(INT, ir.Name(words))
            if self.plan.new_arguments and _may_be_null(root) and (kernel := self.function):
                flag = Variable(NULL_FLAG_PREFIX + parameter.name, UINT)
                self.module.add_argument(kernel, kernel.parameters.index(parameter), flag)
                is_passed = ir.Name(flag)
            start = start._replace(offset=build.choose(is_passed, start.offset, NULL))
        elif parameter not in self.groups.reassigned:
            self.fixed[parameter] = start
            return words
        if holder := self.layouts.get(self.groups.of_variable(parameter)):
            self.prologue.append(self._flattened(parameter, holder, start.value))
            return words
        self._retype_variable(parameter)
        parameter.name += "_at"
        self.prologue.append(build.declare(parameter, start.value))
        return words

    def _type_of(self, holder: Variable | Function, type: Type) -> Type:
        layout = self.layout_of_holder(holder, type)
        return layout.pointer if layout else self.retype_within(type)

    def _retype_variable(self, variable: Variable) -> None:
        variable.type = self._type_of(variable, variable.type)
        if not variable.type.is_pointer:
            variable.qualifiers = variable.qualifiers.replace("restrict", "").strip()

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.Integer):
            return code
        if isinstance(code, ir.Definition):
            return self._variable(code)
        if code.type.is_pointer and (layout := self.layout_of(code)):
            return self.lowered(code, layout)
        if isinstance(code, ir.Write):
            if layout := self.layouts.get(self.groups.of_place(code.operand)):
                return self.written(code, layout)
        elif isinstance(code, ir.Call):
            return self.call(code)
        elif isinstance(code, _PLACES) and not code.is_lane:
            if layout := self.layouts.get(self.groups.of_place(code)):
                return self.read(code, layout)
        elif isinstance(code, (ir.Binary, ir.Conversion)) and code.operand.type.is_pointer:
            if result := self.observed(code):
                return result
        elif isinstance(code, ir.Return) and code.children and self.function:
            return code.but(children=[self.given(code.operand, self.function)])
        elif isinstance(code, ir.Initializers):
            children = [self.given(each, each.type.space) for each in code.children]
            return code.but(type=self.retype(code.type), children=children)
        return self.unlowered(code)

    def _variable(self, code: ir.Definition) -> Code:
        variable = code.variable
        if layout := self.layouts.get(self.groups.of_variable(variable)):
            if variable.space != "constant":
                value = self.given(code.operand, variable) if code.children else None
                return self._flattened(variable, layout, value)
            words, data = self.arrays.own[layout.root(variable)], image(code.operand, self._packed_constant)
            if data is None:
                raise Unsupported(f"the initialiser of `{variable.name}`")
            declaration = _table(words, data)
            if self.function is None:
                return declaration.operand
            self.declarations.append(declaration)
            return EMPTY
        values = [self.given(each, variable) for each in code.children]
        self._retype_variable(variable)
        return code.but(type=variable.type, children=values)

    def _packed_constant(self, pointer: Code) -> int | None:
        layout = self.layouts[self.groups.target(pointer.type.space)]
        location = self.location(pointer, layout, [])
        return packed_constant(location.total, location.which, layout)

    def _flattened(self, variable: Variable, layout: Layout, value: Code | None) -> Code:
        """Store the initial value. The words are declared at the top, where every pointer's use sees them."""
        if self.function is None or variable.storage:
            raise Unsupported(f"the program-scope variable `{variable.name}`")
        root = layout.root(variable)
        self.declarations.append(build.declare(self.arrays.own[root]))
        return self.store(Location.start(layout, root), value, root.type) if value else EMPTY


def _table(words: Variable, data: bytes) -> Code:
    """A 1 follows where the table would end in many zeros."""
    data = data.ljust(words.type.size, b"\0")
    if ends_in_zeros(data, words.type):
        words.type = array(words.type.element, words.type.count + 1)
        data += b"\1"
    return build.declare(words, image_initializer(data, words.type))
