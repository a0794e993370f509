"""Lifts the statements of a function's body."""

from typing import TYPE_CHECKING

from clfixer.frontend import Kind, Node, details
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.expressions import ExpressionLifter, adjusted
from clfixer.lowering.ir.lifting.initializers import initializer
from clfixer.lowering.ir.nodes import EMPTY, Code, Unsupported
from clfixer.lowering.ir.printer.names import unused

if TYPE_CHECKING:
    from clfixer.lowering.ir.lifting.modules import ModuleLifter

_PLAIN: dict[str, type[ir.Statement]] = {
    Kind.IF: ir.If,
    Kind.WHILE: ir.While,
    Kind.DO: ir.Do,
    Kind.SWITCH: ir.Switch,
    Kind.DEFAULT: ir.Default,
    Kind.BREAK: ir.Break,
    Kind.CONTINUE: ir.Continue,
    Kind.RETURN: ir.Return,
}
"""The statements that have the same children in both trees."""
_LONGEST_RANGE = 256


class StatementLifter(ExpressionLifter):
    def __init__(self, module: "ModuleLifter", declaration: Node) -> None:
        super().__init__(module, declaration)
        self._file = declaration.span.file
        self._labels: dict[int, str] = {}
        self.lifters |= dict.fromkeys(_PLAIN, self._plain) | {
            Kind.BLOCK: self._block,
            Kind.DECLARATION: self._declaration,
            Kind.FOR: self._for,
            Kind.CASE: self._case,
            Kind.LABEL: self._label,
            Kind.GOTO: self._goto,
            Kind.EMPTY: lambda node: EMPTY,
            Kind.ANNOTATED: self._annotated,
            Kind.STATEMENT_VALUE: self._statement_value,
        }

    def statement(self, node: Node) -> Code:
        return self.lift(node).but(line=self._file.line_of(node.start))

    def variable(self, node: Node) -> ir.Definition:
        variable = self.module.variable(node)
        values = []
        if node.initializer:
            self.is_static = variable.space != "private" or node.owner is None
            values.append(initializer(variable.type, self.written(node.initializer)))
            self.is_static = False
            if (variable.qualifiers == "const" or variable.space == "constant") and variable.type.bits:
                variable.constant = node.initializer.constant
        return ir.Definition(variable, *values)

    def _plain(self, node: Node) -> Code:
        return _PLAIN[node.kind](*map(self.statement, node.children))

    def _block(self, node: Node) -> Code:
        pragmas = map(ir.Pragma, self.module.pragmas.at_start_of(node))
        return ir.Block(*pragmas, *map(self.statement, node.children))

    def _declaration(self, node: Node) -> Code:
        variables = [child for child in node.children if child.kind == Kind.VARIABLE]
        return ir.Declaration(*map(self.variable, variables)) if variables else EMPTY

    def _for(self, node: Node) -> Code:
        if node.loop is None:
            raise Unsupported("the header of this `for`")
        return ir.For(*[self.statement(each) if each else EMPTY for each in node.loop])

    def _case(self, node: Node) -> Code:
        """A range becomes one case for each value."""
        bounds = [each for each in map(self.constant, node.children[:-1]) if isinstance(each, ir.Integer)]
        values = range(bounds[0].value, bounds[-1].value + 1)
        if values.stop - values.start > _LONGEST_RANGE:
            raise Unsupported(f"a range of over {_LONGEST_RANGE} cases")
        statement = self.statement(node.children[-1])
        for value in reversed(values):
            statement = ir.Case(ir.Integer(bounds[0].type, value), statement)
        return statement

    def _goto(self, node: Node) -> Code:
        name, key = details.goto_label(node), details.goto_key(node)
        if name is None or key is None:
            raise Unsupported("a computed `goto`")
        return ir.Goto(self._label_name(name, key))

    def _label(self, node: Node) -> Code:
        return ir.Label(
            self._label_name(node.name, details.statement_key(node)), self.statement(node.operand)
        )

    def _label_name(self, name: str, key: int) -> str:
        """`__label__` lets labels share a name. Here each gets its own."""
        if key not in self._labels:
            self._labels[key] = unused(name, set(self._labels.values()))
        return self._labels[key]

    def _statement_value(self, node: Node) -> Code:
        block, type = self.lift(node.operand), self.types[node.type]
        return ir.StatementValue(adjusted(type, block.children[-1]) if block.children else type, block)

    def _annotated(self, node: Node) -> Code:
        if node.operand.kind == Kind.EMPTY:
            return EMPTY
        hint = self.hints.loop_hint(lambda text: self.module.without_names(text, node))
        loop = self.lift(node.operand)
        if not isinstance(loop, ir.Loop):
            raise Unsupported("an attribute on a statement")
        return type(loop)(*loop.children, hint=hint)
