"""Filling in an f-string, or a string for `%` or `format`, whose values are constants of the same file."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from clfixer.project.embedded.python_module import Module, name_of

_PERCENT_FIELD = re.compile(rb"%(?:\(\w+\))?[-+ #0]*\d*(?:\.\d+)?[hlL]?.", re.DOTALL)
_BRACE_FIELD = re.compile(rb"\{\{|\}\}|\{[^{}]*\}")
_DOUBLED = {"{{": "{", "}}": "}"}
TEMPLATE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


class Template(NamedTuple):
    result: ast.expr
    """The expression that has the text filled in."""
    text: str
    field: re.Pattern[bytes]
    fill: Callable[[str], str]
    """To be called for each field, in order."""


def template_for(string: ast.expr, module: Module) -> Template | None:
    """The string as its first use fills it in. Raises one of TEMPLATE_ERRORS if that is not known."""
    if isinstance(string, ast.JoinedStr):
        return _f_string(string, module)
    for use in module.uses(string):
        user = module.parents[use]
        if isinstance(user, ast.BinOp) and isinstance(user.op, ast.Mod) and user.left is use:
            return _percent(user, module)
        if name_of(user) == "format" and isinstance(call := module.parents[user], ast.Call):
            return _format(call, module.constant(string), module)
    return None


def _f_string(string: ast.JoinedStr, module: Module) -> Template:
    def filled(part: ast.expr) -> str:
        if isinstance(part, ast.JoinedStr):
            return "".join(map(filled, part.values))
        if not isinstance(part, ast.FormattedValue):
            return str(module.constant(part))
        conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
        spec = filled(part.format_spec) if part.format_spec else ""
        return f"{{0{conversion}:{{1}}}}".format(module.constant(part.value), spec)

    values = [filled(part) for part in reversed(string.values) if isinstance(part, ast.FormattedValue)]
    return Template(string, filled(string), _BRACE_FIELD, lambda field: _DOUBLED.get(field) or values.pop())


def _percent(operation: ast.BinOp, module: Module) -> Template:
    given = module.constant(operation.right)
    values = list(given) if isinstance(given, tuple) else [given]

    def fill(field: str) -> str:
        return "%" if field == "%%" else field % (given if field[1] == "(" else (values.pop(0),))

    return Template(operation, module.constant(operation.left) % given, _PERCENT_FIELD, fill)


def _format(call: ast.Call, text: str, module: Module) -> Template:
    values = list(map(module.constant, call.args))
    named = {each.arg or "": module.constant(each.value) for each in call.keywords}
    named |= named.pop("", {})
    unnumbered = values.copy()

    def fill(field: str) -> str:
        is_unnumbered = field[1] in "}:!" and field != "}}"
        return field.format(unnumbered.pop(0)) if is_unnumbered else field.format(*values, **named)

    return Template(call, text.format(*values, **named), _BRACE_FIELD, fill)
