"""What narrowing a 64-bit value to 32 bits rests on, for the tree that edits and the one that prints."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

from clfixer.frontend import STEPS

T = TypeVar("T", bound=Hashable)

_MODULAR = ("+", "-", "*", "&", "|", "^")
KEEP_LOW_BITS = frozenset({*_MODULAR, *(f"{sign}=" for sign in _MODULAR), *STEPS, "=", "+x", "-x", "~x"})
"""These get their low 32 bits from the low 32 bits of their operands, however large the values are.

In an unsigned type they can be narrowed with no proof. So can `<<`, but only if its count is below 32.
"""


def connected_groups(links: Iterable[Iterable[T]]) -> list[list[T]]:
    """Merge the links that share a member: values that meet must change their type together.

    Groups and their members come in order of first mention.
    """
    leaders: dict[T, T] = {}

    def leader(member: T) -> T:
        while (above := leaders.setdefault(member, member)) != member:
            leaders[member] = member = leaders[above]
        return member

    for link in links:
        roots = [leader(member) for member in link]
        leaders.update((root, roots[0]) for root in roots)
    groups: dict[T, list[T]] = {}
    for member in leaders:
        groups.setdefault(leader(member), []).append(member)
    return list(groups.values())
