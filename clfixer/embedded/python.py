"""Kernels in the string literals that Python source hands to `pyopencl.Program`."""

import ast
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from clfixer.embedded import has_kernel
from clfixer.embedded.literal import Literal, Piece, read_piece
from clfixer.errors import ClfixerError
from clfixer.findings import Location, Note
from clfixer.options import BuildOptions
from clfixer.source import LINE_BREAK, SourceFile

_STRING = re.compile(
    rb"""\#[^\r\n]*|(?P<raw>[rR])?(?P<quote>\"{3}|'{3}|"|')(?P<body>(?:\\\r\n|\\.|[^\\])*?)(?P=quote)""",
    re.DOTALL,
)
_ESCAPE = re.compile(
    rb"\r\n?|\\(?:\r\n|[\r\n\\'\"abfnrtv]|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|N\{[^}]*\})",
)
_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
# A list of sources is there to be joined.
_JOINERS = (ast.BinOp, ast.FormattedValue, ast.List, ast.Tuple)
# These change only white space.
_TRIMMERS = ("dedent", "strip", "lstrip", "rstrip")
_FIELD = re.compile(r"\$\{?\w|%\(\w+\)|%s\b|\{\{")


def python_literals(path: str, data: bytes) -> tuple[list[Literal], list[Note]]:
    host = SourceFile(path, data)
    # Python warns of escapes that it does not know, which is the host's affair.
    with warnings.catch_warnings(action="ignore"):
        try:
            module = _Module(ast.parse(data))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise ClfixerError(f"{path}: cannot read it as Python: {error}") from None
        literals, skipped = [], []
        for node, calls in module.strings():
            literal = _literal(host, node) if calls else None
            if literal:
                literal.is_whole = b"link_program" not in data
                literal.builds = [options for call in calls for options in module.builds(call)]
                literal.library_dirs = _pyopencl_headers() if b"pyopencl-" in literal.text else ()
                literals.append(literal)
            else:
                skipped.append(Note(module.why_skipped(node), _place(host, node)))
    if not literals and not skipped:
        skipped.append(Note("no kernel is written out in this file", host.locate(0)))
    return literals, skipped


