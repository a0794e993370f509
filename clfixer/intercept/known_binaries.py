"""Knows the binaries that programs have read under the hook, and so tells them from unfixed ones."""

import hashlib
from typing import NamedTuple

from clfixer.driver.cache import Entry
from clfixer.intercept.config import Config
from clfixer.intercept.wire import Reply, Request
from clfixer.lowering import NULL_FLAG_PREFIX, REPACK_KERNEL

_KEPT_FIELDS = ("signatures", "if_built")
"""The part of `Advice` that holds for a program made from the binary too."""


class _Known(NamedTuple):
    fixed_for: frozenset[bytes]
    fields: tuple[tuple[str, bytes], ...]


class KnownBinaries:
    """Remembers them for the run and in the cache, by their hashes."""

    def __init__(self, config: Config) -> None:
        self._use_cache = config.cache
        self._known: dict[bytes, _Known] = {}
        self._fixed_for = fixed_for(config)

    def handed_out(self, request: Request) -> Reply:
        """The request has the reply by which the program was built."""
        fields = tuple((name, value) for name in _KEPT_FIELDS for value in request[name])
        for digest in _digests(request):
            before = self._recall(digest)
            known = _Known(frozenset(request["fixed-for"]).union(before.fixed_for if before else ()), fields)
            self._known[digest] = known
            if self._use_cache and known != before:
                _entry(digest).store(known)
        return ()

    def loaded(self, request: Request) -> Reply:
        """Without `fixed-for` unless each device's binary was fixed as this run would fix it."""
        found = [self._recall(digest) for digest in _digests(request)]
        if not any(found) and any(map(_has_changed_arguments, request["binary"])):
            return [("unusable", b"")]
        is_fixed = all(each and self._fixed_for in each.fixed_for for each in found)
        fields = found[0].fields if found[0] else ()
        return [*fields, ("fixed-for", self._fixed_for)] if is_fixed else fields

    def _recall(self, digest: bytes) -> _Known | None:
        return self._known.get(digest) or (_entry(digest).load() if self._use_cache else None)


def fixed_for(config: Config) -> bytes:
    """Stands for the options that decide how a device's programs are fixed."""
    options = config.settings, config.has_targets
    return hashlib.sha256(ascii(options).encode()).digest()


def _has_changed_arguments(binary: bytes) -> bool:
    return any(name.encode() in binary for name in (REPACK_KERNEL, NULL_FLAG_PREFIX))


def _digests(request: Request) -> list[bytes]:
    return [hashlib.sha256(binary).digest() for binary in request["binary"]]


def _entry(digest: bytes) -> Entry[_Known]:
    return Entry(("handed out", digest))
