"""Tells which kernels reach each function of a compiled module, so that an error can name them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

Function = TypeVar("Function", bound=Hashable)


def kernels_by_function(
    kernels: Mapping[Function, str], calls: Mapping[Function, Sequence[Function]]
) -> dict[Function, tuple[str, ...]]:
    users: dict[Function, tuple[str, ...]] = {}
    for kernel, name in kernels.items():
        waiting = [kernel]
        while waiting:
            function = waiting.pop()
            if name not in users.get(function, ()):
                users[function] = (*users.get(function, ()), name)
                waiting += calls.get(function, ())
    return users
