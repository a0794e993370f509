"""Functions as lines of text."""

from typing import NamedTuple

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir.nodes import EMPTY, PRAGMA, Code, Function
from clfixer.lowering.ir.printer.expressions import ExpressionPrinter
from clfixer.lowering.ir.printer.names import Names, attribute, words


class Line(NamedTuple):
    origin: int
    """The line that the statement came from, or 0."""
    depth: int
    text: str


class StatementPrinter:
    def __init__(self, names: Names) -> None:
        self._names = names
        printer = ExpressionPrinter(names, self._statement_value)
        self._expression, self._initializer = printer.text, printer.initializer
        self._lines: list[Line] = []
        self._depth = 0

    def prototype(self, function: Function) -> str:
        with self._names.scope():
            return self._signature(function) + ";"

    def function(self, function: Function) -> list[Line]:
        self._lines = []
        with self._names.scope():
            self._braced(self._signature(function), function.line, function.body)
        return self._lines

    def variable(self, code: Code) -> str:
        declared = self._names.variable(code.variable)
        return f"{declared} = {self._initializer(code.operand)};" if code.children else f"{declared};"

    def _signature(self, function: Function) -> str:
        parameters = ", ".join(map(self._names.variable, function.parameters)) or "void"
        declared = self._names.declarator(function.result, f"{self._names.of[function]}({parameters})")
        kernel = "__kernel" if function.is_kernel else ""
        return words(kernel, function.specifiers, *map(attribute, function.attributes), declared)

    def _add(self, text: str, origin: int = 0) -> None:
        self._lines.append(Line(origin, self._depth, text))

    def _braced(self, head: str, origin: int, body: Code) -> None:
        self._add(words(head, "{"), origin)
        self._depth += 1
        with self._names.scope():
            for statement in body.children if body.kind == Kind.BLOCK else [body]:
                self._statement(statement)
        self._depth -= 1
        self._add("}")

    def _statement_value(self, block: Code) -> str:
        outer, self._lines = self._lines, []
        self._braced("", 0, block)
        inner, self._lines = self._lines, outer
        return " ".join(line.text for line in inner)

    def _statement(self, code: Code) -> None:
        kind, line, children = code.kind, code.line, code.children
        if kind == Kind.BLOCK:
            self._braced("", line, code)
        elif kind == Kind.DECLARATION:
            for child in children:
                self._statement(child.but(line=line))
        elif kind == Kind.VARIABLE:
            self._add(self.variable(code), line)
        elif kind == Kind.IF:
            self._if(code, "if")
        elif kind == Kind.FOR:
            with self._names.scope():
                self._for(code)
        elif kind in (Kind.WHILE, Kind.SWITCH):
            self._braced(words(code.text, f"{kind} ({self._expression(children[0])})"), line, children[1])
        elif kind == Kind.DO:
            self._braced(words(code.text, "do"), line, children[0])
            self._lines.pop()
            self._add(f"}} while ({self._expression(children[1])});", children[1].line)
        elif kind in (Kind.CASE, Kind.DEFAULT, Kind.LABEL):
            label = f"case {self._expression(children[0])}" if kind == Kind.CASE else code.text or "default"
            is_statement = children[-1].kind not in (Kind.EMPTY, Kind.DECLARATION)
            self._add(f"{label}:" if is_statement else f"{label}:;", line)
            self._statement(children[-1])
        elif kind in (Kind.GOTO, Kind.BREAK, Kind.CONTINUE, Kind.RETURN):
            self._add(words(kind, code.text, *map(self._expression, children)) + ";", line)
        elif kind == PRAGMA:
            self._add(f'_Pragma("{code.text}")')
        elif kind != Kind.EMPTY:
            self._add(self._expression(code) + ";", line)

    def _if(self, code: Code, keyword: str) -> None:
        condition, then, *rest = code.children
        self._braced(f"{keyword} ({self._expression(condition)})", code.line, then)
        for otherwise in rest:
            self._lines.pop()
            if otherwise.kind == Kind.IF:
                self._if(otherwise, "} else if")
            else:
                self._braced("} else", otherwise.line if otherwise.kind == Kind.BLOCK else 0, otherwise)

    def _for(self, code: Code) -> None:
        start, condition, step, body = code.children
        if start.kind == Kind.DECLARATION and [each.kind for each in start.children] != [Kind.VARIABLE]:
            # The variables may no longer have one type.
            loop = code.but(children=[EMPTY, condition, step, body])
            self._braced("", code.line, Code(Kind.BLOCK, children=[start, loop]))
            return
        first = (
            self.variable(start.operand) if start.kind == Kind.DECLARATION else self._optional(start) + ";"
        )
        head = words(first, self._optional(condition) + ";", self._optional(step))
        self._braced(words(code.text, f"for ({head})"), code.line, body)

    def _optional(self, code: Code) -> str:
        return "" if code.kind == Kind.EMPTY else self._expression(code)
