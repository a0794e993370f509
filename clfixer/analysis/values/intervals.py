"""Does arithmetic on ranges of unbounded integers, and wraps them to a type as a separate step."""

from collections.abc import Callable
from functools import partial

from clfixer.core.arithmetic import OPERATORS, divide

Bounds = tuple[int, int]


def magnitude(bounds: Bounds) -> int:
    return max(-bounds[0], bounds[1])


def within(bounds: Bounds, limits: Bounds) -> bool:
    return limits[0] <= bounds[0] and bounds[1] <= limits[1]


def wrapped(bounds: Bounds, limits: Bounds) -> Bounds:
    """The values after conversion to a type with these limits."""
    size = limits[1] - limits[0] + 1
    shift = (bounds[0] - limits[0]) // size * size
    moved = bounds[0] - shift, bounds[1] - shift
    return moved if moved[1] <= limits[1] else limits


def _corners(operation: Callable[[int, int], int], left: Bounds, right: tuple[int, ...]) -> Bounds:
    results = [operation(one, other) for one in left for other in right]
    return min(results), max(results)


def _quotient(left: Bounds, right: Bounds) -> Bounds | None:
    divisors = tuple(each for each in (*right, -1, 1) if each and right[0] <= each <= right[1])
    return _corners(divide, left, divisors) if divisors else None


def _remainder(left: Bounds, right: Bounds) -> Bounds | None:
    if right == (0, 0):
        return None
    if right[0] == right[1] and (quotient := divide(left[0], right[0])) == divide(left[1], right[0]):
        return left[0] - quotient * right[0], left[1] - quotient * right[0]
    most = magnitude(right) - 1
    return max(min(left[0], 0), -most), min(max(left[1], 0), most)


def _bitwise(sign: str, left: Bounds, right: Bounds) -> Bounds:
    if left[0] == left[1] and right[0] == right[1]:
        return (OPERATORS[sign](left[0], right[0]),) * 2
    if sign == "&" and (masks := [side[1] for side in (left, right) if side[0] >= 0]):
        return 0, min(masks)
    top = 1 << max((~end if end < 0 else end).bit_length() for end in (*left, *right))
    return 0 if min(left[0], right[0]) >= 0 else -top, top - 1


OPERATIONS: dict[str, Callable[[Bounds, Bounds], Bounds | None]] = {
    "+": lambda left, right: (left[0] + right[0], left[1] + right[1]),
    "-": lambda left, right: (left[0] - right[1], left[1] - right[0]),
    "/": _quotient,
    "%": _remainder,
    **{sign: partial(_corners, OPERATORS[sign]) for sign in ("*", "<<", ">>")},
    **{sign: partial(_bitwise, sign) for sign in "&|^"},
}
"""None where the result is undefined. Shift counts must already be reduced to the operand's width."""


def satisfying(bounds: Bounds, operator: str, other: Bounds) -> Bounds | None:
    """The values in `bounds` for which the comparison with some value in `other` can hold."""
    low, high = bounds
    if operator in ("<", "<=", "=="):
        high = min(high, other[1] - (operator == "<"))
    if operator in (">", ">=", "=="):
        low = max(low, other[0] + (operator == ">"))
    if operator == "!=" and other[0] == other[1]:
        low, high = low + (low == other[0]), high - (high == other[0])
    return (low, high) if low <= high else None
