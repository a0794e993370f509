"""Judges what a device made of a launch, by running the original program on the reference."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from clfixer.frontend import Program
from clfixer.replay.child import Crashed, TimedOut
from clfixer.replay.excuses import reconsider
from clfixer.replay.launch import Buffer, CannotRun, Image, Launch, Memories, default_group_size
from clfixer.replay.original import Original
from clfixer.replay.reference import Reference
from clfixer.replay.reference_platform import ReferencePlatform
from clfixer.replay.signature import signatures
from clfixer.replay.variations import Variation, in_groups_of_one, variations, with_narrow_sizes
from clfixer.replay.verdict import Outcome, Verdict, differences, obstacle
from clfixer.targets import Target

# A worker serves many launches of a few programs.
_signatures = lru_cache(maxsize=32)(signatures)
_original = lru_cache(maxsize=32)(Original)


class Observation(NamedTuple):
    program: Program
    targets: Sequence[Target]
    """Those whose macros the device's build may have had, the likeliest first."""
    launch: Launch
    results: Memories
    shared: frozenset[int]
    """The arguments on whose memories another thread launched a kernel meanwhile."""
    has_other_queues: bool

    def interference(self, expected: Memories, differing: set[int]) -> dict[int, str]:
        """A shared table that came through unchanged explains nothing."""
        if self.shared & differing:
            return dict.fromkeys(differing, "another thread used its memory meanwhile")
        inputs = {
            number
            for number, each in enumerate(self.launch.arguments)
            if isinstance(each, Buffer | Image)
            and each.contents(expected) == each.contents(self.launch.memories)
        }
        excused = inputs & differing if self.has_other_queues else ()
        return dict.fromkeys(excused, "another queue may have written to its memory meanwhile")


def cross_check(platform: ReferencePlatform, folder: Path, seen: Observation) -> Verdict:
    """For a worker. The reference and its builds are kept for the next call, with files in `folder`."""
    reference, verdicts = _reference(platform, folder), []
    for target in seen.targets:
        try:
            verdicts.append(_check(reference, folder, seen, target))
        except CannotRun as reason:
            verdicts.append(Verdict(Outcome.NOT_COMPARED, str(reason)))
        if verdicts[-1].matches:
            return verdicts[-1]
    return verdicts[0]


def _check(reference: Reference, folder: Path, seen: Observation, target: Target) -> Verdict:
    signature = _signatures(seen.program, target).get(seen.launch.kernel)
    if problem := obstacle(signature, seen.launch):
        raise CannotRun(problem)
    assert signature
    group = seen.launch.local_size or default_group_size(seen.launch.global_size)
    launch, original = (
        seen.launch._replace(local_size=group),
        _original(reference, seen.program, target, folder),
    )
    try:
        expected = original.run(signature, Variation(launch))
    except CannotRun as reason:
        # PoCL crashes on some kernels without its optimiser. With it, only a match can be trusted.
        if isinstance(reason, Crashed) and not isinstance(reason, TimedOut):
            with suppress(CannotRun):
                optimised = original.run(signature, Variation(launch, optimises=True))
                if not differences(signature, launch, optimised, seen.results):
                    return Verdict(Outcome.MATCHES)
        raise CannotRun(f"the reference does not run the original: {reason}") from None

    def opinions() -> Iterator[tuple[Variation, Memories]]:
        if extra := reference.lacks(target):
            variation = Variation(
                launch, "the device's extensions", macros=tuple(f"-D{each}" for each in extra)
            )
            try:
                yield variation, original.run(signature, variation)
            except CannotRun:
                raise CannotRun(
                    "it takes a branch of `#if` for an extension that the reference lacks"
                ) from None
        narrow = [with_narrow_sizes(launch)] if target.size_t_bits == 32 else []
        single = () if seen.launch.local_size else in_groups_of_one(launch, signature)
        yield from original.opinions(signature, chain(variations(launch, signature), single, narrow))

    interference = partial(seen.interference, expected)
    return reconsider(signature, launch, expected, seen.results, opinions(), interference)


@cache
def _reference(platform: ReferencePlatform, folder: Path) -> Reference:
    return Reference(platform.opencl, platform.opencl.time_limit, platform.environment(folder))
