"""C's integer operators on Python's integers: the one place that folds constants."""

import operator
from collections.abc import Callable


def divide(dividend: int, divisor: int) -> int:
    """C rounds towards zero, and Python downwards."""
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": lambda left, right: left - divide(left, right) * right,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
"""Exact, with no wrapping. `fold` also checks the operands."""


def fold(left: int, sign: str, right: int, bits: int = 32) -> int | None:
    """The exact result. None for another operator, a division by zero, or a shift by `bits` or more."""
    if (sign in ("/", "%") and not right) or (sign in ("<<", ">>") and not 0 <= right < bits):
        return None
    return int(OPERATORS[sign](left, right)) if sign in OPERATORS else None


def wrap(value: int, bits: int, signed: bool) -> int:
    """The value after conversion to an integer type."""
    low = -(1 << bits - 1) if signed else 0
    return (value - low) % (1 << bits) + low
