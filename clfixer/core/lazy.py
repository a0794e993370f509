"""Values that are computed on first use, since most of the tree and of each analysis is never needed."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

K = TypeVar("K")
T = TypeVar("T")


class _Lazy:
    def __init__(self, compute: Callable[[Any], object]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is None:
            return self
        value = self._compute(instance)
        setattr(instance, self._name, value)
        return value


def lazy(compute: Callable[[Any], T]) -> T:
    """Make a method an attribute that is computed on first use.

    `functools.cached_property` takes a lock in Python 3.11, which costs more than most of these values.
    """
    return cast(T, _Lazy(compute))


def remembered(inherited: Any) -> Any:
    """A base class's property, made lazy."""
    return _Lazy(inherited.fget)


class LazyTable(dict[K, T]):
    """A dictionary whose values are computed on first use."""

    def __init__(self, compute: Callable[[K], T]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> T:
        value = self[key] = self._compute(key)
        return value


def reserve(cls: type, *names: str) -> None:
    """Make room for these lazy attributes in each instance. Call it before the first one is made.

    CPython lays a class out from its first few instances. An attribute that comes later costs each instance a
    dictionary of its own, which takes longer to make and to collect than the instance.
    """
    first: object = object.__new__(cls)
    for name in names:
        setattr(first, name, None)
