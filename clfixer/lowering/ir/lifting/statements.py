"""Lifts the statements of a function's body."""

from typing import TYPE_CHECKING

from clfixer.frontend import Kind, Node, details
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.expressions import ExpressionLifter, adjusted
from clfixer.lowering.ir.lifting.initializers import initializer
from clfixer.lowering.ir.nodes import EMPTY, Code, Unsupported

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


class StatementLifter(ExpressionLifter):
    def __init__(self, module: "ModuleLifter", declaration: Node) -> None:
        super().__init__(module, declaration)
        self._file = declaration.span.file
        self.lifters |= dict.fromkeys(_PLAIN, self._plain) | {
            Kind.BLOCK: self._block,
            Kind.DECLARATION: self._declaration,
            Kind.FOR: self._for,
            Kind.CASE: self._case,
            Kind.LABEL: lambda node: ir.Label(node.name, self.statement(node.operand)),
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
        if len(node.children) != 2:
            raise Unsupported("a range of cases")
        return ir.Case(self.constant(node.children[0]), self.statement(node.operand))

    def _goto(self, node: Node) -> Code:
        label = details.goto_label(node)
        if label is None:
            raise Unsupported("a computed `goto`")
        return ir.Goto(label)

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
