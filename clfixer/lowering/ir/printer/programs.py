"""Lays out a whole printed program.

clspv ignores `#line`, so what the input itself defines stays on its lines. All declarations share the
first line, and what has no line there (headers, copies of functions, helpers) follows at the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

from clfixer.frontend import CodeFile, Unit
from clfixer.frontend.lexer import WORD, string_literal, words_in
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.pragmas import enabled_extensions
from clfixer.lowering.ir.nodes import EMPTY, Function, Module
from clfixer.lowering.ir.printer.helper_library import helpers, helpers_called
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.printer.statements import Line, StatementPrinter
from clfixer.targets import Target

BANNER = b"/* Printed by clfixer: edit the original. */"
_INDENT = "    "
Origin = tuple[CodeFile, int] | None


class Printed(NamedTuple):
    source: bytes
    origins: list[Origin]
    """One for each line."""


class _Piece(NamedTuple):
    file: CodeFile
    lines: list[Line]
    is_variable: bool = False


def print_program(modules: Sequence[Module], unit: Unit, target: Target) -> Printed:
    functions = [function for module in modules for function in module.functions]
    calls = [code for each in functions for code in each.body.walk() if isinstance(code, ir.Call)]
    builtins = [code.name for code in calls if isinstance(code, ir.BuiltinCall)]
    names = _name_functions(functions, set(builtins), unit)
    printer = StatementPrinter(names)
    pieces = [
        _Piece(each.file, [Line(each.line, 0, printer.variable(each.declaration))], is_variable=True)
        for module in modules
        for each in module.globals
    ]
    pieces += [_Piece(each.file, printer.function(each)) for each in functions if each.body is not EMPTY]
    called = {code.function for code in calls if isinstance(code, ir.FunctionCall)}
    prototypes = [printer.prototype(each) for each in functions if each in called]
    needed = helpers_called(builtins)
    storage = "static " if unit.program.options.version >= 120 else ""
    extensions = sorted(enabled_extensions(unit).intersection(target.extensions))
    page = _Page(unit.main)
    if "-Werror" in unit.program.options.flags:
        # clspv turns every warning on, and one about printed code is nothing that the user can act on.
        page.declare('_Pragma("clang diagnostic ignored \\"-Weverything\\"")')
    page.declare(
        *(f'_Pragma("OPENCL EXTENSION {name} : enable")' for name in extensions),
        *names.record_definitions,
        *(f"{storage}{helper.signature};" for helper in needed),
        *prototypes,
    )
    page.lay_out(pieces)
    page.rest += [(row, None) for helper in needed for row in ["", *helper.definition.splitlines()]]
    return page.printed(unit)


def _name_functions(functions: list[Function], builtins: set[str], unit: Unit) -> Names:
    reserved = builtins.union(*(helper.calls for helper in helpers().values()))
    names = Names(reserved, has_generic=unit.program.options.version >= 200)
    for function in functions:
        # The host and other programs know these by name, and overloads share theirs.
        if function.is_kernel or function.body is EMPTY or "overloadable" in function.attributes:
            names.introduce(function, is_fixed=True)
    for function in functions:
        if function not in names.of:
            names.introduce(function)
    return names


class _Page:
    def __init__(self, main: CodeFile) -> None:
        self._main = main
        self._rows = [BANNER.decode()]
        """Those that keep the numbers of the input's lines."""
        self.rest: list[tuple[str, Origin]] = []

    def declare(self, *texts: str) -> None:
        self._rows[0] = " ".join([self._rows[0], *texts])

    def lay_out(self, pieces: list[_Piece]) -> None:
        self.declare(*(one.lines[0].text for one in pieces if one.is_variable and one.file is not self._main))
        in_place, last = [], 0
        for piece in sorted(pieces, key=lambda piece: (piece.lines[0].origin, not piece.is_variable)):
            first = piece.lines[0].origin
            if piece.file is self._main and (piece.is_variable or first >= last):
                in_place += piece.lines
                last = max(first + (not piece.is_variable), *(each.origin for each in piece.lines))
            elif not piece.is_variable:
                self._append(piece)
        self._keep_lines(in_place)

    def _keep_lines(self, lines: list[Line]) -> None:
        rows = self._rows
        following, limits = len(self._main.line_starts) + 2, []
        for line in reversed(lines):
            limits.append(following)
            following = line.origin or following
        for line, limit in zip(lines, reversed(limits), strict=True):
            # What has no line of its own takes a free one, if there is one before the next statement's.
            wanted = line.origin or (len(rows) + 1 if len(rows) + 1 < limit else 0)
            if wanted > len(rows):
                rows += [""] * (wanted - len(rows) - 1) + [_INDENT * line.depth + line.text]
            else:
                rows[-1] += " " + line.text

    def _append(self, piece: _Piece) -> None:
        origin = piece.lines[0].origin
        self.rest += [("", None), (f"#line {origin} {string_literal(piece.file.path).decode()}", None)]
        for line in piece.lines:
            origin = line.origin or origin
            self.rest.append((_INDENT * line.depth + line.text, (piece.file, origin)))

    def printed(self, unit: Unit) -> Printed:
        rows = [*((row, (self._main, number)) for number, row in enumerate(self._rows, 1)), *self.rest]
        # The output is built with the input's options, whose macros must not be expanded a second time.
        used = words_in("\n".join(row for row, _ in rows).encode())
        macros = (name[0] for each in unit.program.options.macros if (name := WORD.match(each.encode(), 2)))
        if undone := [f"#undef {name.decode()}" for name in dict.fromkeys(macros) if name in used]:
            rows[:0] = [(row, None) for row in (*undone, "#line 1")]
        source = b"".join(row.encode() + self._main.newline for row, _ in rows)
        return Printed(source, [origin for _, origin in rows])
