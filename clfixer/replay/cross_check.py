"""Judges what a device made of a launch, by running the original program on the reference."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.child import Crashed, TimedOut
from clfixer.replay.comparison import Difference
from clfixer.replay.launch import Build, CannotRun, Launch, Memories, default_group_size
from clfixer.replay.reference import Reference
from clfixer.replay.reference_platform import ReferencePlatform
from clfixer.replay.signature import Signature, signatures
from clfixer.replay.variations import Variation, variations
from clfixer.replay.verdict import Outcome, Verdict, differences, is_reordered, obstacle
from clfixer.targets import Target

_SUB_GROUPS = ("sub_group_", "get_sub_group_", "get_max_sub_group_", "get_num_sub_groups", "intel_sub_group_")


class Observation(NamedTuple):
    program: Program
    targets: Sequence[Target]
    """Those whose macros the device's build may have had, the likeliest first."""
    launch: Launch
    results: Memories
    was_shared: bool
    """Whether another thread launched a kernel on one of its memories meanwhile."""
    has_other_queues: bool


def cross_check(platform: ReferencePlatform, folder: Path, seen: Observation) -> Verdict:
    """For a worker. The reference and its builds are kept for the next call, with files in `folder`."""
    reference, verdicts = _reference(platform, folder), []
    for target in seen.targets:
        try:
            verdicts.append(_Trial(reference, folder, seen, target).verdict())
        except CannotRun as reason:
            verdicts.append(Verdict(Outcome.NOT_COMPARED, str(reason)))
        if verdicts[-1].matches:
            return verdicts[-1]
    return verdicts[0]


class _Trial:
    def __init__(self, reference: Reference, folder: Path, seen: Observation, target: Target) -> None:
        self._reference, self._folder, self._seen, self._target = reference, folder, seen, target
        launch = seen.launch
        signature = _signatures(seen.program, target).get(launch.kernel)
        if problem := obstacle(signature, launch):
            raise CannotRun(problem)
        assert signature
        self._signature: Signature = signature
        self._launch = launch._replace(local_size=launch.local_size or default_group_size(launch.global_size))

    def verdict(self) -> Verdict:
        plain = Variation("", self._launch)
        try:
            self._expected = self._run(plain)
        except CannotRun as reason:
            # PoCL crashes on some kernels without its optimiser. With it, only a match can be trusted.
            with suppress(CannotRun):
                is_worth_it = isinstance(reason, Crashed) and not isinstance(reason, TimedOut)
                if is_worth_it and not self._differences(self._run(plain, True), self._seen.results):
                    return Verdict(Outcome.MATCHES)
            raise CannotRun(f"the reference does not run the original: {reason}") from None
        found = self._differences(self._expected, self._seen.results)
        if not found:
            return Verdict(Outcome.MATCHES)
        doubts = {number: doubt for number, each in found.items() if (doubt := self._doubt(number, each))}
        for variation, results in self._second_opinions():
            if not self._differences(results, self._seen.results):
                return Verdict(Outcome.MATCHES)
            for number, moved in self._differences(self._expected, results).items():
                if number in found and variation.accounts_for(found[number], moved):
                    doubts.setdefault(number, f"its result depends on {variation.cause}")
        for number, each in found.items():
            if number not in doubts:
                return Verdict(Outcome.DIFFERS, f"`{self._signature.parameters[number].name}` {each.text}")
        return Verdict(Outcome.NOT_COMPARED, doubts[min(doubts)])

    def _doubt(self, number: int, found: Difference) -> str | None:
        """What else than a fault may be the cause, as far as that is known without another run."""
        seen, signature = self._seen, self._signature
        if seen.was_shared:
            return "another thread used its memory meanwhile"
        if seen.has_other_queues and found.is_in_unwritten:
            return "another queue may have written to its memory meanwhile"
        if signature.calls(*_SUB_GROUPS):
            return "its result may depend on the size of sub-groups"
        if is_reordered(signature, seen.launch.arguments[number], self._expected, seen.results):
            return "atomics left the same values in another order"
        if signature.rounds_floats and found.is_off_by_one:
            return "a few integers that it rounds from floats are off by one"
        return None

    def _second_opinions(self) -> Iterator[tuple[Variation, Memories]]:
        if extra := self._reference.lacks(self._target):
            variation = Variation(
                "the device's extensions", self._launch, tuple(f"-D{each}" for each in extra)
            )
            try:
                yield variation, self._run(variation)
            except CannotRun:
                raise CannotRun(
                    "it takes a branch of `#if` for an extension that the reference lacks"
                ) from None
        has_any_group = not self._seen.launch.local_size
        for variation in variations(self._launch, self._signature, self._target, has_any_group=has_any_group):
            with suppress(CannotRun):
                yield variation, self._run(variation)

    def _run(self, variation: Variation, optimises: bool = False) -> Memories:
        program = self._seen.program
        program = program._replace(options=program.options.then(BuildOptions(variation.macros)))
        build = _build(self._reference, self._folder, program, self._target, optimises)
        return self._reference.run(build, variation.launch, self._signature, variation.garbage)

    def _differences(self, expected: Memories, actual: Memories) -> dict[int, Difference]:
        return differences(self._signature, self._launch, expected, actual)


_signatures = lru_cache(maxsize=32)(signatures)


@cache
def _reference(platform: ReferencePlatform, folder: Path) -> Reference:
    return Reference(platform.opencl, platform.opencl.time_limit, platform.environment(folder))


@lru_cache(maxsize=64)
def _build(reference: Reference, folder: Path, program: Program, target: Target, optimises: bool) -> Build:
    return reference.build(program, Path(mkdtemp(dir=folder)), target, optimises=optimises)
