"""Reads the numbers in an attribute's brackets from clang's print, since libclang does not give them."""

import re

from clfixer.core.arithmetic import fold
from clfixer.frontend import lexer, libclang
from clfixer.frontend.clang_tree import ClangNode
from clfixer.frontend.tree import Node

_LOOSEST_FIRST = ("|", "^", "&", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign.encode(): level for level, signs in enumerate(_LOOSEST_FIRST) for sign in signs.split()}
_WIDE_CAST = re.compile(rb"\((?:\s*(?:unsigned|u?int|u?long|size_t)\b)+\)")
# From 0 up to here, every type of 32 bits or more gives the same results, so types can be ignored.
_LIMIT = 1 << 31


def integer_arguments(declaration: Node, name: str) -> tuple[int, ...] | None:
    """None without the attribute, or if an argument is more than arithmetic on numbers."""
    assert isinstance(declaration, ClangNode)
    if not any(attribute.name == name for attribute in declaration.attributes):
        return None
    printed = lexer.blank_comments(libclang.printed(declaration.cursor, with_body=False))
    opening = re.search(rb"(?:\(\(|::)%s\(" % name.encode(), printed)
    end = opening and lexer.closing_bracket(printed, opening.end() - 1)
    if not opening or not end:
        return None
    try:
        return tuple(map(_value, _WIDE_CAST.sub(b"", printed[opening.end() : end - 1]).split(b",")))
    except (ValueError, IndexError):
        return None


def _value(text: bytes) -> int:
    tokens = lexer.token_texts(text)
    value = _expression(tokens, 0)
    if tokens:
        raise ValueError(text)
    return value


def _expression(tokens: list[bytes], precedence: int) -> int:
    """Takes from the front of the tokens, up to an operator that binds more loosely."""
    first = tokens.pop(0)
    value = _expression(tokens, 0) if first == b"(" else int(first.rstrip(b"UL"))
    if first == b"(" and tokens.pop(0) != b")":
        raise ValueError(first)
    while tokens and _PRECEDENCE.get(tokens[0], -1) >= precedence:
        sign = tokens.pop(0)
        result = fold(value, sign.decode(), _expression(tokens, _PRECEDENCE[sign] + 1))
        if result is None or not 0 <= result < _LIMIT:
            raise ValueError(sign)
        value = result
    return value
