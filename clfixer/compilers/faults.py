"""What a compiler objects to, in its own terms."""

from typing import NamedTuple


class Position(NamedTuple):
    file: str
    """As the compiler names it."""
    line: int
    column: int = 0
    """Counts bytes from 1; 0 where only the line is known."""


class Fault(NamedTuple):
    message: str
    position: Position | None = None
    notes: tuple[tuple[str, Position | None], ...] = ()


class Site(NamedTuple):
    """Where compiled code came from."""

    kernels: tuple[str, ...] = ()
    position: Position | None = None
