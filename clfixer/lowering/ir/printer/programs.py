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
    # clspv turns every warning on, and one about printed code is nothing that the user can act on.
    head = [BANNER.decode(), '_Pragma("clang diagnostic ignored \\"-Weverything\\"")']
    head += [f'_Pragma("OPENCL EXTENSION {name} : enable")' for name in extensions]
    head += [*names.record_definitions, *(f"{storage}{helper.signature};" for helper in needed), *prototypes]
    head += [each.lines[0].text for each in pieces if each.is_variable and each.file is not unit.main]
    needed += helpers_called(sorted({name for module in modules for name in module.helper_kernels}))
    rows = _laid_out(" ".join(head), pieces, unit.main)
    rows += [(text, None) for helper in needed for text in ["", *helper.definition.splitlines()]]
    # The output is built with the input's options, whose macros must not be expanded a second time.
    used = words_in("\n".join(text for text, _ in rows).encode())
    macros = (name[0] for each in unit.program.options.macros if (name := WORD.match(each.encode(), 2)))
    if undone := [f"#undef {name.decode()}" for name in dict.fromkeys(macros) if name in used]:
        rows[:0] = [(text, None) for text in (*undone, "#line 1")]
    source = b"".join(text.encode() + unit.main.newline for text, _ in rows)
    return Printed(source, [origin for _, origin in rows])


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


def _laid_out(head: str, pieces: list[_Piece], main: CodeFile) -> list[tuple[str, Origin]]:
    in_place, last = [], 0
    rest: list[tuple[str, Origin]] = []
    for piece in sorted(pieces, key=lambda piece: (piece.lines[0].origin, not piece.is_variable)):
        origin = piece.lines[0].origin
        if piece.file is main and (piece.is_variable or origin >= last):
            in_place += piece.lines
            last = max(origin + (not piece.is_variable), *(each.origin for each in piece.lines))
        elif not piece.is_variable:
            rest += [("", None), (f"#line {origin} {string_literal(piece.file.path).decode()}", None)]
            for line in piece.lines:
                origin = line.origin or origin
                rest.append((_INDENT * line.depth + line.text, (piece.file, origin)))
    kept = _on_their_lines(head, in_place, len(main.line_starts))
    return [*((text, (main, number)) for number, text in enumerate(kept, 1)), *rest]


def _on_their_lines(head: str, lines: list[Line], line_count: int) -> list[str]:
    rows, following, limits = [head], line_count + 2, []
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
    return rows
