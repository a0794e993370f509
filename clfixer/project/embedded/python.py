"""Finds the kernels in the string literals of Python source, and tells which are safe to fix."""

import ast
import io
import os
import platform
import re
import tokenize
import warnings
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from clfixer.core.errors import ClfixerError
from clfixer.core.findings import Note
from clfixer.core.source import LINE_BREAK, SourceFile
from clfixer.project.embedded import has_kernel
from clfixer.project.embedded.literal import JOINED, TEMPLATE, Literal, Piece
from clfixer.project.embedded.python_module import Module, name_of, position
from clfixer.project.embedded.python_templates import TEMPLATE_ERRORS, Template, template_for

_STRING = re.compile(
    rb"""\#[^\r\n]*
    | (?P<prefix>[a-zA-Z]{0,2})(?P<quote>\"{3}|'{3}|"|')(?P<body>(?:\\\r\n|\\.|[^\\])*?)(?P=quote)""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(rb"\r\n?|\\(?:\r\n|[\r\n\\'\"abfnrtv]|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|N\{[^}]*\})")
_FIELD = re.compile(r"\$\{?\w|%\(\w+\)|%s\b|\{\{")


def python_literals(path: str, data: bytes) -> tuple[list[Literal], list[Note]]:
    host = SourceFile(path, data)
    # Python warns of unknown escapes in the host's source. Those are not ours to report.
    with warnings.catch_warnings(action="ignore"):
        try:
            strings = _Strings(host)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = f"Python {platform.python_version()}, which runs clfixer, cannot read it: {error}"
            reason = reason.replace("<unknown>, ", "")
            if b"pyopencl" in data:
                raise ClfixerError(f"{path}: {reason}") from None
            return [], [Note(reason, host.locate(0))]
        found = [strings.read(node) for node in strings.with_kernels()]
    literals = [each for each in found if isinstance(each, Literal)]
    notes = [each for each in found if isinstance(each, Note)]
    return literals, notes if found else [Note("no kernel is written out in this file", host.locate(0))]


class _Strings:
    def __init__(self, host: SourceFile) -> None:
        self._host = host
        self._module = Module(ast.parse(host.data))
        self._programs = self._module.programs()
        lines = io.BytesIO(LINE_BREAK.sub(b"\n", host.data))
        self._encoding = tokenize.detect_encoding(lines.readline)[0].removesuffix("-sig")

    def with_kernels(self) -> list[ast.expr]:
        found = (
            node
            for node in self._module.nodes
            if isinstance(node, ast.Constant | ast.JoinedStr)
            and not isinstance(self._module.parents[node], ast.Expr | ast.JoinedStr)
            and (_is_kernel(_text(node)) or (node in self._programs and _text(node)))
        )
        return sorted(found, key=position)

    def read(self, node: ast.expr) -> Literal | Note:
        module, doubt = self._module, self._doubt(node)
        template = pieces = None
        with suppress(*TEMPLATE_ERRORS):
            template = template_for(node, module) if doubt else None
            pieces = self._pieces(node, template)
        if not pieces:
            reason = doubt or f"its text cannot be read byte by byte in {self._encoding}"
            return Note(reason, self._host.locate(self._offset(*position(node))))
        is_whole = not doubt and b"link_program" not in self._host.data
        literal = Literal(self._host, pieces, is_whole=is_whole, doubt=doubt)
        calls = self._programs.get(template.result if template else node, ())
        literal.builds = [options for call in calls for options in module.builds(call)] or literal.builds
        literal.library_dirs = _pyopencl_headers() if b"pyopencl-" in literal.text else ()
        return literal

    def _doubt(self, node: ast.expr) -> str | None:
        module = self._module
        if isinstance(node, ast.Constant) and node in self._programs and not module.is_reworked(node):
            return None
        users = [module.parents[use] for use in module.uses(node)]
        is_filled = any(
            name_of(user) in ("format", "replace") or isinstance(getattr(user, "op", 0), ast.Mod)
            for user in users
        )
        if isinstance(node, ast.JoinedStr) or is_filled or _FIELD.search(_text(node)):
            return TEMPLATE
        return JOINED if module.is_reworked(node) else "this file does not hand it to `Program` as it is"

    def _pieces(self, node: ast.expr, template: Template | None) -> list[Piece]:
        """Empty if the bytes do not give Python's value, as when a GBK character has a backslash byte."""
        start = self._offset(*position(node))
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        pieces = []
        for string in (match for match in _STRING.finditer(self._host.data, start, end) if match["quote"]):
            piece = self._piece(string)
            if template and (b"f" in string["prefix"].lower() or not isinstance(node, ast.JoinedStr)):
                piece = piece.substituted(template.field, partial(self._filled, template))
            pieces.append(piece)
        text, value = b"".join(piece.text for piece in pieces), template.text if template else _text(node)
        return pieces if text == self._encoded(value) and text.count(b"\\") == value.count("\\") else []

    def _piece(self, string: re.Match[bytes]) -> Piece:
        special = LINE_BREAK if _is_raw(string) else _ESCAPE
        escape = partial(_escaped, string, self._host.newline)
        return Piece.of(self._host, *string.span("body"), escape).substituted(special, self._unescaped)

    def _filled(self, template: Template, field: bytes) -> bytes:
        return self._encoded(template.fill(field.decode(self._encoding)))

    def _unescaped(self, escape: bytes) -> bytes:
        if escape[-1:] in b"\r\n":
            return b"" if escape.startswith(b"\\") else b"\n"
        return self._encoded(escape.decode("unicode_escape", "replace"))

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._encoding, "replace")

    def _offset(self, line: int, column: int) -> int:
        """Python counts a column in bytes of UTF-8, whatever the file's encoding."""
        text = self._host.text_of(line).decode(self._encoding, "replace")
        before = text.encode()[:column].decode("utf-8", "replace")
        return self._host.offset_of(line) + len(self._encoded(before))


def _pyopencl_headers() -> tuple[str, ...]:
    package = find_spec("pyopencl")
    return (os.path.join(os.path.dirname(package.origin), "cl"),) if package and package.origin else ()


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    value = node.value if isinstance(node, ast.Constant) else None
    # Other bytes that `Program` is handed are SPIR-V.
    if isinstance(value, bytes) and has_kernel(value):
        return value.decode("latin-1")
    return value if isinstance(value, str) else ""


def _is_kernel(text: str) -> bool:
    """The bracket tells a kernel from prose, or from a keyword in a list."""
    return "(" in text and has_kernel(text.encode("utf-8", "replace"))


def _is_raw(string: re.Match[bytes]) -> bool:
    return b"r" in string["prefix"].lower()


def _escaped(string: re.Match[bytes], newline: bytes, text: bytes) -> bytes:
    quote = string["quote"]
    if not _is_raw(string):
        text = text.replace(b"\\", b"\\\\").replace(quote[:1], b"\\" + quote[:1])
    return text.replace(b"\n", newline if len(quote) == 3 else b"\\n")
