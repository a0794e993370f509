"""Sizes in host code as sums of products, so that two can be compared without knowing their variables."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from clfixer.analysis.host.memory import HostMemory, Place, place_of, uncast
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.frontend.tree import Kind, Node

Size = dict[frozenset[tuple[Place, int]], int]
"""For each product of variables, with their powers, its factor."""

_MOST_TERMS = 64


def size_of(memory: HostMemory, expression: Node | int, depth: int = 0) -> Size | None:
    """None if it rests on something that may change."""
    value = expression if isinstance(expression, int) else expression.constant
    if value is not None:
        return {frozenset(): value}
    assert isinstance(expression, Node)
    node = uncast(expression)
    if node.kind == Kind.BINARY and node.operator == "*":
        return product(memory, node.children, depth)
    if node.kind == Kind.BINARY and node.operator in ("+", "-"):
        left, right = (size_of(memory, child, depth) for child in node.children)
        return (
            None if left is None or right is None else added(left, right, 1 if node.operator == "+" else -1)
        )
    if is_builtin(node, ("size",)) and node.children[0].children:
        return _vector_length(memory, node.children[0].children[0].bare, depth)
    if node.kind == Kind.SIZEOF:
        # A template's type has no size yet. As 1 + an unknown, n items are larger than n bytes.
        operand = b" ".join(takewhile(b")".__ne__, memory.unit.spellings.tokens_from(node))).decode("latin-1")
        return {frozenset(): 1, frozenset({((operand,), 1)}): 1} if operand else None
    place = place_of(node) if node.kind in (Kind.NAME, Kind.MEMBER) and node.type.integer_bits else None
    if place is None or not all(memory.is_steady(place[:end]) for end in range(1, len(place) + 1)):
        return None
    variable = place[0]
    start = variable.initializer if len(place) == 1 and isinstance(variable, Node) and depth < 8 else None
    # Another file or a constructor may have set what is not the function's own.
    is_known = isinstance(variable, Node) and (variable.owner or variable.type.const)
    expanded = size_of(memory, start, depth + 1) if start and is_known else None
    return {frozenset({(place, 1)}): 1} if expanded is None else expanded


def _vector_length(memory: HostMemory, vector: Node, depth: int) -> Size | None:
    block = memory.block_of(vector)
    if block and block.factors:
        return size_of(memory, block.factors[0], depth + 1)
    place = place_of(vector) if vector.kind == Kind.NAME and vector.type.const else None
    return {frozenset({((*place, "size"), 1)}): 1} if place else None


def product(memory: HostMemory, factors: Iterable[Node | int], depth: int = 0) -> Size | None:
    total: Size = {frozenset(): 1}
    for factor in factors:
        size = size_of(memory, factor, depth)
        if size is None or len(size) * len(total) > _MOST_TERMS:
            return None
        terms: Size = {}
        for one, first in total.items():
            for other, second in size.items():
                term = frozenset((Counter(dict(one)) + Counter(dict(other))).items())
                terms[term] = terms.get(term, 0) + first * second
        total = terms
    return total


def added(left: Size, right: Size, sign: int = 1) -> Size:
    sums = {term: left.get(term, 0) + sign * right.get(term, 0) for term in left | right}
    return {term: factor for term, factor in sums.items() if factor}


def variables(size: Size) -> set[frozenset[tuple[Place, int]]]:
    """Its products of variables. Unlike the size of a type, they may be 0 or less."""
    terms = {frozenset(each for each in term if isinstance(each[0][0], Node)) for term in size}
    return terms - {frozenset()}


def exceeds(one: Size, other: Size) -> bool:
    """Whether it is the larger for all positive values of the variables."""
    difference = added(one, other, -1)
    return bool(difference) and all(factor > 0 for factor in difference.values())