def _pyopencl_headers() -> tuple[str, ...]:
    package = find_spec("pyopencl")
    return (os.path.join(os.path.dirname(package.origin), "cl"),) if package and package.origin else ()


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._reads: dict[str, list[ast.Name]] = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._reads[node.id].append(node)
            elif isinstance(node, ast.Name | ast.arg):
                name = node.id if isinstance(node, ast.Name) else node.arg
                self._bindings[next(self._scopes(node)), name].append(node)

    def strings(self) -> Iterator[tuple[ast.expr, list[ast.Call]]]:
        """Each that holds a kernel, in order, with the calls of `Program` that get it as it is."""
        calls: dict[ast.expr, list[ast.Call]] = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, ast.Call) and _name(node.func) == "Program":
                sources = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
                if len(sources) == 1 and isinstance(value := self._value(sources[0]), ast.Constant):
                    calls[value].append(node)
        found = [
            node
            for node in self._nodes
            if isinstance(node, ast.Constant | ast.JoinedStr)
            and not isinstance(self._parents[node], ast.Expr | ast.JoinedStr)
            and (has_kernel(_text(node).encode("utf-8", "replace")) or (node in calls and _text(node)))
        ]
        return (
            (node, calls[node]) for node in sorted(found, key=lambda node: (node.lineno, node.col_offset))
        )

    def why_skipped(self, node: ast.expr) -> str:
        parent = self._parents[node]
        is_filled = _name(parent) in ("format", "replace") or isinstance(getattr(parent, "op", 0), ast.Mod)
        if isinstance(node, ast.JoinedStr) or is_filled or _FIELD.search(_text(node)):
            return "it is a template with fields to fill in"
        if isinstance(parent, ast.BinOp | ast.AugAssign):
            return "it is joined with other text"
        return "this file does not hand it to `Program` as it is"

    def builds(self, call: ast.Call) -> list[BuildOptions]:
        """The options of each `build` of the program that `call` makes, directly or through a name."""
        targets = getattr(self._parents[call], "targets", ())
        reads = (read for each in targets for read in self._reads[_name(each)] if self._value(read) is call)
        methods = (self._parents[program] for program in (call, *reads))
        builds = (self._parents[method] for method in methods if _name(method) in ("build", "compile"))
        return [self._options(build) for build in builds if isinstance(build, ast.Call)] or [BuildOptions()]

    def _options(self, build: ast.Call) -> BuildOptions:
        for given in (*build.args[:1], *(each.value for each in build.keywords if each.arg == "options")):
            with suppress(ValueError, TypeError, ClfixerError):
                words = ast.literal_eval(self._value(given))
                # pyopencl joins a list with spaces.
                return BuildOptions.parse(words if isinstance(words, str) else " ".join(words))
        return BuildOptions()

    def _value(self, node: ast.expr) -> ast.expr:
        """Through a name that is set once and never made into other text."""
        node = _untrimmed(node)
        if not isinstance(node, ast.Name):
            return node
        bindings = next(
            filter(None, (self._bindings.get((each, node.id)) for each in self._scopes(node))), []
        )
        statement = self._parents[bindings[0]] if len(bindings) == 1 else None
        users = (self._parents[read] for read in self._reads[node.id])
        is_reworked = any(
            isinstance(user, _JOINERS) or _name(user) in ("format", "replace") for user in users
        )
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value and not is_reworked:
            return _untrimmed(statement.value)
        return node

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            if isinstance(node, _SCOPES):
                yield node


def _name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _untrimmed(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Call) and _name(node.func) in _TRIMMERS:
        if _name(node.func) == "dedent" and node.args:
            node = node.args[0]
        elif isinstance(node.func, ast.Attribute) and not node.args:
            node = node.func.value
        else:
            break
    return node


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    value = node.value if isinstance(node, ast.Constant) else None
    # Other bytes that `Program` is handed are SPIR-V.
    if isinstance(value, bytes) and has_kernel(value):
        return value.decode("latin-1")
    return value if isinstance(value, str) else ""


def _place(host: SourceFile, node: ast.expr) -> Location:
    return host.locate(host.offset_of(node.lineno, node.col_offset + 1))


def _literal(host: SourceFile, node: ast.expr) -> Literal | None:
    """None if its bytes do not spell its value, as in a file that is not UTF-8."""
    start = host.offset_of(node.lineno, node.col_offset + 1)
    end = host.offset_of(node.end_lineno or 0, (node.end_col_offset or 0) + 1)
    pieces = [_piece(host, match) for match in _STRING.finditer(host.data, start, end) if match["quote"]]
    is_exact = b"".join(piece.text for piece in pieces) == _text(node).encode("utf-8", "replace")
    return Literal(host, pieces) if pieces and is_exact else None


def _piece(host: SourceFile, string: re.Match[bytes]) -> Piece:
    start, end = string.span("body")
    special = LINE_BREAK if string["raw"] else _ESCAPE
    return read_piece(host, start, end, special, _unescaped, partial(_escaped, string, host.newline))


def _unescaped(escape: bytes) -> bytes:
    if escape[-1:] in b"\r\n":
        return b"" if escape.startswith(b"\\") else b"\n"
    return escape.decode("unicode_escape", "replace").encode("utf-8", "replace")


def _escaped(string: re.Match[bytes], newline: bytes, text: bytes) -> bytes:
    quote = string["quote"]
    if not string["raw"]:
        text = text.replace(b"\\", b"\\\\").replace(quote[:1], b"\\" + quote[:1])
    return text.replace(b"\n", newline if len(quote) == 3 else b"\\n")
