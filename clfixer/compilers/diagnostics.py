"""A compiler's errors and their places, in its own terms. `verdict.py` turns them into findings."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Function = TypeVar("Function", bound=Hashable)


class Position(NamedTuple):
    file: str
    """As the compiler names it."""
    line: int
    column: int = 0
    """Counts bytes from 1; 0 where only the line is known."""


class CompilerError(NamedTuple):
    message: str
    position: Position | None = None
    notes: tuple[tuple[str, Position | None], ...] = ()


class Site(NamedTuple):
    """Where compiled code came from."""

    kernels: tuple[str, ...] = ()
    position: Position | None = None
    exact: bool = True
    """False for an instruction that lost its line and took that of the next one with a line."""


def sites_in_function(kernels: tuple[str, ...], positions: Sequence[Position | None]) -> list[Site]:
    """A site for each instruction of a function, given the positions that they carry."""
    sites, following = [], None
    for position in reversed(positions):
        following = position or following
        sites.append(Site(kernels, following, exact=position is not None))
    return sites[::-1]


def kernels_by_function(
    kernels: Mapping[Function, str], calls: Mapping[Function, Sequence[Function]]
) -> dict[Function, tuple[str, ...]]:
    """The names of the kernels that reach each function."""
    users: dict[Function, tuple[str, ...]] = {}
    for kernel, name in kernels.items():
        waiting = [kernel]
        while waiting:
            function = waiting.pop()
            if name not in users.get(function, ()):
                users[function] = (*users.get(function, ()), name)
                waiting += calls.get(function, ())
    return users
