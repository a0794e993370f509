"""Lifting functions, with all that they call and read."""

import re
from collections.abc import Iterable

from clfixer.core.lazy import lazy
from clfixer.frontend import details
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering.ir import build
from clfixer.lowering.ir.lifting import type_lifter
from clfixer.lowering.ir.lifting.hints import Hints
from clfixer.lowering.ir.lifting.pragmas import FloatingPragmas
from clfixer.lowering.ir.lifting.statements import StatementLifter
from clfixer.lowering.ir.nodes import EMPTY, PRAGMA, Code, Function, Global, Module, Unsupported, Variable


def lift(unit: Unit, declarations: Iterable[Node]) -> Module:
    lifter = ModuleLifter(unit)
    for node in declarations:
        if node.kind == Kind.FUNCTION:
            lifter.function(node.declaration or node)
        elif node.kind == Kind.VARIABLE:
            lifter.variable(node)
    return lifter.module


class ModuleLifter:
    def __init__(self, unit: Unit) -> None:
        self.module = Module()
        self.types = type_lifter.TypeLifter()
        self.pragmas = unit.analysis(FloatingPragmas)
        self.in_static_initializer = False
        self._unit = unit
        self._declarations = unit.declarations
        self._variables: dict[Node, Variable] = {}
        self._functions: dict[Node, Function | None] = {}

    def function(self, node: Node) -> Function:
        if node not in self._functions:
            self._functions[node] = None
            self._functions[node] = self._function(node)
        function = self._functions[node]
        if function is None:
            raise Unsupported(f"the recursion through `{node.name}`")
        return function

    def variable(self, node: Node) -> Variable:
        if node not in self._variables:
            self._variables[node] = self._variable(node)
            if node.owner is None and node.kind == Kind.VARIABLE:
                lifter = StatementLifter(self, node)
                was_static = self.in_static_initializer
                declaration = lifter.variable(node)
                self.in_static_initializer = was_static
                lifter.hints.finish()
                file = node.span.file
                self.module.globals.append(Global(declaration, file, file.line_of(node.start)))
        return self._variables[node]

    def without_names(self, text: str) -> str:
        """An attribute or pragma with the values of the constants and typedefs that it names."""
        return re.sub(r"(?<![\w\"])[A-Za-z_]\w*(?!\w|\()", lambda word: self._meaning(word[0]), text)

    def _meaning(self, word: str) -> str:
        node = self._named.get(word)
        if node and node.kind == Kind.ENUMERATOR:
            return str(details.enumerator_value(node))
        if node and node.kind == Kind.TYPEDEF:
            return self.types[node.type].name or word
        local = (each.constant for each in reversed(self._variables.values()) if each.name == word)
        value = next(local, node.initializer.constant if node and node.initializer else None)
        return word if value is None else str(value)

    @lazy
    def _named(self) -> dict[str, Node]:
        enumerators = [
            each for node in self._declarations if node.kind == Kind.ENUM for each in node.children
        ]
        return {node.name: node for node in self._declarations + enumerators if node.kind != Kind.RECORD}

    def _variable(self, node: Node) -> Variable:
        if node.storage == "extern":
            raise Unsupported(f"the `extern` variable `{node.name}`")
        written = node.type
        if node.kind == Kind.PARAMETER and written.kind == TypeKind.ARRAY:
            type = self.types.pointer_to(written.element, self._unit.size_t_bits // 8, written)
            return Variable(node.name or "unused", type)
        space = type_lifter.space(written)
        variable = Variable(
            node.name or "unused", self.types[written], space, type_lifter.qualifiers(written)
        )
        variable.storage = node.storage
        if node.attributes and node.kind == Kind.VARIABLE:
            variable.attributes = self.without_names(", ".join(Hints(node).attributes()))
        return variable

    def _function(self, node: Node) -> Function:
        lifter = StatementLifter(self, node)
        parameters = [self.variable(each) for each in node.parameters]
        body = lifter.statement(node.body) if node.body else EMPTY
        lifter.hints.finish()
        if node.body and (pragmas := self.pragmas.before(node)):
            body = build.block([*(Code(PRAGMA, text=text) for text in pragmas), *body.children])
        file = node.span.file
        function = Function(
            node.name,
            self.types[node.type.element],
            parameters,
            body,
            file,
            file.line_of(node.start),
            node.is_kernel,
            " ".join(word for word in (node.storage, "inline" * node.is_inline) if word),
            list(map(self.without_names, self._attributes(node, lifter.hints))),
        )
        self.module.functions.append(function)
        return function

    def _attributes(self, function: Node, hints: Hints) -> list[str]:
        """With those that it inherits from a prototype, which clang does not repeat."""
        found = hints.attributes()
        for other in self._prototypes.get(function, ()):
            found += Hints(other).attributes()
        return list(dict.fromkeys(found))

    @lazy
    def _prototypes(self) -> dict[Node | None, list[Node]]:
        found: dict[Node | None, list[Node]] = {}
        for node in self._declarations:
            if node.kind == Kind.FUNCTION and node.declaration is not node:
                found.setdefault(node.declaration, []).append(node)
        return found
