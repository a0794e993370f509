"""Rewrites each access and each pointer of the groups that become arrays of words."""

from clfixer.lowering.emulation.memory import builtins
from clfixer.lowering.emulation.memory.arrays import RootArrays
from clfixer.lowering.emulation.memory.groups import Group, Groups, Use
from clfixer.lowering.emulation.memory.layout import Layout
from clfixer.lowering.emulation.memory.pointers import NULL, Pointers
from clfixer.lowering.emulation.memory.words import Words
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import EMPTY, Code, Function, Unsupported, Variable
from clfixer.lowering.ir.packing import image, image_initializer
from clfixer.lowering.ir.types import INT, Type
from clfixer.lowering.rewriter import Job, Retyper, Steps

_PLACES = (ir.Name, ir.Subscript, ir.Member, ir.Dereference)


class Offsets(Retyper):
    def __init__(self, job: Job, groups: Groups, found: dict[Group, Layout]) -> None:
        super().__init__(job)
        self._groups = groups
        self._arrays = RootArrays(self, list(found.values()))
        self._words = Words(self, self._arrays)
        self._pointers = Pointers(self, groups, found)

    def finish(self) -> None:
        self._arrays.finish()

    def replacement(self, type: Type) -> Type | None:
        """Replaces only pointers that are kept in memory. The others get the type of their own group."""
        layout = self._pointers.layout(self._groups.target(type.space)) if type.is_pointer else None
        return layout.pointer if layout else None

    def declared(self, declaration: Code) -> Code:
        return declaration

    def enter(self, function: Function) -> None:
        function.result = self._type_of(function, function.result)
        for index, parameter in enumerate(function.parameters):
            if function.is_kernel and (layout := self._pointers.layout_of_holder(parameter, parameter.type)):
                function.parameters[index] = self._buffer(parameter, layout)
            elif layout := self._pointers.layout(self._groups.of_variable(parameter)):
                function.parameters[index] = given = Variable(parameter.name, parameter.type)
                self.prologue.append(self._flattened(parameter, layout, ir.Name(given)))
            else:
                self._retype_variable(parameter)

    def _buffer(self, parameter: Variable, layout: Layout) -> Variable:
        root = next(each for each in layout.group.roots if each.variable is parameter)
        words = self._arrays.own[root]
        start = self._pointers.start(layout, root)
        if Use.NULL in layout.group.uses:
            is_passed = ir.NonNull(INT, ir.Name(words))
            start = start._replace(offset=build.choose(is_passed, start.offset, NULL))
        elif parameter not in self._groups.reassigned:
            self._pointers.fixed[parameter] = start
            return words
        self._retype_variable(parameter)
        parameter.name += "_at"
        self.prologue.append(build.declare(parameter, self._pointers.value(start)))
        return words

    def _type_of(self, holder: Variable | Function, type: Type) -> Type:
        layout = self._pointers.layout_of_holder(holder, type)
        return layout.pointer if layout else self.retype_within(type)

    def _retype_variable(self, variable: Variable) -> None:
        variable.type = self._type_of(variable, variable.type)
        if not variable.type.is_pointer:
            variable.qualifiers = variable.qualifiers.replace("restrict", "").strip()

    def visit(self, code: Code) -> Code:
        pointers = self._pointers
        if isinstance(code, ir.Integer):
            return code
        if isinstance(code, ir.Definition):
            return self._variable(code)
        if code.type.is_pointer:
            layout = pointers.layout_of(code)
            if layout:
                return pointers.lowered(code, layout)
        if isinstance(code, ir.Write):
            if layout := pointers.layout(self._groups.of_place(code.operand)):
                return self._write(code, layout)
        elif isinstance(code, ir.Call):
            return self.call(code)
        elif isinstance(code, _PLACES) and not code.is_lane:
            if layout := pointers.layout(self._groups.of_place(code)):
                steps: Steps = []
                loaded = self._words.load(pointers.place(code, layout, steps), code.type)
                return build.sequence(steps, loaded)
        elif isinstance(code, (ir.Binary, ir.Conversion)) and code.operand.type.is_pointer:
            if result := pointers.observed(code):
                return result
        elif isinstance(code, ir.Return) and code.children and self.function:
            return code.but(children=[self._given(code.operand, self.function)])
        elif isinstance(code, ir.Initializers):
            children = [self._given(each, each.type.space) for each in code.children]
            return code.but(type=self.retype(code.type), children=children)
        return self.unlowered(code)

    def unlowered(self, code: Code) -> Code:
        """The node itself, with its children lowered."""
        children = tuple(map(self.visit, code.children))
        type = self.retype_within(code.type) if code.type.is_pointer else self.retype(code.type)
        is_same = type is code.type and children == code.children
        return code if is_same else code.but(type=type, children=children)

    def _given(self, value: Code, holder: Variable | Function | str) -> Code:
        """The value in the form that the variable, result or stored pointer takes."""
        layout = self._pointers.layout_of_holder(holder, value.type)
        return self._pointers.lowered(value, layout) if layout else self.visit(value)

    def _variable(self, code: ir.Definition) -> Code:
        variable = code.variable
        if layout := self._pointers.layout(self._groups.of_variable(variable)):
            if variable.space != "constant":
                return self._flattened(variable, layout, self.visit(code.operand) if code.children else None)
            words, data = self._arrays.own[self._pointers.root(layout, variable)], image(code.operand)
            if data is None:
                raise Unsupported(f"the initialiser of `{variable.name}`")
            declaration = build.declare(words, image_initializer(data, words.type))
            if self.function is None:
                return declaration.operand
            self.declarations.append(declaration)
            return EMPTY
        values = [self._given(each, variable) for each in code.children]
        self._retype_variable(variable)
        return code.but(type=variable.type, children=values)

    def _flattened(self, variable: Variable, layout: Layout, value: Code | None) -> Code:
        """Store the initial value. The words are declared at the top, where every pointer's use sees them."""
        if self.function is None or variable.storage:
            raise Unsupported(f"the program-scope variable `{variable.name}`")
        root = self._pointers.root(layout, variable)
        self.declarations.append(build.declare(self._arrays.own[root]))
        return self._words.store(self._pointers.start(layout, root), value) if value else EMPTY

    def _write(self, code: ir.Write, layout: Layout) -> Code:
        steps: Steps = []
        place, words = code.operand, self._words
        lanes: tuple[int, ...] = ()
        while isinstance(place, ir.Swizzle):
            lanes = tuple(place.lanes[lane] for lane in lanes) or place.lanes
            place = place.operand
        location = words.held(self._pointers.place(place, layout, steps), steps)

        def store(value: Code) -> Code:
            before: Steps = []
            value = self.held(value, before)
            if not lanes:
                return build.sequence([*before, words.store(location, value)], value)
            for lane, part in zip(lanes, build.lanes_of(value), strict=True):
                before.append(words.store(location.after(lane * part.type.size), part))
            return build.sequence(before, value)

        code = code.but(children=[code.operand, *map(self.visit, code.children[1:])])
        if code.operator == "=":
            return build.sequence(steps, store(code.children[1]))
        old = words.load(location, place.type)
        return build.sequence(steps, self.updated(code, build.swizzle(old, lanes) if lanes else old, store))

    def call(self, code: Code) -> Code:
        if isinstance(code, ir.FunctionCall):
            callee = code.function
            arguments = list(map(self._given, code.children, callee.parameters))
            arrays = [build.decayed(self._arrays.array(root)) for root in self._arrays.passed[callee]]
            return code.but(type=callee.result, children=arguments + arrays)
        assert isinstance(code, ir.BuiltinCall)
        found = [self._pointers.layout_of(each) if each.type.is_pointer else None for each in code.children]
        index, layout = next(((at, each) for at, each in enumerate(found) if each), (0, None))
        if layout is None:
            return self.unlowered(code)
        if sum(map(bool, found)) > 1:
            raise Unsupported(f"`{code.name}` on memory that is addressed by words")
        steps: Steps = []
        location = self._pointers.pointee(code.children[index], layout, steps)
        arguments = [each if at == index else self.visit(each) for at, each in enumerate(code.children)]
        return build.sequence(
            steps, builtins.lower_call(self, self._words, code.but(children=arguments), index, location)
        )
