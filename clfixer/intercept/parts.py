"""Remembers the units given to `clCompileProgram`, so that `clLinkProgram` can lower them together."""

import hashlib
from functools import partial
from typing import NamedTuple

from clfixer.core.options import BuildOptions
from clfixer.driver.cache import Entry
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure
from clfixer.frontend import Program
from clfixer.frontend.includes import reach
from clfixer.intercept.advice import Advice, did_not_build, line
from clfixer.intercept.jobs import Job, Offer
from clfixer.intercept.rejections import Ticket
from clfixer.intercept.wire import Reply, Request

_EMPTY = "empty:"
"""Marks a unit for which the driver has compiled nothing."""


class Part(NamedTuple):
    program: Program
    """With its headers as they were, since the application may change them before it links."""
    settings: Settings
    is_cacheable: bool


class Parts:
    def __init__(self, use_cache: bool) -> None:
        self._use_cache = use_cache
        self._known: dict[str, Part] = {}

    def remember(self, program: Program, settings: Settings) -> str | None:
        """The name that the shim sends back at the link. None for a program that will not be joined."""
        if program.is_whole:
            return None
        from clfixer.driver.forms import is_for_clspv  # See `load_analyses`.

        if not is_for_clspv(program._replace(is_whole=True), settings):
            return None
        found = reach(program)
        kept = program._replace(headers=(*program.headers, *found.headers))
        name = hashlib.sha256(ascii((kept, settings)).encode()).hexdigest()
        self._known[name] = Part(kept, settings, found.is_cacheable)
        return name

    def answer(self, request: Request) -> Reply | Job:
        names = b" ".join(request["units"]).decode().split()
        parts = [self._known.get(name.removeprefix(_EMPTY)) for name in names]
        reply = partial(_reply, any(name.startswith(_EMPTY) for name in names))
        known = [each for each in parts if each]
        if len(known) < len(parts):
            return reply(Failure("one of them comes from a binary or from outside the hook"))
        is_cacheable = self._use_cache and all(each.is_cacheable for each in known)
        entry = (
            Entry[Offer](("joined", [name.removeprefix(_EMPTY) for name in names])) if is_cacheable else None
        )
        offer = entry.load() if entry else None
        return reply(offer) if offer else Job(partial(_join, known, entry), reply)


def as_unit(advice: Advice, name: str) -> Advice:
    """What is left in a unit is said of the joined program, if that still has it."""
    return advice._replace(unit=name, if_built=None, if_failed=None)


def placeholder(name: str, options: str, tickets: list[Ticket]) -> Advice | None:
    """clspv refuses some units that lowering cures, such as one with a `void *`. It then compiles nothing."""
    from clfixer.driver import forms

    if not tickets[0].does_parse or tickets[-1].number > forms.ORIGINAL:
        return None
    flags = BuildOptions.parse(options)._replace(macros=(), include_dirs=()).words()
    return Advice(
        b"\n", " ".join(flags), Ticket(forms.ORIGINAL + 1, "", "", True).packed(), unit=_EMPTY + name
    )


def _join(parts: list[Part], entry: Entry[Offer] | None) -> Offer:
    from clfixer.driver.linking import joined  # Loading the printer takes time.
    from clfixer.lowering.ir.nodes import Unsupported

    try:
        program = joined([each.program for each in parts], parts[0].settings)
    except Unsupported as reason:
        return Offer(Advice(failure=f"cannot join {reason}"))
    offer = Offer(Advice(program.source, " ".join(program.options.words())))
    if entry:
        entry.store(offer)
    return offer


def _reply(lacks_objects: bool, offer: Offer | Failure | None) -> Reply:
    assert offer is not None
    reason = offer.reason if isinstance(offer, Failure) else offer.advice.failure
    if isinstance(offer, Offer) and not reason:
        return offer.advice.fields()
    if lacks_objects:
        return Advice(
            failure=did_not_build("a linked program", f"clspv refuses its units, and {reason}")
        ).fields()
    caveat = "so they are fixed one by one and may compute wrong results"
    return Advice(remark=line(f"the units of a linked program are not lowered, {caveat}: {reason}")).fields()
