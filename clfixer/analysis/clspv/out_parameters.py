"""Carries the optimiser's ranges through `f(&x)`: clspv inlines such calls and puts `x` in a register."""

from collections.abc import Mapping

from clfixer.analysis.clspv.known_expressions import Key, KnownExpressionsFrame
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.slicing import Slice
from clfixer.analysis.values.ranges import Range
from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import Kind, Node, TypeKind


def _out_parameters(function: Node) -> list[Node]:
    pointees = {each: each.type.element for each in function.parameters if each.type.kind == TypeKind.POINTER}
    integers = (each for each, type in pointees.items() if type.kind == TypeKind.INTEGER)
    return [each for each in integers if pointees[each].space in ("private", "generic")]


def _pointee(parameter: Node) -> Key:
    return parameter, "*x"


def _addressed(argument: Node) -> Node | None:
    """The `x` of `&x`."""
    if argument.type.kind != TypeKind.POINTER or argument.bare.operator != "&x":
        return None
    name = argument.bare.operand.bare if argument.bare.type.element.kind == TypeKind.INTEGER else None
    return name if name and name.kind == Kind.NAME else None


class OutParameterFlow(Flow[Range]):
    @lazy
    def out_parameters(self) -> Mapping[Node, list[Node]]:
        return LazyTable(_out_parameters)

    def teaches(self, function: Node) -> bool:
        return super().teaches(function) or bool(self.out_parameters[function])

    def extend(self, function: Node, part: Slice) -> None:
        for parameter in self.out_parameters[function]:
            part.follow(parameter)
            for use in self.unit.uses(parameter):
                write = use.user.user if use.user and use.user.operator == "*x" else None
                if write and write.is_write:
                    part.writing.add(write)
                    part.mark(write)
                    part.need(write.children[1:])
        for call in [node for node in part.relevant if node.kind == Kind.CALL]:
            if call.declaration and call.declaration.body and self.out_parameters[call.declaration]:
                part.need([call, *filter(None, map(_addressed, call.arguments))])


class OutParameterFrame(KnownExpressionsFrame):
    flow: OutParameterFlow
    operators_with_effects = KnownExpressionsFrame.operators_with_effects | {"&x"}

    def __init__(self, flow: Flow[Range], function: Node, arguments: tuple[Range, ...]) -> None:
        super().__init__(flow, function, arguments)
        self._pointers = self.flow.out_parameters[function]
        for parameter, value in zip(function.parameters, arguments, strict=False):
            if parameter in self._pointers and value != self.unknown(parameter.type):
                self.remember(_pointee(parameter), value)

    def follows(self, variable: Node) -> bool:
        is_addressed = variable in self.slice.escaped and variable.type.kind == TypeKind.INTEGER
        return (is_addressed and variable.type.space == "private") or super().follows(variable)

    def compute(self, node: Node) -> Range:
        if node.operator == "&x" and (name := _addressed(node)) and name.declaration:
            # Whoever gets the address may change the variable. A call puts back what it left there.
            value = self.evaluate(name)
            self.store(name.declaration, None)
            return value
        if parameter := self._pointed_at(node):
            return self.state.get(_pointee(parameter)) or self.unknown(node.type)
        if node.kind == Kind.IMPLICIT and _addressed(node):
            return self.evaluate(node.operand)
        return super().compute(node)

    def assign(self, target: Node, value: Range) -> None:
        if parameter := self._pointed_at(target.bare):
            self.remember(_pointee(parameter), value)
        else:
            super().assign(target, value)

    def _pointed_at(self, node: Node) -> Node | None:
        pointer = node.operand.bare.declaration if self._pointers and node.operator == "*x" else None
        return pointer if pointer in self._pointers else None

    def call(self, node: Node, callee: Node) -> Range:
        result = super().call(node, callee)
        if self.flow.out_parameters[callee] and (frame := self.callees.get(node)):
            for parameter, argument in zip(callee.parameters, node.arguments, strict=False):
                left = frame.state.get(_pointee(parameter))
                if left and (name := _addressed(argument)) and name.declaration:
                    self.store(name.declaration, left)
        return result
