"""Lifting a function's body."""

from typing import TYPE_CHECKING

from clfixer.frontend import details
from clfixer.frontend.tree import Kind, Node
from clfixer.lowering.ir.lifting.expressions import ExpressionLifter
from clfixer.lowering.ir.nodes import EMPTY, PRAGMA, Code, Unsupported

if TYPE_CHECKING:
    from clfixer.lowering.ir.lifting.modules import ModuleLifter

_PLAIN = (Kind.IF, Kind.WHILE, Kind.DO, Kind.SWITCH, Kind.DEFAULT, Kind.BREAK, Kind.CONTINUE, Kind.RETURN)


class StatementLifter(ExpressionLifter):
    def __init__(self, module: "ModuleLifter", declaration: Node) -> None:
        super().__init__(module, declaration)
        self._file = declaration.span.file
        self.lifters |= dict.fromkeys(_PLAIN, self._plain)
        self.lifters |= {
            Kind.BLOCK: self._block,
            Kind.DECLARATION: self._declaration,
            Kind.FOR: self._for,
            Kind.CASE: self._case,
            Kind.LABEL: lambda node: Code(
                Kind.LABEL, children=[self.statement(node.operand)], text=node.name
            ),
            Kind.GOTO: self._goto,
            Kind.EMPTY: lambda node: EMPTY,
            Kind.ANNOTATED: self._annotated,
            Kind.STATEMENT_VALUE: lambda node: Code(
                node.kind, self.types[node.type], [self.lift(node.operand)]
            ),
        }

    def statement(self, node: Node) -> Code:
        return self.lift(node).but(line=self._file.line_of(node.start))

    def variable(self, node: Node) -> Code:
        variable = self.module.variable(node)
        values = []
        if node.initializer:
            is_static = variable.space != "private" or node.owner is None
            self.module.in_static_initializer = is_static
            values.append(self.initial_value(node.initializer, variable.type, is_static))
            self.module.in_static_initializer = False
            if (variable.qualifiers == "const" or variable.space == "constant") and variable.type.bits:
                variable.constant = node.initializer.constant
        return Code(Kind.VARIABLE, variable.type, values, variable=variable)

    def _plain(self, node: Node) -> Code:
        return Code(node.kind, children=[self.statement(child) for child in node.children])

    def _block(self, node: Node) -> Code:
        pragmas = [Code(PRAGMA, text=text) for text in self.module.pragmas.at_start_of(node)]
        return Code(Kind.BLOCK, children=pragmas + [self.statement(child) for child in node.children])

    def _declaration(self, node: Node) -> Code:
        variables = [child for child in node.children if child.kind == Kind.VARIABLE]
        return Code(Kind.DECLARATION, children=list(map(self.variable, variables))) if variables else EMPTY

    def _for(self, node: Node) -> Code:
        filled = [*self.hints.filled_slots(), True]
        if len(filled) != 4 or sum(filled) != len(node.children):
            raise Unsupported("the header of this `for`")
        parts = iter(node.children)
        return Code(Kind.FOR, children=[self.statement(next(parts)) if each else EMPTY for each in filled])

    def _case(self, node: Node) -> Code:
        if len(node.children) != 2:
            raise Unsupported("a range of cases")
        return Code(Kind.CASE, children=[self.constant(node.children[0]), self.statement(node.operand)])

    def _goto(self, node: Node) -> Code:
        label = details.goto_label(node)
        if label is None:
            raise Unsupported("a computed `goto`")
        return Code(Kind.GOTO, text=label)

    def _annotated(self, node: Node) -> Code:
        if node.operand.kind == Kind.EMPTY:
            return EMPTY
        hint = self.module.without_names(self.hints.loop_hint())
        return self.lift(node.operand).but(text=hint)
