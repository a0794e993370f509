"""A program as it was given, on the reference."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.launch import Build, CannotRun, Memories
from clfixer.replay.reference import Reference
from clfixer.replay.signature import Signature
from clfixer.replay.variations import Variation
from clfixer.targets import Target


class Original:
    def __init__(self, reference: Reference, program: Program, target: Target, folder: Path) -> None:
        """Its files go into new folders inside `folder`."""
        self._reference, self._program, self._target, self._folder = reference, program, target, folder
        self._build = cache(self._build_anew)

    def run(self, signature: Signature, variation: Variation) -> Memories:
        build = self._build(variation.macros, variation.optimises)
        return self._reference.run(build, variation.launch, signature, variation.garbage)

    def opinions(
        self, signature: Signature, variations: Iterable[Variation]
    ) -> Iterator[tuple[Variation, Memories]]:
        """The results of those that it can run in time. A worker that is killed reports no difference."""
        deadline = time.monotonic() + self._reference.seconds / 2
        for variation in variations:
            if time.monotonic() > deadline:
                return
            with suppress(CannotRun):
                yield variation, self.run(signature, variation)

    def _build_anew(self, macros: tuple[str, ...], optimises: bool) -> Build:
        program = self._program._replace(options=self._program.options.then(BuildOptions(macros)))
        return self._reference.build(
            program, Path(mkdtemp(dir=self._folder)), self._target, optimises=optimises
        )
