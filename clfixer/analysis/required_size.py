"""The work-group size that a kernel's attribute asks for. libclang does not expose an attribute's arguments."""

import re

from clfixer.analysis.intervals import OPERATIONS
from clfixer.frontend import lexing
from clfixer.frontend.tree import Node
from clfixer.frontend.work_items import GROUP_SIZE_ATTRIBUTE

_OPERATORS = {"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "Mod": "%", "LShift": "<<", "RShift": ">>"}


def required_group_size(kernel: Node) -> tuple[int, ...] | None:
    """None without the attribute, or if its arguments are more than arithmetic on numbers."""
    attribute = next((each for each in kernel.attributes if each.name == GROUP_SIZE_ATTRIBUTE), None)
    if attribute is None:
        return None
    if plain := re.fullmatch(
        rb"\w+\s*\(\s*([1-9]\d*)\s*,\s*([1-9]\d*)\s*,\s*([1-9]\d*)\s*\)", attribute.span.code
    ):
        if not attribute.from_macro:
            return tuple(map(int, plain.groups()))
    # Both are slow to import.
    import ast

    from clfixer.frontend.details import pretty_text

    def value(node: ast.expr) -> int:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        if isinstance(node, ast.BinOp) and (operator := _OPERATORS.get(type(node.op).__name__)):
            left, right = value(node.left), value(node.right)
            if right < 1 << 16 and (bounds := OPERATIONS[operator]((left, left), (right, right))):
                return bounds[0]
        raise ValueError

    text = pretty_text(kernel).encode().partition(GROUP_SIZE_ATTRIBUTE.encode())[2]
    numbers = re.sub(rb"(?<=\d)[UL]+\b", b"", text[: lexing.closing_bracket(text, 0)])
    try:
        sizes = ast.parse(numbers, mode="eval").body
        return tuple(map(value, sizes.elts)) if isinstance(sizes, ast.Tuple) else None
    except (SyntaxError, ValueError):
        return None
