"""Symbolic values in a work-item's id, so that an address can be evaluated for a whole group."""

from collections.abc import Callable, Collection, Hashable
from functools import cache

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.core.arithmetic import OPERATORS, wrap
from clfixer.frontend import COMPARISONS, Node, Type, TypeKind

_DEEPEST = 100
# Unknown values from the host get numbers so far apart that two addresses are equal only where these cancel.
_HOST_STEP = 1_000_003
# A group is evaluated as a whole, with work-items that never reach the operation, so none may fail.
OPERATIONS: dict[str, Callable[..., int]] = {
    **OPERATORS,
    "/": lambda left, right: OPERATORS["/"](left, right or 1),
    "%": lambda left, right: OPERATORS["%"](left, right or 1),
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
    "min": min,
    "max": max,
    "?": lambda test, one, other: one if test else other,
    "unsigned": lambda value, bits: wrap(value, bits, False),
    "signed": lambda value, bits: wrap(value, bits, True),
}
# Only through these can a value from the host still cancel.
_LINEAR = frozenset({"+", "-", "*"})
_FOLLOWED = frozenset({TypeKind.INTEGER, TypeKind.BOOL, TypeKind.POINTER, TypeKind.ARRAY})


def is_followed(type: Type) -> bool:
    """Whether terms stand for values of this type, which can go into an address or a test."""
    return type.kind in _FOLLOWED


class Term:
    """Equal formulas from one `Terms` are the same object."""

    def __init__(
        self, operator: str, operands: tuple["Term", ...] = (), value: int = 0, base: Node | None = None
    ) -> None:
        self.operator = operator
        self.operands = operands
        self.value = value
        self.constant = value if operator == "number" else None
        self.base = base
        """For an address, the variable whose memory it is in; the formula counts bytes from its start."""
        self.varies: bool = operator in ("id", "unknown")
        self.depends_on_host: bool = operator == "host"
        self.is_known: bool = operator != "unknown"
        self.depth: int = 0
        for operand in operands:
            self.varies |= operand.varies
            self.depends_on_host |= operand.depends_on_host
            self.is_known &= operand.is_known
            self.depth = max(self.depth, operand.depth + 1)


class Guard(Term):
    """The tests that a work-item has passed. It is a term, so that a state can hold it."""

    def __init__(self, tests: frozenset[Term]) -> None:
        self.tests = tests
        self.unknown_tests = frozenset([test for test in tests if not test.is_known])
        """Those that cannot be evaluated."""


UNKNOWN = Term("unknown")


class Terms:
    """Makes terms, folding constants and sharing equal ones."""

    def __init__(self) -> None:
        self._host_values: dict[Hashable, Term] = {}
        self.make = cache(Term)
        self.apply = cache(self._apply)
        self.start_of = cache(lambda variable: Term("start", base=variable))
        self.number = cache(lambda value: Term("number", (), value))
        self.guard = cache(Guard)
        self.zero, self.one = self.number(0), self.number(1)

    def host_value(self, key: Hashable) -> Term:
        """A value that is the same for the whole group but is not in the source, such as an argument."""
        if key not in self._host_values:
            count = len(self._host_values) + self.apply.cache_info().currsize
            self._host_values[key] = Term("host", value=(count + 1) ** 2 * _HOST_STEP)
        return self._host_values[key]

    def unknown_test(self) -> Term:
        """A new test that cannot be evaluated, and is unrelated to every other."""
        return Term("!=", (Term("unknown"), self.zero))

    def _apply(self, operator: str, left: Term, right: Term) -> Term:
        first, second = left.constant, right.constant
        base = left.base or right.base
        if second is not None:
            if first is not None:
                return self.number(int(OPERATIONS[operator](first, second)))
            if (second == 0 and operator in ("+", "-")) or (second == 1 and operator in ("*", "/")):
                return left
            if operator == "<<":
                return self.apply("*", left, self.number(1 << second % 64))
        if base and (operator not in ("+", "-") or (left.base and right.base)):
            return UNKNOWN
        if left.depth > _DEEPEST or right.depth > _DEEPEST or (not base and UNKNOWN in (left, right)):
            return UNKNOWN
        term = Term(operator, (left, right), 0, base)
        if term.depends_on_host and operator not in _LINEAR:
            if not term.varies and operator not in COMPARISONS:
                return self.host_value(term)
            term.is_known = False
        return term

    def operate(self, operator: str, type: Type, left: Term, right: Term) -> Term:
        """As C does it, for a result of this type."""
        if is_pointer(type):
            address, count = (right, left) if right.base else (left, right)
            return self.moved(address, operator, count, type.element)
        if not is_followed(type) or operator not in OPERATIONS:
            return UNKNOWN
        result = self.apply(operator, left, right)
        return self.converted(result, type) if operator == "-" and not type.signed else result

    def moved(self, address: Term, operator: str, count: Term, element: Type) -> Term:
        distance = self.apply("*", count, self.number(element.size))
        return self.apply(operator, address, distance) if address.base else UNKNOWN

    def converted(self, value: Term, type: Type) -> Term:
        if type.kind == TypeKind.BOOL:
            return self.apply("!=", value, self.zero)
        # Ids are small, so only a small type can wrap them.
        is_small = type.integer_bits >= 32 and value.operator in ("id", "size")
        if type.kind != TypeKind.INTEGER or value.depends_on_host or is_small:
            return value
        return self.apply("signed" if type.signed else "unsigned", value, self.number(type.integer_bits))

    def negation(self, test: Term) -> Term:
        is_negated = test.operator == "==" and test.operands[1] is self.zero
        if is_negated and test.operands[0].operator in COMPARISONS:
            return test.operands[0]
        return self.apply("==", test, self.zero)

    def all_of(self, tests: Collection[Term]) -> Term:
        result = self.one
        for test in sorted(tests, key=id):
            result = test if result.constant else self.apply("&", result, test)
        return result

    def choice(self, test: Term, one: Term, other: Term) -> Term:
        if one is other:
            return one
        if one.base is not other.base or max(test.depth, one.depth, other.depth) > _DEEPEST:
            return UNKNOWN
        return self.make("?", (test, one, other), 0, one.base)
