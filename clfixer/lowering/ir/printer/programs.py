"""Lays out a whole printed program.

clspv ignores `#line`, so what the input itself defines stays on its lines. All declarations share the
first line, and what has no line there (headers, copies of functions, helpers) follows at the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

from clfixer.frontend.lexer import WORD, string_literal, words_in
from clfixer.frontend.text import CodeFile
from clfixer.frontend.unit import Unit
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.pragmas import enabled_extensions
from clfixer.lowering.ir.nodes import Function, Module
from clfixer.lowering.ir.printer.helper_library import helpers_called, reserved_names
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.printer.statements import Line, StatementPrinter
from clfixer.targets import Target

BANNER = b"/* Printed by clfixer: edit the original. */"
_INDENT = "    "


class Printed(NamedTuple):
    source: bytes
    origins: list[tuple[CodeFile, int] | None]
    """For each line, the file and line that it came from."""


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
    pieces += [
        _Piece(each.file, printer.function(each)) for each in functions if not isinstance(each.body, ir.Empty)
    ]
    called = {code.function for code in calls if isinstance(code, ir.FunctionCall)}
    prototypes = [printer.prototype(each) for each in functions if each in called]
    helpers = helpers_called(builtins)
    storage = "static " if unit.program.options.version >= 120 else ""
    extensions = sorted(enabled_extensions(unit).intersection(target.extensions))
    page = _Page(unit.main)
    if "-Werror" in unit.program.options.flags:
        # clspv turns every warning on, and one about printed code is nothing that the user can act on.
        page.declare('_Pragma("clang diagnostic ignored \\"-Weverything\\"")')
    page.declare(
        *(f'_Pragma("OPENCL EXTENSION {name} : enable")' for name in extensions),
        *names.record_definitions,
        *(f"{storage}{helper.signature};" for helper in helpers),
        *prototypes,
    )
    page.lay_out(pieces)
    for helper in helpers:
        page.append_helper(helper.definition)
    return page.printed(unit)


def _name_functions(functions: list[Function], builtins: set[str], unit: Unit) -> Names:
    names = Names({*builtins, *reserved_names()}, has_generic=unit.program.options.version >= 200)
    # The host and other programs know these by name, and overloads share theirs.
    fixed = [each for each in functions if each.is_kernel or isinstance(each.body, ir.Empty)]
    fixed += [each for each in functions if "overloadable" in each.attributes]
    for function in fixed:
        names.keep(function)
    for function in functions:
        if function not in names.of:
            names.introduce(function)
    return names


class _Page:
    def __init__(self, main: CodeFile) -> None:
        self._main = main
        self._rows = [BANNER.decode()]
        self._origins: list[tuple[CodeFile, int] | None] = [(main, 1)]

    def declare(self, *texts: str) -> None:
        self._rows[0] = " ".join([self._rows[0], *texts])

    def lay_out(self, pieces: list[_Piece]) -> None:
        in_place, appended, last = [], [], 0
        for piece in sorted(pieces, key=lambda piece: (piece.lines[0].origin, not piece.is_variable)):
            if piece.file is self._main and (piece.is_variable or piece.lines[0].origin >= last):
                in_place += piece.lines
                last = max(
                    piece.lines[0].origin + (not piece.is_variable), *(each.origin for each in piece.lines)
                )
            elif not piece.is_variable:
                appended.append(piece)
        self.declare(
            *(each.lines[0].text for each in pieces if each.is_variable and each.file is not self._main)
        )
        self._keep_lines(in_place)
        for piece in appended:
            self._append(piece)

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
        self._origins = [(self._main, number) for number in range(1, len(rows) + 1)]

    def _append(self, piece: _Piece) -> None:
        origin = piece.lines[0].origin
        self._add("", None)
        self._add(f"#line {origin} {string_literal(piece.file.path).decode()}", None)
        for line in piece.lines:
            origin = line.origin or origin
            self._add(_INDENT * line.depth + line.text, (piece.file, origin))

    def append_helper(self, definition: str) -> None:
        for row in ["", *definition.splitlines()]:
            self._add(row, None)

    def _add(self, row: str, origin: tuple[CodeFile, int] | None) -> None:
        self._rows.append(row)
        self._origins.append(origin)

    def printed(self, unit: Unit) -> Printed:
        # The output is built with the input's options, whose macros must not be expanded a second time.
        used = words_in("\n".join(self._rows).encode())
        macros = dict.fromkeys(
            name[0] for option in unit.program.options.macros if (name := WORD.match(option.encode(), 2))
        )
        undone = [f"#undef {name.decode()}" for name in macros if name in used]
        rows = [*undone, *["#line 1"] * bool(undone), *self._rows, ""]
        origins: list[tuple[CodeFile, int] | None] = [None] * (len(rows) - len(self._rows) - 1)
        return Printed(self._main.newline.join(row.encode() for row in rows), origins + self._origins)
