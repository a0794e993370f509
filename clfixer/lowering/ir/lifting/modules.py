"""Lifts functions into a module, with all that they call and read."""

from collections.abc import Iterable, Iterator

from clfixer.core.lazy import lazy
from clfixer.frontend import details, lexer
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting import type_lifter
from clfixer.lowering.ir.lifting.hints import Hints
from clfixer.lowering.ir.lifting.pragmas import FloatingPragmas
from clfixer.lowering.ir.lifting.statements import StatementLifter
from clfixer.lowering.ir.nodes import EMPTY, Function, Global, Module, Unsupported, Variable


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

    def without_names(self, text: str, place: Node) -> str:
        """An attribute or pragma with values in place of the constants and typedefs among its arguments."""
        data = text.encode()
        code = lexer.blank_comments(data)
        for token in reversed(lexer.tokens(code, code.find(b"("), len(code)) if b"(" in code else []):
            if lexer.WORD.match(token.text) and not code.startswith(b"(", token.end):
                meaning = self._meaning(token.text.decode(), place)
                data = data[: token.start] + meaning.encode() + data[token.end :]
        return data.decode()

    def _meaning(self, word: str, place: Node) -> str:
        node = next((each for each in self._in_scope(place) if each.name == word), None)
        if node and node.kind == Kind.ENUMERATOR:
            return str(details.enumerator_value(node))
        if node and node.kind == Kind.TYPEDEF:
            return self.types[node.type].name or word
        value = node.initializer.constant if node and node.initializer else None
        return word if value is None else str(value)

    def _in_scope(self, place: Node) -> Iterator[Node]:
        """The variables, typedefs and enumerators that can be named there, innermost first."""
        earlier: list[Node] = []
        for outer in place.ancestors():
            before = outer.children[: outer.children.index(place)] if place in outer.children else []
            for each in reversed(before):
                earlier += reversed(each.children) if each.kind == Kind.DECLARATION else [each]
            place = outer
        for node in earlier + self._declarations:
            if node.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.TYPEDEF, Kind.ENUM):
                yield from node.children if node.kind == Kind.ENUM else [node]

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
            variable.attributes = ", ".join(
                self.without_names(each, node) for each in Hints(node).attributes()
            )
        return variable

    def _function(self, node: Node) -> Function:
        lifter = StatementLifter(self, node)
        parameters = [self.variable(each) for each in node.parameters]
        body = lifter.statement(node.body) if node.body else EMPTY
        lifter.hints.finish()
        if node.body and (pragmas := self.pragmas.before(node)):
            body = ir.Block(*map(ir.Pragma, pragmas), *body.children)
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
            [self.without_names(each, node) for each in self._attributes(node, lifter.hints)],
        )
        self.module.functions.append(function)
        return function

    def _attributes(self, function: Node, hints: Hints) -> list[str]:
        """A function's attributes, with those of its prototypes, which clang does not repeat."""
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
