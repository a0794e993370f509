"""Answers a build request."""

from collections.abc import Callable
from functools import cache, partial

from clfixer import pipeline
from clfixer.cache import ProgramEntry
from clfixer.errors import ClfixerError
from clfixer.intercept.advice import Advice, advise, line, unfixed
from clfixer.intercept.config import Config
from clfixer.intercept.devices import read_devices, target_for
from clfixer.intercept.dump import dump
from clfixer.intercept.probes import Gaps, probe_requests
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.program import Program
from clfixer.settings import Settings
from clfixer.workers import Failure, Limits, map_isolated

MEMORY_BYTES = 4 << 30


class Builds:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._settings = cache(config.settings)
        self._gaps = Gaps(config.cache)
        self._warm = False

    def answer(self, request: Request) -> Reply | Callable[[], Reply]:
        devices = read_devices(request)
        submission = Submission.read(request, searches_folder=not devices[0].is_clvk)
        try:
            targets = self._config.targets
            if not targets:
                gaps = self._gaps.of(devices[0], request["probe-binary"])
                if gaps is None:
                    return probe_requests()
                targets = tuple(dict.fromkeys(target_for(device, gaps) for device in devices))
            program, settings = submission.program(), self._settings(targets)
        except ClfixerError as error:
            return self._reply(submission, unfixed(submission.path, str(error)))

        entry: ProgramEntry[Advice] | None = None
        if self._config.cache:
            entry = ProgramEntry(program, ("advice", settings))
            if advice := entry.load():
                return self._reply(submission, advice)
        self._warm_up(settings)
        return lambda: self._reply(submission, self._isolated(partial(_fix, settings, entry), program))

    def _warm_up(self, settings: Settings) -> None:
        """Loads libclang and the rules here, once, rather than in every child."""
        if not self._warm:
            self._warm = True
            _fix(settings, None, Program(b"kernel void k(global uint *x) { *x = *x % 25 / 5; }"))

    def _isolated(self, task: Callable[[Program], Advice], program: Program) -> Advice:
        (advice,) = map_isolated(task, [program], jobs=1, limits=Limits(self._config.seconds, MEMORY_BYTES))
        return unfixed(program.path, advice.reason) if isinstance(advice, Failure) else advice

    def _reply(self, submission: Submission, advice: Advice) -> Reply:
        if self._config.dump:
            try:
                dump(self._config.dump, submission, advice.source)
            except ClfixerError as error:
                advice = advice._replace(remark=advice.remark + line(str(error)))
        return advice.fields()


def _fix(settings: Settings, entry: ProgramEntry[Advice] | None, program: Program) -> Advice:
    result = pipeline.fix(program, settings, inline_headers=True)
    advice = advise(program.path, result)
    if entry:
        entry.store(advice, result.includes)
    return advice
