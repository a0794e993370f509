"""The numbers in an attribute's brackets, which libclang does not give."""

import re

from clfixer.frontend import lexer
from clfixer.frontend.tree import Node

_PLAIN = re.compile(rb"\w+\s*\(((?:\s*[1-9]\d*\s*,?)+)\)")
_TOKEN = re.compile(r"\d+|<<|>>|[-+*/%(),]")
_BINDING = {"<<": 1, ">>": 1, "+": 2, "-": 2, "*": 3, "/": 3, "%": 3}
_APPLY = {
    "<<": int.__lshift__,
    ">>": int.__rshift__,
    "+": int.__add__,
    "-": int.__sub__,
    "*": int.__mul__,
    "/": int.__floordiv__,
    "%": int.__mod__,
}
_SUFFIX_OR_CAST = re.compile(r"(?<=\d)[UL]+|\([a-z_ ]+\)")


def integer_arguments(declaration: Node, name: str) -> tuple[int, ...] | None:
    """None without the attribute, or if an argument is more than arithmetic on numbers."""
    attribute = next((each for each in declaration.attributes if each.name == name), None)
    if attribute is None:
        return None
    file, offset = attribute.spelled_at
    if file and (plain := _PLAIN.match(file.code, offset)):
        return tuple(map(int, plain[1].split(b",")))
    from clfixer.frontend.details import pretty_text

    printed = pretty_text(declaration).encode()
    start = printed.find(name.encode() + b"(") + len(name)
    end = lexer.closing_bracket(printed, start) if start >= len(name) else None
    text = _SUFFIX_OR_CAST.sub("", printed[start + 1 : end - 1].decode()) if end else ""
    try:
        return tuple(_whole(argument) for argument in text.split(","))
    except (ValueError, IndexError, ZeroDivisionError):
        return None


def _whole(text: str) -> int:
    tokens = _TOKEN.findall(text)
    if "".join(tokens) != text.replace(" ", ""):
        raise ValueError(text)
    value = _expression(tokens, 1)
    if tokens:
        raise ValueError(text)
    return value


def _expression(tokens: list[str], binding: int) -> int:
    first = tokens.pop(0)
    value = _expression(tokens, 1) if first == "(" else int(first)
    if first == "(" and tokens.pop(0) != ")":
        raise ValueError(first)
    while tokens and _BINDING.get(tokens[0], 0) >= binding:
        operator = tokens.pop(0)
        value = _APPLY[operator](value, _expression(tokens, _BINDING[operator] + 1))
    return value
