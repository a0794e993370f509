"""Data flow that finds which values are the same in a whole work-group, and so which branches diverge."""

from collections.abc import Iterable

from clfixer.analysis.concurrency import uniformity_lattice
from clfixer.analysis.concurrency.control_divergence import DivergenceFrame
from clfixer.analysis.concurrency.convergent_calls import uniform_arguments
from clfixer.analysis.concurrency.uniformity_lattice import FROM_HOST, UNIFORM, Variation, combine, exactly
from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.pointers.points_to import is_pointer_variable
from clfixer.analysis.pointers.private_memory import follow_pointers, part_key, part_keys
from clfixer.analysis.syntax.places import is_part, is_private, root_variable
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.core.arithmetic import wrap
from clfixer.frontend import LOOPS, Kind, Node, Type, TypeKind
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import Scope

_CONVERSIONS = frozenset({Kind.IMPLICIT, Kind.CAST, Kind.PAREN})


class UniformityFrame(DivergenceFrame):
    def __init__(self, flow: Flow[Variation], function: Node, arguments: tuple[Variation, ...]) -> None:
        super().__init__(flow, function, arguments)
        pointers = [p for p, value in zip(function.parameters, arguments, strict=False) if value.targets]
        follow_pointers(flow.unit, self.slice, pointers)
        # `follow_pointers` may have added parameters to the slice.
        for parameter, value in zip(function.parameters, arguments, strict=False):
            self.store(parameter, value)
            self.state.update((key, held) for key, held in value.parts if key in value.targets)

    # Values.

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        return () if node.kind == Kind.SIZEOF else node.arguments if node.kind == Kind.CALL else node.children

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        return [argument for site in sites for argument in uniform_arguments(site)]

    @classmethod
    def describes(cls, type: Type) -> bool:
        return True

    @classmethod
    def unknown(cls, type: Type) -> Variation:
        return FROM_HOST

    def compute(self, node: Node) -> Variation:
        kind = node.kind
        if kind == Kind.NAME and node.declaration in self.state:
            return self._with_targets(self.state[node.declaration].simplified, node)
        if kind in (Kind.NAME, Kind.INTEGER, Kind.SIZEOF):
            if node.constant is not None:
                return exactly(node.constant)
            is_own = node.declaration and is_private(node.declaration)
            if node.declaration and is_own and node.declaration.owner is not self.function:
                return self._captured(node.declaration)
            return self._with_targets(UNIFORM, node) if is_own else FROM_HOST
        if kind in _CONVERSIONS:
            value = self._converted(self.evaluate(node.operand), node.type)
            return value._replace(points_to_whole=False) if kind == Kind.CAST else value
        if kind == Kind.CALL:
            return self._builtin(node, [self.evaluate(argument) for argument in node.arguments])
        if kind == Kind.STATEMENT_VALUE:
            self.execute_children(node)
            return combine(*(self.compute(each) for each in node.walk() if each.kind == Kind.NAME))
        values = [self.evaluate(child) for child in node.children]
        if kind == Kind.UNARY and node.operator != "*x":
            return self._unary(node, values[0])
        if kind == Kind.COMPOUND_LITERAL and values:
            return values[-1]
        if kind == Kind.INITIALIZERS:
            return combine(*values)._replace(parts=tuple(zip(part_keys(node), values, strict=False)))
        if kind in (Kind.UNARY, Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE) and values:
            return self._element(node, values)
        return combine(*values)

    def _captured(self, variable: Node) -> Variation:
        """A lambda sees an outer variable as it was declared, if nothing changes it."""
        is_steady = is_never_changed(self.flow.unit, variable)
        return self.evaluate(variable.initializer) if variable.initializer and is_steady else FROM_HOST

    def _with_targets(self, value: Variation, name: Node) -> Variation:
        if name.declaration in self.slice.escaped and name.type.kind == TypeKind.ARRAY:
            return value._replace(targets=value.targets | {name.declaration})
        return value

    def _element(self, node: Node, values: list[Variation]) -> Variation:
        whole = values[0]
        if variable := _pointee(node, whole):
            whole = values[0] = self.state.get(variable, UNIFORM)
            if node.kind == Kind.UNARY:
                return whole.simplified
        has_parts = whole.parts and not (whole.targets and node.kind == Kind.SUBSCRIPT)
        if has_parts and (part := dict(whole.parts).get(part_key(node))):
            return part
        loaded = combine(*values, *(self.state.get(target, UNIFORM) for target in whole.targets))
        if node.type.kind != TypeKind.ARRAY and not (node.user and node.user.operator == "&x"):
            loaded = loaded._replace(targets=loaded.targets if is_pointer(node.type) else frozenset())
        if whole.targets or node.type.space in ("private", ""):
            return loaded
        return loaded._replace(depends_on_host=True, depends_on_data=bool(loaded.scope))

    def _unary(self, node: Node, value: Variation) -> Variation:
        if node.operator == "&x":
            variable = root_variable(node.operand)
            targets = frozenset([variable] if variable and is_private(variable) else [])
            if targets and node.operand.bare.kind == Kind.NAME:
                return Variation(targets=targets, points_to_whole=True)
            return combine(value)._replace(targets=targets | value.targets)
        if node.operator == "!x":
            return self.operate(node, "==", node.type, value, exactly(0))
        if node.operator in ("-x", "~x"):
            return self.operate(node, "-", node.type, exactly(-(node.operator == "~x")), value)
        return value

    def _builtin(self, call: Node, arguments: list[Variation]) -> Variation:
        builtin = work_items.builtin_of(call)
        if builtin is None:
            return self._library(call, arguments)
        value = combine(*arguments)
        if builtin.query:
            dimension = arguments[0].constant if arguments else None
            answer = uniformity_lattice.answer(builtin.query, dimension, self.flow.launch)
        elif builtin.result is None:
            return value
        elif builtin.is_summary:
            return value._replace(scope=min(value.scope, builtin.result))
        else:
            answer = Variation(builtin.result, slopes=None, depends_on_data=builtin.is_atomic)
            answer = answer if answer.scope else FROM_HOST
        whom = "sub-group" if builtin.result == Scope.SUB_GROUP else "work-item"
        return answer.via(call, f"`{call.name}` gives each {whom} its own value")

    def _library(self, call: Node, arguments: list[Variation]) -> Variation:
        """A function without a body: it may read and write what its arguments point to."""
        if call.name in ("mul24", "mad24") and len(arguments) > 1:
            product = self.operate(call, "*", call.type, *arguments[:2])
            return self.operate(call, "+", call.type, product, (*arguments, exactly(0))[2])
        held = (self.state.get(target, UNIFORM) for each in arguments for target in each.targets)
        value = combine(*arguments, *held)
        self._write_through(value.targets, value, call)
        loads = any(is_pointer(each.type) or each.type.kind == TypeKind.OTHER for each in call.arguments)
        return value._replace(
            targets=frozenset(),
            depends_on_host=value.depends_on_host or not arguments or call.name.startswith("get_"),
            depends_on_data=value.depends_on_data or (loads and bool(value.scope)),
        )

    def _converted(self, value: Variation, type: Type) -> Variation:
        """The value after conversion to the type. A linear form that may wrap is dropped."""
        is_any_uniform = value.modulus == 1 and not value.scope
        if value.slopes is None or is_any_uniform or value.parts or is_pointer(type):
            return value
        if type.kind == TypeKind.BOOL:
            return uniformity_lattice.operate("!=", value, exactly(0), self.flow.launch)
        if type.kind != TypeKind.INTEGER:
            return combine(value)
        low, high = uniformity_lattice.spread(value, self.flow.launch, value.residue)
        fits = type.integer_bits >= 32 if value.modulus else type.limits[0] <= low and high <= type.limits[1]
        if not fits and value.constant is not None:
            return exactly(wrap(value.residue, type.integer_bits, type.signed))
        return value if fits else combine(value)

    def operate(self, node: Node, operator: str, type: Type, left: Variation, right: Variation) -> Variation:
        if is_pointer(type):
            return combine(left, right)
        return self._converted(uniformity_lattice.operate(operator, left, right, self.flow.launch), type)

    def update(self, write: Node, old: Variation, operand: Variation | None) -> Observation[Variation]:
        new = self.operate(write, write.operation, write.type, old, operand or exactly(1))
        # A bound that a loop keeps halving ends up inside the group, whatever the host starts it at.
        is_in_loop = any(region.node.kind in LOOPS for region in self._open)
        is_halved = is_in_loop and write.operation in ("/", ">>") and not new.scope
        return Observation(new._replace(depends_on_data=True) if is_halved else new, ())

    # Variables.

    def follows(self, variable: Node) -> bool:
        return variable in self.slice.writes and is_private(variable)

    def store(self, variable: Node, value: Variation | None) -> None:
        if value and value.scope:
            value = value.via(variable, f"`{variable.name}` gets its value here")
        super().store(variable, value)

    def assign(self, target: Node, value: Variation) -> None:
        place = target.bare
        path = []
        while is_part(place) and not _is_array_parameter(place.children[0].bare):
            path.append(place)
            place = place.children[0].bare
        indices = [self._peek(index) for part in path for index in part.children[1:]]
        variable = place.declaration if place.kind == Kind.NAME else None
        if variable is None:
            pieces = [self._peek(child) for child in place.children]
            variable = _pointee(place, pieces[0]) if pieces else None
            if variable is None:
                address = combine(*pieces, *indices)
                self._write_through(address.targets, combine(value, address), target)
                return
            path += [place] * (place.kind == Kind.MEMBER)
        elif not self.follows(variable):
            return
        value = self._under(value, self._control_over(variable)).via(target, f"`{variable.name}` is set here")
        self.state[variable] = self._with_part(variable, path, indices, value) if path else value

    def _control_over(self, variable: Node) -> Variation:
        # Work-items that have returned no longer read this function's variables, so they do not count.
        is_own = variable.owner is self.function
        return self._control_of([each for each in self._regions() if not is_own or each != self._whole])

    def _with_part(
        self, variable: Node, path: list[Node], indices: list[Variation], value: Variation
    ) -> Variation:
        old = self.state.get(variable, UNIFORM)
        key = part_key(path[-1])
        parts = {} if key is None else dict(old.parts)
        if key is not None:
            parts[key] = combine(parts.get(key, old), value, *indices) if path[1:] else value
        return combine(old, value, *indices)._replace(parts=tuple(parts.items()))

    def _write_through(self, targets: Iterable[Node], value: Variation, writer: Node) -> None:
        for target in targets:
            new = self._under(value._replace(targets=frozenset()), self._control_of(self._regions()))
            new = new.via(writer, f"`{target.name}` is set through a pointer here")
            self.state[target] = combine(self.state.get(target, UNIFORM), new)

    def call(self, node: Node, callee: Node) -> Variation:
        if not self.flow.wants(callee) and not self.slice.is_needed(node):
            self.execute_children(node)
            return UNIFORM
        arguments = [self.evaluate(argument) for argument in node.arguments]
        passed = tuple(
            self._with_contents(value).via(argument, f"it is passed to `{callee.name}` here")
            for argument, value in zip(node.arguments, arguments, strict=True)
        )
        frame = self.flow.enter(callee, passed) if callee.body else None
        if not isinstance(frame, UniformityFrame):
            return self._library(node, arguments)
        self.callees[node] = frame
        for variable, value in frame.outputs.items():
            if isinstance(variable, Node) and value != self.state.get(variable, UNIFORM):
                self.state[variable] = self._under(value, self._control_over(variable))
        return (frame.result or UNIFORM).simplified.via(node, f"`{callee.name}` returns it")

    def _with_contents(self, pointer: Variation) -> Variation:
        """Pass the values of the variables that a pointer may point to along with it, as its `parts`."""
        contents = [(each, self.state.get(each, UNIFORM)) for each in sorted(pointer.targets, key=id)]
        return pointer._replace(parts=tuple(contents)) if contents else pointer


def _pointee(place: Node, pointer: Variation) -> Node | None:
    """The one variable that `*pointer` is, or that `pointer->field` is in."""
    is_direct = place.kind in (Kind.UNARY, Kind.MEMBER) and pointer.points_to_whole and not pointer.scope
    return next(iter(pointer.targets)) if is_direct and len(pointer.targets) == 1 else None


def _is_array_parameter(node: Node) -> bool:
    return node.kind == Kind.NAME and node.declaration is not None and is_pointer_variable(node.declaration)
