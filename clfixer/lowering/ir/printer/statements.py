"""Prints statements and functions as lines, each of which knows the source line that it came from."""

from typing import NamedTuple

from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import EMPTY, Code, Function
from clfixer.lowering.ir.printer.expressions import ExpressionPrinter
from clfixer.lowering.ir.printer.names import Names, attribute, words


class Line(NamedTuple):
    origin: int
    """The line that the statement came from, or 0."""
    depth: int
    text: str


class StatementPrinter(ExpressionPrinter):
    def __init__(self, names: Names) -> None:
        super().__init__(names)
        self._lines: list[Line] = []
        self._depth = 0

    def prototype(self, function: Function) -> str:
        with self.names.scope():
            return self._signature(function) + ";"

    def function(self, function: Function) -> list[Line]:
        self._lines = []
        with self.names.scope():
            self._braced(self._signature(function), function.line, build.whole_body(function))
        return self._lines

    def variable(self, code: ir.Definition) -> str:
        declared = self.names.variable(code.variable)
        return f"{declared} = {self.initializer(code.operand)};" if code.children else f"{declared};"

    def _signature(self, function: Function) -> str:
        parameters = ", ".join(map(self.names.variable, function.parameters)) or "void"
        declared = self.names.declarator(function.result, f"{self.names.of[function]}({parameters})")
        kernel = "__kernel" if function.is_kernel else ""
        return words(kernel, function.specifiers, *map(attribute, function.attributes), declared)

    def _add(self, text: str, origin: int = 0) -> None:
        self._lines.append(Line(origin, self._depth, text))

    def _braced(self, head: str, origin: int, body: Code) -> None:
        self._add(words(head, "{"), origin)
        self._depth += 1
        with self.names.scope():
            for statement in body.children if isinstance(body, ir.Block) else [body]:
                self._statement(statement)
        self._depth -= 1
        self._add("}")

    def block(self, code: Code) -> str:
        outer, self._lines = self._lines, []
        self._braced("", 0, code)
        inner, self._lines = self._lines, outer
        return " ".join(line.text for line in inner)

    def _statement(self, code: Code) -> None:
        line, children = code.line, code.children
        match code:
            case ir.Definition():
                self._add(self.variable(code), line)
            case _ if not isinstance(code, ir.Statement):
                self._add(self.expression(code) + ";", line)
            case ir.Block():
                self._braced("", line, code)
            case ir.Declaration():
                for child in children:
                    self._statement(child.but(line=line))
            case ir.If():
                self._if(code, "if")
            case ir.For():
                with self.names.scope():
                    self._for(code)
            case ir.While():
                self._braced(words(code.hint, f"while ({self.expression(children[0])})"), line, children[1])
            case ir.Do():
                self._braced(words(code.hint, "do"), line, children[0])
                self._lines.pop()
                self._add(f"}} while ({self.expression(children[1])});", children[1].line)
            case ir.Switch():
                self._braced(f"switch ({self.expression(children[0])})", line, children[1])
            case ir.Case():
                self._labelled(f"case {self.expression(children[0])}", code)
            case ir.Default() | ir.Label():
                self._labelled(code.name if isinstance(code, ir.Label) else "default", code)
            case ir.Goto():
                self._add(f"goto {code.label};", line)
            case ir.Break() | ir.Continue():
                self._add("break;" if isinstance(code, ir.Break) else "continue;", line)
            case ir.Return():
                self._add(words("return", *map(self.expression, children)) + ";", line)
            case ir.Pragma():
                self._add(f'_Pragma("{code.text}")')

    def _labelled(self, label: str, code: Code) -> None:
        statement = code.children[-1]
        self._add(label + (":;" if isinstance(statement, (ir.Empty, ir.Declaration)) else ":"), code.line)
        self._statement(statement)

    def _if(self, code: Code, keyword: str) -> None:
        condition, then, *rest = code.children
        self._braced(f"{keyword} ({self.expression(condition)})", code.line, then)
        for otherwise in rest:
            self._lines.pop()
            if isinstance(otherwise, ir.If):
                self._if(otherwise, "} else if")
            else:
                self._braced("} else", otherwise.line if isinstance(otherwise, ir.Block) else 0, otherwise)

    def _for(self, code: ir.For) -> None:
        start, condition, step, body = code.children
        if not isinstance(start, ir.Declaration):
            first = self.expression(start) + ";"
        elif len(start.children) == 1 and isinstance(start.operand, ir.Definition):
            first = self.variable(start.operand)
        else:
            # Passes may have given the variables different types, which one declaration cannot hold.
            self._braced("", code.line, ir.Block(start, code.but(children=[EMPTY, condition, step, body])))
            return
        head = words(first, self.expression(condition) + ";", self.expression(step))
        self._braced(words(code.hint, f"for ({head})"), code.line, body)
