"""Tells whether code can be removed or moved without changing what the program does."""

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.frontend import LOOPS, Kind, Node

_OPAQUE = frozenset({Kind.OTHER, Kind.STATEMENT_VALUE})
_QUERIES = ("get_", "convert_")
"""Built-ins that only return a value, such as `get_global_id`."""


def has_effect(expression: Node) -> bool:
    """Whether evaluating it may store, call or read volatile memory."""
    return any(
        node.is_write
        or node.kind in _OPAQUE
        or (node.kind == Kind.CALL and not (is_builtin(node) and node.name.startswith(_QUERIES)))
        or (node.kind == Kind.IMPLICIT and node.operand.type.volatile)
        for node in expression.walk()
    )


def is_statement(expression: Node) -> bool:
    """Whether the expression stands alone before a semicolon, so that nothing uses its value."""
    parent = expression.parent
    if parent is None:
        return False
    if parent.kind == Kind.BLOCK:
        return parent.parent is None or parent.parent.kind != Kind.STATEMENT_VALUE
    if parent.kind in LOOPS:
        return parent.loop is not None and parent.loop.body is expression
    if parent.kind in (Kind.IF, Kind.CASE):
        return parent.children[0] is not expression
    return parent.kind == Kind.DEFAULT or (parent.kind == Kind.LABEL and is_statement(parent))


def is_discarded(expression: Node) -> bool:
    """Whether nothing uses its value: also before a comma, and in the first and last slot of a `for`."""
    parent = expression.parent
    if parent and (parent.operator == "," or parent.kind == Kind.PAREN):
        return parent.operand is not expression or is_discarded(parent)
    if parent and parent.kind in LOOPS and parent.loop:
        return parent.loop.condition is not expression
    return is_statement(expression)
