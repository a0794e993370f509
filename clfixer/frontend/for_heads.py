"""Tells which of a `for` head's three clauses are empty. libclang lists only the others, with no labels."""

from collections.abc import Callable, Iterable
from itertools import islice

from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node


def filled_clauses(loop: Node, count: int, printed: Callable[[Node], bytes]) -> list[bool] | None:
    """For each clause, whether it holds anything, given that `count` of them do. None if that is hidden."""
    if count in (0, 3):
        return [bool(count)] * 3
    file, offset = loop.spelled_at
    clauses = _clauses(token.text for token in lexer.each_token(file.code, offset)) if file else []
    if (len(clauses), sum(clauses)) != (3, count) and (function := loop.function):
        # A macro in the head gives a `;`, or nothing. In clang's print of the function it is expanded.
        tokens = lexer.token_texts(lexer.blank_comments(printed(function)))
        starts = [index for index, text in enumerate(tokens) if text == b"for"]
        loops = [node for node in function.walk() if node.kind == Kind.FOR]
        if len(loops) == len(starts) and loop in loops:
            clauses = _clauses(tokens[starts[loops.index(loop)] :])
    return clauses if (len(clauses), sum(clauses)) == (3, count) else None


def _clauses(tokens: Iterable[bytes]) -> list[bool]:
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
