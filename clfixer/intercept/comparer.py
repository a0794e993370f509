"""`run --compare`: has launches checked against the reference, and keeps the count."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from clfixer.driver.workers import Failure
from clfixer.intercept.advice import line
from clfixer.intercept.captures import launch_of, memories_of, shared_arguments
from clfixer.intercept.config import Config
from clfixer.intercept.devices import read_devices, target_for
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Request
from clfixer.replay.launch import Launch

MOST_NAMES = 3
"""How many kernels are named for one reason."""


class Judgement(NamedTuple):
    """A match, if it has no reason."""

    reason: str = ""
    differs: bool = False


class Comparer:
    def __init__(self, config: Config) -> None:
        assert config.reference
        self._config, self._reference = config, config.reference.opencl.platform.title
        self._begun = self._matched = 0
        self._differing = Counter[tuple[str, str]]()
        self._skipped = defaultdict[str, Counter[str]](Counter)

    @cached_property
    def _folder(self) -> Path:
        """For the reference's files. The server removes it, since its workers may be killed."""
        from tempfile import mkdtemp

        return Path(mkdtemp(prefix="clfixer-")).resolve()

    def close(self) -> None:
        if "_folder" in vars(self):
            rmtree(self._folder, ignore_errors=True)

    def begin(self) -> None:
        self._begun += 1

    def skip(self, kernel: str, reason: str) -> None:
        self._skipped[reason][kernel] += 1

    def task(self, request: Request, submission: Submission, launch: Launch) -> Callable[[], Judgement]:
        return partial(_judge, self._config, self._folder, request, submission, launch)

    def is_news(self, submission: Submission, kernel: str) -> bool:
        return (submission.name, kernel) not in self._differing

    def count(
        self, submission: Submission, kernel: str, judgement: Judgement | Failure, kept: Path | None
    ) -> str:
        """What to tell the user now: a line for the first launch of a kernel that differs."""
        if not judgement.reason:
            self._matched += 1
        elif isinstance(judgement, Failure) or not judgement.differs:
            self.skip(kernel, judgement.reason)
        else:
            is_news = self.is_news(submission, kernel)
            self._differing[submission.name, kernel] += 1
            if is_news:
                keeping = f"The launch is in {kept}" if kept else "Add --record DIR to keep the launch"
                return line(
                    f"`{kernel}` in {submission.path} gives other results than on {self._reference}: "
                    f"{judgement.reason}. {keeping}, for `clfixer verify --replay`"
                )
        return ""

    def summary(self) -> str:
        differed = self._differing.total()
        reasons = [_described(*each) for each in self._skipped.items()]
        if (
            unfinished := self._begun
            - self._matched
            - differed
            - sum(map(Counter.total, self._skipped.values()))
        ):
            reasons.append(f"{unfinished}: the program ended first")
        if not self._begun:
            return "saw no kernel launched, so nothing was compared"
        launches = "launch" if self._begun == 1 else "launches"
        text = f"{self._matched} of {self._begun} {launches} matched on {self._reference}"
        if differed:
            text += f"; {differed} differed, of {_names([kernel for _, kernel in self._differing], differed)}"
        if reasons:
            text += f"; {self._begun - self._matched - differed} could not be compared ({'; '.join(reasons)})"
        return text


def _described(reason: str, kernels: Counter[str]) -> str:
    return f"{kernels.total()} of {_names(list(kernels), MOST_NAMES)}: {reason}"


def _names(kernels: list[str], most: int) -> str:
    names = [f"`{each}`" for each in dict.fromkeys(kernels)]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _judge(
    config: Config, folder: Path, request: Request, submission: Submission, launch: Launch
) -> Judgement:
    # Only a worker loads NumPy: it starts threads, and the server forks.
    from clfixer.replay.cross_check import Observation, cross_check
    from clfixer.replay.verdict import Outcome

    if request["refused"]:
        return Judgement("the driver refused it")
    if len(request["results"]) != len(memories_of(request)):
        return Judgement("it failed, or did not finish in time")
    (device,) = read_devices(request)
    # A program that is not lowered for the named target is built with the device's own macros.
    targets = [*config.settings.targets[: config.has_targets], target_for(device, frozenset())]
    results = launch_of(request, "results").memories
    program = submission._replace(searches_folder=not device.is_clvk).program()
    seen = Observation(
        program, targets, launch, results, shared_arguments(request), bool(request["other-queues"])
    )
    assert config.reference
    verdict = cross_check(config.reference, folder, seen)
    return Judgement(verdict.reason, verdict.outcome is Outcome.DIFFERS)
