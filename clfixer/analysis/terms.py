"""Values as formulas in a work-item's id, which can be worked out for a whole group of a given size."""

import operator
from collections.abc import Callable, Hashable, Iterable
from itertools import product, repeat

from clfixer.analysis.intervals import divide
from clfixer.frontend.tree import COMPARISONS, Node

_DEEPEST = 100
# Far enough apart that addresses meet only where what the host adds to them cancels.
_HOST_STEP = 1_000_003
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: divide(left, right or 1),
    "%": lambda left, right: left - divide(left, right or 1) * right,
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "min": min,
    "max": max,
    "unsigned": lambda value, bits: value % (1 << bits),
    "signed": lambda value, bits: (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1),
}
_KEEP_HOSTED = frozenset({"+", "-", "*"})


class Term:
    """Equal formulas from one `Terms` are the same object."""

    __slots__ = ("base", "depth", "is_hosted", "is_known", "operands", "operator", "value", "varies")

    def __init__(self, operator: str, operands: tuple["Term", ...] = (), value: int = 0) -> None:
        self.operator = operator
        self.operands = operands
        self.value = value
        self.base: Node | None = None
        """For an address, the variable whose memory it is in; the formula counts bytes from its start."""
        self.varies: bool = operator in ("id", "unknown")
        self.is_hosted: bool = operator == "host"
        self.is_known: bool = operator != "unknown"
        self.depth: int = 0
        for operand in operands:
            self.varies |= operand.varies
            self.is_hosted |= operand.is_hosted
            self.is_known &= operand.is_known
            self.depth = max(self.depth, operand.depth + 1)

    @property
    def constant(self) -> int | None:
        return self.value if self.operator == "number" else None


UNKNOWN = Term("unknown")


class Terms:
    def __init__(self) -> None:
        self._terms: dict[Hashable, Term] = {}

    def make(self, operator: str, *operands: Term, value: int = 0) -> Term:
        key = operator, operands, value
        if key not in self._terms:
            self._terms[key] = Term(operator, operands, value)
        return self._terms[key]

    def number(self, value: int) -> Term:
        return self.make("number", value=int(value))

    def hosted(self, key: Hashable) -> Term:
        """A value that the group shares, and that the source does not tell."""
        if ("host", key) not in self._terms:
            self._terms["host", key] = Term("host", value=(len(self._terms) + 1) ** 2 * _HOST_STEP)
        return self._terms["host", key]

    def start_of(self, variable: Node) -> Term:
        if variable not in self._terms:
            self._terms[variable] = Term("start")
            self._terms[variable].base = variable
        return self._terms[variable]

    def apply(self, operator: str, left: Term, right: Term) -> Term:
        first, second = left.constant, right.constant
        base = left.base or right.base
        if first is not None and second is not None:
            return self.number(_OPERATIONS[operator](first, second))
        if (second == 0 and operator in ("+", "-")) or (second == 1 and operator in ("*", "/")):
            return left
        if base and (operator not in ("+", "-") or (left.base and right.base)):
            return UNKNOWN
        if max(left.depth, right.depth) > _DEEPEST or (UNKNOWN in (left, right) and not base):
            return UNKNOWN
        if operator == "<<" and second is not None:
            operator, right = "*", self.number(1 << second % 64)
        term = self.make(operator, left, right)
        term.base = base
        if term.is_hosted and operator not in _KEEP_HOSTED:
            if not term.varies and operator not in COMPARISONS:
                return self.hosted(term)
            term.is_known = False
        return term

    def negation(self, test: Term) -> Term:
        is_negation = test.operator == "==" and test.operands[0].operator in COMPARISONS
        if is_negation and test.operands[1].constant == 0:
            return test.operands[0]
        return self.apply("==", test, self.number(0))

    def all_of(self, tests: Iterable[Term]) -> Term:
        result = self.number(1)
        for test in sorted(tests, key=id):
            result = test if result.constant else self.apply("&", result, test)
        return result

    def choice(self, test: Term, one: Term, other: Term) -> Term:
        if one is other:
            return one
        if one.base is not other.base or max(test.depth, one.depth, other.depth) > _DEEPEST:
            return UNKNOWN
        term = self.make("?", test, one, other)
        term.base = one.base
        return term


class Group:
    """The first work-group of a launch."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self.size = size
        self.ids = [each[::-1] for each in product(*map(range, reversed(size)))]
        self._values: dict[Term, list[int]] = {}
        self._passing: dict[frozenset[Term], list[int]] = {}

    def values(self, term: Term) -> list[int]:
        """Of a known term: one for each work-item, or a single one for all."""
        if term not in self._values:
            self._values[term] = self._compute(term)
        return self._values[term]

    def each(self, term: Term) -> Iterable[int]:
        values = self.values(term)
        return values if term.varies else repeat(values[0], len(self.ids))

    def passing(self, tests: frozenset[Term]) -> list[int]:
        """The work-items that pass the tests. One that cannot be worked out counts as passed."""
        if tests not in self._passing:
            items = list(range(len(self.ids)))
            for test in sorted(tests, key=lambda test: test.varies):
                if items and test.is_known:
                    values = self.values(test)
                    items = (
                        [item for item in items if values[item]] if test.varies else items * bool(values[0])
                    )
            self._passing[tests] = items
        return self._passing[tests]

    def _compute(self, term: Term) -> list[int]:
        if term.operator == "id":
            return [each[term.value] for each in self.ids]
        if not term.operands:
            return [self.size[term.value] if term.operator == "size" else term.value]
        operands = map(self.each if term.varies else self.values, term.operands)
        if term.operator == "?":
            return [one if test else other for test, one, other in zip(*operands, strict=True)]
        return list(map(_OPERATIONS[term.operator], *operands))
