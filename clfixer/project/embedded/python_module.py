"""Follows strings through a Python module, without running it, to see which reach `Program`."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions

_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
# A list of sources is there to be joined.
_JOINERS = (ast.BinOp, ast.FormattedValue, ast.List, ast.Tuple, ast.AugAssign)
# These change only white space.
_TRIMMING_FUNCTIONS = ("dedent", "cleandoc")
_TRIMMING_METHODS = ("strip", "lstrip", "rstrip")


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._bindings = defaultdict[tuple[ast.AST | None, str], list[ast.expr | ast.arg]](list)
        """By scope and name. Attributes and the names in a class's body are also under no scope."""
        self._binding = cache(self._find_binding)
        self._mentions: dict[str, list[ast.Name | ast.Attribute]] = defaultdict(list)
        self._owners = {"self", "cls", *(node.name for node in self.nodes if isinstance(node, ast.ClassDef))}
        for node in self.nodes:
            if isinstance(node, ast.Name | ast.Attribute):
                self._mentions[name_of(node)].append(node)
            is_set = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if isinstance(node, ast.Attribute) and is_set:
                self._bindings[None, node.attr].append(node)
            elif isinstance(node, ast.arg) or (isinstance(node, ast.Name) and is_set):
                name, scope = node.id if isinstance(node, ast.Name) else node.arg, next(self._scopes(node))
                self._bindings[scope, name].append(node)
                if isinstance(scope, ast.ClassDef):
                    self._bindings[None, name].append(node)

    def programs(self) -> dict[ast.expr, list[ast.Call]]:
        """The calls of `Program`, by the expression that makes their source."""
        aliases = (node for node in self.nodes if isinstance(node, ast.alias) and node.name == "Program")
        names = {"Program", *(alias.asname for alias in aliases)}
        calls: dict[ast.expr, list[ast.Call]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Call) and name_of(node.func) in names:
                # With more arguments it takes binaries.
                arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
                if len(arguments) == 2:
                    calls.setdefault(self.value(arguments[1]), []).append(node)
        return calls

    def builds(self, call: ast.Call) -> list[BuildOptions]:
        """The options of each `build` of the program that `call` makes."""
        methods = (self.parents[use] for use in self.uses(call))
        builds = (self.parents[method] for method in methods if name_of(method) in ("build", "compile"))
        return [self._options(build) for build in builds if isinstance(build, ast.Call)] or [BuildOptions()]

    def uses(self, node: ast.expr) -> list[ast.expr]:
        """The expressions that have this one's value: itself, and the names that are set to it."""
        outer = self._trimmed(node)
        statement = self.parents[outer]
        targets = (
            [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", ())
        )
        mentions = (each for target in targets for each in self._mentions[name_of(target)])
        reads = (each for each in mentions if isinstance(each.ctx, ast.Load) and self.value(each) is node)
        return [outer, *map(self._trimmed, reads)]

    def is_reworked(self, node: ast.expr) -> bool:
        """Whether other text may be made from this one, wherever its names lead."""
        names = {name_of(_untrimmed(use)) for use in self.uses(node)} - {""}
        mentions = (self._trimmed(each) for name in names for each in self._mentions[name])
        users = (self.parents[each] for each in (*self.uses(node), *mentions))
        return any(isinstance(user, _JOINERS) or name_of(user) in ("format", "replace") for user in users)

    def value(self, node: ast.expr) -> ast.expr:
        """The expression that gives the value, looking through `strip`, `dedent` and one assignment."""
        node = _untrimmed(node)
        binding = self._binding(node)
        statement = binding and self.parents[binding]
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            return _untrimmed(statement.value)
        return node

    def constant(self, node: ast.expr, depth: int = 0) -> Any:
        """A number or a text, or a tuple or dictionary of those."""
        inner = partial(self.constant, depth=depth + 1)
        match self.value(node):
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return -number
            case ast.Tuple(items) if not depth:
                return tuple(map(inner, items))
            case ast.Dict(keys, values) if not depth:
                return {key and inner(key): inner(each) for key, each in zip(keys, values, strict=True)}
            case ast.Call(ast.Name("dict"), [], words) if not depth:
                return {word.arg: inner(word.value) for word in words}
        raise ValueError("not a constant")

    def _find_binding(self, node: ast.expr) -> ast.AST | None:
        """The assignment that a name reads: its only one, or the last before it if all are in one block."""
        if isinstance(node, ast.Attribute) and name_of(node.value) in self._owners:
            members = self._bindings.get((None, node.attr), [])
            return members[0] if len(members) == 1 else None
        if not isinstance(node, ast.Name):
            return None
        for depth, scope in enumerate(self._scopes(node)):
            if bindings := self._bindings.get((scope, node.id)):
                if len(bindings) == 1:
                    return bindings[0]
                blocks = {self.parents[self.parents[each]] for each in bindings}
                earlier = (each for each in bindings if self._end_of(each) < position(node))
                return max(earlier, key=position, default=None) if not depth and len(blocks) == 1 else None
        return None

    def _end_of(self, binding: ast.expr | ast.arg) -> tuple[int, int]:
        """A name is set only after what it is set to has been read."""
        statement = self.parents[binding]
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            return statement.end_lineno or 0, statement.end_col_offset or 0
        return position(binding)

    def _options(self, build: ast.Call) -> BuildOptions:
        """The options of a `build` call. Items of a list that are not constants are left out."""
        given = [*build.args[:1], *(each.value for each in build.keywords if each.arg == "options")]
        parts = [part for value in map(self.value, given) for part in getattr(value, "elts", [value])]
        # pyopencl joins a list with spaces.
        words: list[str] = []
        for part in parts:
            if isinstance(word := getattr(self.value(part), "value", None), str):
                words.append(word)
            elif words[-1:] in (["-I"], ["-D"], ["-U"]):
                words.pop()
        with suppress(ClfixerError):
            text = " ".join(words)
            return BuildOptions.parse(text).as_spelled(text)
        return BuildOptions()

    def _trimmed(self, node: ast.expr) -> ast.expr:
        """The largest expression around `node` that only trims it."""
        while True:
            parent = self.parents[node]
            call = self.parents[parent] if isinstance(parent, ast.Attribute) else parent
            if not isinstance(call, ast.Call) or _untrimmed(call) is not _untrimmed(node):
                return node
            node = call

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, _SCOPES):
                yield node


def name_of(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def position(node: ast.expr | ast.arg) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _untrimmed(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Call):
        if name_of(node.func) in _TRIMMING_FUNCTIONS and node.args:
            node = node.args[0]
        elif isinstance(node.func, ast.Attribute) and node.func.attr in _TRIMMING_METHODS and not node.args:
            node = node.func.value
        else:
            break
    return node
