"""Lifts functions into a module, with all that they call and read."""

from collections.abc import Iterable, Iterator

from clfixer.core.lazy import lazy
from clfixer.frontend import Kind, Node, TypeKind, Unit, details, lexer
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.hints import Hints
from clfixer.lowering.ir.lifting.pragmas import FloatingPragmas
from clfixer.lowering.ir.lifting.statements import StatementLifter
from clfixer.lowering.ir.lifting.type_lifter import TypeLifter, qualifiers, space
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
        self.types = TypeLifter()
        self.pragmas = unit.analysis(FloatingPragmas)
        self._unit = unit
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
        is_global = node.owner is None and node.kind == Kind.VARIABLE
        declarations = self._globals.get(node.name, [node]) if is_global else [node]
        node = next((each for each in declarations if each.initializer), node)
        if node not in self._variables:
            self._variables[node] = self._variable(node)
            if is_global:
                lifter = StatementLifter(self, node)
                declaration = lifter.variable(node)
                lifter.hints.finish()
                # The definition takes the place of the first declaration, which is before all uses.
                file = declarations[0].span.file
                self.module.globals.append(Global(declaration, file, file.line_of(declarations[0].start)))
        return self._variables[node]

    @lazy
    def _globals(self) -> dict[str, list[Node]]:
        """The declarations of each program-scope variable."""
        found: dict[str, list[Node]] = {}
        for node in self._unit.declarations:
            if node.kind == Kind.VARIABLE:
                found.setdefault(node.name, []).append(node)
        return found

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
        for node in earlier + self._unit.declarations:
            if node.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.TYPEDEF, Kind.ENUM):
                yield from node.children if node.kind == Kind.ENUM else [node]

    def _variable(self, node: Node) -> Variable:
        if node.storage == "extern" and not node.initializer:
            raise Unsupported(f"the `extern` variable `{node.name}`")
        name, type = node.name or "unused", node.type
        if node.kind == Kind.PARAMETER and type.kind == TypeKind.ARRAY:
            return Variable(name, self.types.pointer_to(type.element, self._unit.size_t_bits // 8, type))
        found = Hints(node).attributes() if node.attributes and node.kind == Kind.VARIABLE else []
        attributes = ", ".join(self.without_names(each, node) for each in found)
        storage = "" if node.storage == "extern" else node.storage
        return Variable(name, self.types[type], space(type), qualifiers(type), storage, attributes)

    def _function(self, node: Node) -> Function:
        lifter = StatementLifter(self, node)
        parameters = [self.variable(each) for each in node.parameters]
        body = lifter.statement(node.body) if node.body else EMPTY
        lifter.hints.finish()
        body = build.with_prologue(body, list(map(build.declare, lifter.temporaries)))
        if node.body and (pragmas := self.pragmas.before(node)):
            body = ir.Block(*map(ir.Pragma, pragmas), *body.children)
        result, file, line = self.types[node.type.element], node.span.file, node.span.file.line_of(node.start)
        function = Function(node.name, result, parameters, body, file, line, node.is_kernel)
        function.specifiers = " ".join(word for word in (node.storage, "inline" * node.is_inline) if word)
        # clang does not repeat the attributes of a function's prototypes.
        found = lifter.hints.attributes()
        for other in self._unit.declarations:
            if other.kind == Kind.FUNCTION and other is not node and other.declaration is node:
                found += Hints(other).attributes()
        function.attributes = [self.without_names(each, node) for each in dict.fromkeys(found)]
        self.module.functions.append(function)
        return function
