"""Tells which of a `for` head's three clauses are empty. libclang lists only the others, with no labels."""

from collections.abc import Iterable
from itertools import islice

from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node

Clauses = list[bool]
"""For each clause, whether it holds anything."""


def written_clauses(loop: Node) -> Clauses:
    """By the loop's own text. A macro there may expand to nothing, which the caller sees from the count."""
    file, offset = loop.spelled_at
    return _clauses(token.text for token in lexer.each_token(file.code, offset)) if file else []


def printed_clauses(loop: Node, function: Node, printed: bytes) -> Clauses:
    """By clang's print of the function, in which macros are expanded."""
    tokens = lexer.token_texts(lexer.blank_comments(printed))
    starts = [index for index, text in enumerate(tokens) if text == b"for"]
    loops = [node for node in function.walk() if node.kind == Kind.FOR]
    if len(loops) != len(starts) or loop not in loops:
        return []
    return _clauses(islice(tokens, starts[loops.index(loop)], None))


def _clauses(tokens: Iterable[bytes]) -> Clauses:
    """From the `for` on. Empty if a directive or a macro takes the place of a plain head."""
    clauses, depth = [False], 0
    for text in islice(tokens, 1, None):
        if text == b"#" or (not depth and text != b"("):
            break
        if depth == 1 and text == b")":
            return clauses
        if depth == 1 and text == b";":
            clauses.append(False)
        elif depth:
            clauses[-1] = True
        depth += (text == b"(") - (text == b")")
    return []
