"""What the driver said of the forms that it refused."""

import json
from typing import NamedTuple

from clfixer.compilers import build_log
from clfixer.compilers.process import Outcome
from clfixer.compilers.spirv import NO_KERNEL, Module
from clfixer.core.source import display
from clfixer.driver.cache import Entry
from clfixer.intercept.advice import Advice, did_not_build, refusal
from clfixer.intercept.devices import Device
from clfixer.intercept.drivers import Driver
from clfixer.intercept.probes import module_in
from clfixer.intercept.wire import Request

_NO_LOG = "the driver's log gives no reason"
_CRASH = f"{_NO_LOG}, as when clspv crashes"
_INVALID = "clspv makes invalid SPIR-V of it"


class Ticket(NamedTuple):
    """Goes out with a form and comes back if it is refused, so that the server keeps nothing about builds."""

    number: int
    digest: str
    """Of the source and the options: the driver is not asked the same twice."""
    likely_cause: str
    does_parse: bool

    def packed(self) -> str:
        return json.dumps(self)


def tickets_in(request: Request) -> list[Ticket]:
    return [Ticket(*json.loads(each)) for each in request["rejected"]]


def failure(name: str, request: Request, device: Device) -> Advice:
    """The reason is the first form's, since the later ones may fail for faults that it has cured."""
    log = _text(request["rejected-log"][0])
    cause = tickets_in(request)[0].likely_cause
    if build_log.says_something(log):
        reason = build_log.failure("the driver says", Outcome(1, log), log)[0].message
        return Advice(failure=did_not_build(name, reason, cause))
    if not device.is_clvk:
        return Advice(failure=did_not_build(name, _NO_LOG, cause))
    # clvk logs nothing of a module that fails validation, and counts it as built the second time.
    return refusal(did_not_build(name, _unlogged(module_in(request["rejected-binary"][0])), cause))


def has_silent_refusal(request: Request) -> bool:
    """Whether a form gave neither a log nor a module, as when clspv crashes, but also when it is killed."""
    refusals = zip(request["rejected-log"], request["rejected-binary"], strict=True)
    return any(
        not (build_log.says_something(_text(log)) or module_in(binary).capabilities)
        for log, binary in refusals
    )


def _text(log: bytes) -> str:
    return display(log.rstrip(b"\0"))


def _unlogged(module: Module) -> str:
    if not module.capabilities:
        return _CRASH
    return _INVALID if module.kernels else NO_KERNEL


class RejectedBinaries:
    """clvk validates a module only when it first sees it, so it would accept a refused one that comes again.

    Its memory can outlast the process, in `CLVK_CACHE_DIR`, so this one is cached too.
    """

    def __init__(self, use_cache: bool) -> None:
        self._use_cache = use_cache
        self._known: dict[tuple[Driver | Device, str], frozenset[bytes]] = {}

    def of(self, driver: Driver | Device, name: str, request: Request) -> frozenset[bytes]:
        """Those of a program, with any that the request brings."""
        entry = Entry[frozenset[bytes]](("rejected", driver, name)) if self._use_cache else None
        known = self._known.get((driver, name)) or (entry and entry.load()) or frozenset()
        if new := {each for each in request["rejected-binary"] if each} - known:
            known = self._known[driver, name] = known | new
            if entry:
                entry.store(known)
        return known
