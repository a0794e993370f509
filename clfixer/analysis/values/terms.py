"""Values as formulas in a work-item's id, which can be worked out for a whole group of a given size."""

import operator
from collections.abc import Callable, Collection, Hashable

from clfixer.analysis.values.intervals import divide
from clfixer.frontend.tree import COMPARISONS, Node

_DEEPEST = 100
# Far enough apart that addresses meet only where what the host adds to them cancels.
_HOST_STEP = 1_000_003
OPERATIONS: dict[str, Callable[[int, int], int]] = {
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

    __slots__ = (
        "base",
        "constant",
        "depth",
        "is_hosted",
        "is_known",
        "operands",
        "operator",
        "value",
        "varies",
    )

    def __init__(self, operator: str, operands: tuple["Term", ...] = (), value: int = 0) -> None:
        self.operator = operator
        self.operands = operands
        self.value = value
        self.constant = value if operator == "number" else None
        self.base: Node | None = None
        """For an address, the variable whose memory it is in; the formula counts bytes from its start."""
        self.varies: bool = operator in ("id", "unknown")
        self.is_hosted: bool = operator == "host"
        self.is_known: bool = operator != "unknown"
        self.depth: int = 0
        for operand in operands:
            if operand.varies:
                self.varies = True
            if operand.is_hosted:
                self.is_hosted = True
            if not operand.is_known:
                self.is_known = False
            if operand.depth >= self.depth:
                self.depth = operand.depth + 1


class Guard(Term):
    """The tests that a work-item has passed. It is a term, so that a state can hold it."""

    __slots__ = ("doubts", "tests")

    def __init__(self, tests: frozenset[Term]) -> None:
        self.tests = tests
        self.doubts = frozenset([test for test in tests if not test.is_known])
        """Those that cannot be worked out."""


UNKNOWN = Term("unknown")


class Terms:
    def __init__(self) -> None:
        self._terms: dict[Hashable, Term] = {}
        self._applied: dict[tuple[str, Term, Term], Term] = {}
        self._numbers: dict[int, Term] = {}
        self._guards: dict[frozenset[Term], Guard] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def make(self, operator: str, *operands: Term, value: int = 0) -> Term:
        key = operator, operands, value
        term = self._terms.get(key)
        if term is None:
            term = self._terms[key] = Term(operator, operands, value)
        return term

    def number(self, value: int) -> Term:
        term = self._numbers.get(value)
        if term is None:
            term = self._numbers[value] = Term("number", (), int(value))
        return term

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

    def unknown_test(self) -> Term:
        """Unlike any other."""
        return Term("!=", (Term("unknown"), self.zero))

    def guard(self, tests: frozenset[Term]) -> Guard:
        guard = self._guards.get(tests)
        if guard is None:
            guard = self._guards[tests] = Guard(tests)
        return guard

    def apply(self, operator: str, left: Term, right: Term) -> Term:
        key = operator, left, right
        term = self._applied.get(key)
        if term is None:
            term = self._applied[key] = self._apply(operator, left, right)
        return term

    def _apply(self, operator: str, left: Term, right: Term) -> Term:
        first, second = left.constant, right.constant
        base = left.base or right.base
        if second is not None:
            if first is not None:
                return self.number(OPERATIONS[operator](first, second))
            if (second == 0 and operator in ("+", "-")) or (second == 1 and operator in ("*", "/")):
                return left
            if operator == "<<":
                return self.apply("*", left, self.number(1 << second % 64))
        if base and (operator not in ("+", "-") or (left.base and right.base)):
            return UNKNOWN
        if left.depth > _DEEPEST or right.depth > _DEEPEST or (not base and UNKNOWN in (left, right)):
            return UNKNOWN
        term = Term(operator, (left, right))
        term.base = base
        if term.is_hosted and operator not in _KEEP_HOSTED:
            if not term.varies and operator not in COMPARISONS:
                return self.hosted(term)
            term.is_known = False
        return term

    def negation(self, test: Term) -> Term:
        if (
            test.operator == "=="
            and test.operands[1] is self.zero
            and test.operands[0].operator in COMPARISONS
        ):
            return test.operands[0]
        return self.apply("==", test, self.zero)

    def all_of(self, tests: Collection[Term]) -> Term:
        result = self.one
        for test in sorted(tests, key=id) if len(tests) > 1 else tests:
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
