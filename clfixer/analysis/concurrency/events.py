"""The barriers and shared accesses that the tracer records, and that the search for races reads."""

from typing import NamedTuple

from clfixer.analysis.concurrency.terms import Guard, Term
from clfixer.frontend import Node

EVERY_FENCE = -1
STRENGTH = {"read": 0, "atomic": 1, "write": 2, "update": 2}
"""Accesses of different strength need a barrier between them."""

Trips = tuple[tuple[Node, int], ...]


class Access(NamedTuple):
    path: tuple[Node, ...]
    """The calls that lead to it, and then the expression."""
    how: str
    """`read`, `write`, `update` for the writing half of a `+=`, or `atomic`."""
    address: Term
    guard: Guard
    trips: Trips
    """The loops around it, outermost first, and which trip of each it is in."""


class Barrier(NamedTuple):
    call: Node | None
    """None for code that was not traced, which is assumed to hold a barrier."""
    guard: Guard
    fences: int = EVERY_FENCE


Event = Access | Barrier
