"""Reads the numbers in an attribute's brackets from clang's print, since libclang does not give them."""

import ast
import re

from clfixer.core.arithmetic import fold
from clfixer.frontend import lexer, libclang
from clfixer.frontend.clang_tree import cursor_of
from clfixer.frontend.tree import Node

# Python gives these the same precedence as C does.
_SIGNS = dict(zip(("BitOr", "BitXor", "BitAnd", "Add", "Sub", "Mult", "Div", "Mod"), "|^&+-*/%", strict=True))
_SIGNS |= {"LShift": "<<", "RShift": ">>"}
_SUFFIX_OR_WIDE_CAST = re.compile(rb"(?<=\d)[UL]+|\((?:\s*(?:unsigned|u?int|u?long|size_t)\b)+\)")
# From 0 up to here, every type of 32 bits or more gives the same results, so types can be ignored.
_LIMIT = 1 << 31


def integer_arguments(declaration: Node, name: str) -> tuple[int, ...] | None:
    """None without the attribute, or if an argument is more than arithmetic on numbers."""
    if not any(attribute.name == name for attribute in declaration.attributes):
        return None
    printed = lexer.blank_comments(libclang.printed(cursor_of(declaration), with_body=False))
    opening = re.search(rb"(?:\(\(|::)%s\(" % name.encode(), printed)
    end = opening and lexer.closing_bracket(printed, opening.end() - 1)
    if not opening or not end:
        return None
    try:
        arguments = _SUFFIX_OR_WIDE_CAST.sub(b"", printed[opening.end() : end - 1]).split(b",")
        return tuple(_value(ast.parse(each.strip(), mode="eval").body) for each in arguments)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _value(expression: ast.expr) -> int:
    match expression:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(left, operator, right):
            result = fold(_value(left), _SIGNS.get(type(operator).__name__, ""), _value(right))
            if result is not None and 0 <= result < _LIMIT:
                return result
    raise ValueError(expression)
