"""Sizes in host code as sums of products, so that two can be compared without knowing their variables."""

from collections import Counter
from collections.abc import Iterable
from itertools import product, takewhile
from math import prod

from clfixer.analysis.host.memory import HostMemory, Place, place_of
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.pointer_types import uncast
from clfixer.frontend import Kind, Node

Monomial = frozenset[tuple[Place, int]]
"""A product of variables, each with its power."""
Size = Counter[Monomial]
"""The factor of each term. Of two sizes, the greater is so for all positive values of the variables."""

CONSTANT = Monomial()
_MOST_TERMS = 64


def total(memory: HostMemory, products: Iterable[Iterable[Node | int]], depth: int = 0) -> Size | None:
    """The sum of the products. None if it rests on something that may change."""
    result: Size = Counter()
    for factors in products:
        sizes = [_size_of(memory, factor, depth) for factor in factors]
        terms = [size.items() for size in sizes if size is not None]
        if None in sizes or prod(map(len, terms)) > _MOST_TERMS:
            return None
        for chosen in product(*terms):
            powers = sum((Counter(dict(term)) for term, _ in chosen), Counter[Place]())
            result[frozenset(powers.items())] += prod(factor for _, factor in chosen)
    return Counter({term: factor for term, factor in result.items() if factor})


def _size_of(memory: HostMemory, expression: Node | int, depth: int) -> Size | None:
    if isinstance(expression, int):
        return Counter({CONSTANT: expression})
    if expression.constant is not None:
        return Counter({CONSTANT: expression.constant})
    node = uncast(expression)
    if node.kind == Kind.BINARY and node.operator in ("*", "+", "-"):
        left, right = node.children
        products: list[tuple[Node | int, ...]] = [(left,), (right, -1 if node.operator == "-" else 1)]
        return total(memory, [node.children] if node.operator == "*" else products, depth)
    if is_builtin(node, ("size",)) and node.children[0].children:
        return _vector_length(memory, node.children[0].children[0].bare, depth)
    if node.kind == Kind.SIZEOF:
        # A template's type has no size yet. As 1 + an unknown, n items are larger than n bytes.
        operand = b" ".join(takewhile(b")".__ne__, memory.unit.spellings.tokens_from(node))).decode("latin-1")
        return Counter([CONSTANT, _unknown(operand)]) if operand else None
    place = place_of(node) if node.kind in (Kind.NAME, Kind.MEMBER) and node.type.integer_bits else None
    if place is None or not all(memory.is_steady(place[:end]) for end in range(1, len(place) + 1)):
        return None
    variable = place[0]
    start = variable.initializer if len(place) == 1 and isinstance(variable, Node) and depth < 8 else None
    # Another file or a constructor may have set what is not the function's own.
    is_known = isinstance(variable, Node) and (variable.owner or variable.type.const)
    expanded = _size_of(memory, start, depth + 1) if start and is_known else None
    return Counter([_unknown(*place)]) if expanded is None else expanded


def _vector_length(memory: HostMemory, vector: Node, depth: int) -> Size | None:
    block = memory.block_of(vector)
    if block and block.factors:
        return _size_of(memory, block.factors[0], depth + 1)
    place = place_of(vector) if vector.kind == Kind.NAME and vector.type.const else None
    return Counter([_unknown(*place, "size")]) if place else None


def _unknown(*place: Node | str) -> Monomial:
    return Monomial([(place, 1)])


def variables(size: Size) -> set[Monomial]:
    """Its products of variables. Unlike the size of a type, they may be 0 or less."""
    return {Monomial(each for each in term if isinstance(each[0][0], Node)) for term in size} - {CONSTANT}
