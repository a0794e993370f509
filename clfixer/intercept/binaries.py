"""The cache of the driver's binaries, with which a second start compiles nothing."""

import os
import re
from typing import NamedTuple

from clfixer.driver.cache import Entry
from clfixer.driver.program_cache import ProgramEntry
from clfixer.frontend import Program
from clfixer.frontend.includes import mentions, reach
from clfixer.intercept.drivers import Driver
from clfixer.intercept.jobs import Ask, Offer
from clfixer.intercept.rejections import has_silent_refusal
from clfixer.intercept.wire import Reply, Request

MOST_KERNELS_ON_POCL = 4
"""PoCL compiles every kernel of a program to give its binary, also those that are never launched."""

_NAMES_A_FILE = re.compile(
    r"""(?:^|[\s="'])(?:@|-I|--?(?:include|imacros|iquote|isystem|idirafter|samplermap))"""
)
_BARRIER = re.compile(rb"barrier|work_group_(?!size)")


class Built(NamedTuple):
    offer: Offer
    """The form that the driver took, so that those which it refused are not tried again."""
    binary: bytes
    log: bytes

    def fields(self) -> Reply:
        return [("binary", self.binary), ("log", self.log)]


class BinaryEntry:
    """What one driver made of one program."""

    def __init__(self, first_form: ProgramEntry[Offer], driver: Driver) -> None:
        # The first form's key holds all that decides any form: the source, headers, options and settings.
        self._entry = Entry[Built](("binary", first_form.digest, driver))
        self._is_clvk = driver.device.is_clvk

    def load(self, request: Request) -> Built | None:
        return None if request["rejected"] or request["refused-binary"] else self._entry.load()

    def wish(self) -> Reply:
        """Asks the shim to send its request once more after a build, with the result and this key."""
        limit = [] if self._is_clvk else [("keep-if-plain", b"%d" % MOST_KERNELS_ON_POCL)]
        return [("keep", self._entry.digest), *limit]

    def store(self, request: Request, offer: Offer | None) -> Reply:
        # The key is another if a header or the compiler changed during the build.
        is_same = request["built"] == [self._entry.digest]
        if not (is_same and offer and request["built-form"] == [os.fsencode(offer.advice.form or "")]):
            return ()
        # clvk has ways of its own to a header: through its shell, and from its temporary folder.
        if self._is_clvk and any(mentions(offer.advice.source or request["source"][0])):
            return ()
        if not has_silent_refusal(request) or self._has_happened_before(request):
            self._entry.store(Built(offer, request["built-binary"][0], request["built-log"][0]))
        return ()

    def _has_happened_before(self, request: Request) -> bool:
        """Else one Ctrl-C that ends clspv would leave a program with a worse form for good."""
        seen = Entry[bool](("refused in silence", self._entry.digest, request["rejected"]))
        before = seen.load()
        seen.store(True)
        return bool(before)


def may_keep_binary(request: Request, ask: Ask, driver: Driver, program: Program) -> bool:
    """PoCL has a cache of its own, so it takes part only where it stands in for clvk."""
    stands_in = not ask.on_clvk and any(target.compiler == "clspv" for target in ask.settings.targets)
    # These are the build options that clfixer passes on unread.
    reads_unseen_files = any(map(_NAMES_A_FILE.search, (*program.options.flags, *driver.settings)))
    if not request["takes-binary"] or reads_unseen_files:
        return False
    return ask.on_clvk or (stands_in and not _may_have_barriers(program))


def _may_have_barriers(program: Program) -> bool:
    """PoCL can take hours over such a kernel, which costs nothing as long as it is not launched."""
    texts = (
        program.source,
        os.fsencode(" ".join(program.options.macros)),
        *(text for _, text in reach(program).headers),
    )
    return any(map(_BARRIER.search, texts))
