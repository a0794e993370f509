"""Answers the shim's request to build a program, from the cache or with a job for a worker."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from clfixer.compilers.process import TIME_LIMIT_VARIABLE
from clfixer.core.errors import ClfixerError
from clfixer.driver import pipeline
from clfixer.driver.cache import ProgramEntry
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.driver.workers import Failure
from clfixer.frontend import Program
from clfixer.intercept import repair, rtc
from clfixer.intercept.advice import Advice, advise, line, unfixed
from clfixer.intercept.config import Config
from clfixer.intercept.devices import Device, read_devices, target_for
from clfixer.intercept.dump import dump
from clfixer.intercept.padding import is_padded
from clfixer.intercept.probes import PROBE_FILES, Prober
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.lowering import NARROW_SIZES, PADDED_BUFFERS
from clfixer.targets import Target


class Job(NamedTuple):
    task: Callable[[], Advice]
    """Runs in a worker, because libclang can crash or hang and other builds must go on."""
    finish: Callable[[Advice | Failure], Reply]


class Builds:
    def __init__(self, config: Config, seconds: int) -> None:
        self._config = config
        self._seconds = seconds
        self._prober = Prober(config.cache)
        self._caveat: str | None = None
        """The warning that clspv is missing: None until it applies, and empty once it has been printed."""

    def answer(self, request: Request) -> Reply | Job:
        devices = read_devices(request)
        on_clvk = any(device.is_clvk for device in devices)
        is_opencl = request["request"] == [b"build"]
        submission = Submission.read(request, searches_folder=not on_clvk) if is_opencl else rtc.read(request)
        given = (PADDED_BUFFERS,) if is_opencl and is_padded(self._config, request, devices[0]) else ()
        is_narrow = {device.address_bits for device in devices} == {32}
        settings = self._config.settings._replace(
            guarantees=(SAME_OPTIONS, *given, *[NARROW_SIZES] * is_narrow)
        )
        try:
            if not self._config.has_targets:
                targets = self._targets_of(devices, request) if is_opencl else (rtc.built_for(submission),)
                if not targets:
                    return [("probe", file.read_bytes()) for file in PROBE_FILES]
                settings = settings._replace(targets=targets)
            program = submission.program()
            # With more time, a compiler that was cut short may finish.
            key = "advice", settings, repair.installed_tools(), self._seconds, os.getenv(TIME_LIMIT_VARIABLE)
            entry = ProgramEntry[Advice](program, key, is_enabled=self._config.cache)
        except ClfixerError as error:
            return self._reply(submission, Failure(str(error)))

        if self._caveat is None and on_clvk and repair.lacks_needed_compiler(program, settings):
            self._caveat = line(repair.CAVEAT)
        if advice := entry.load():
            return self._reply(submission, advice)
        return Job(partial(_fix, program, settings, entry, self._seconds), partial(self._reply, submission))

    def _targets_of(self, devices: list[Device], request: Request) -> tuple[Target, ...]:
        """Empty if the device has yet to build the probes."""
        gaps = self._prober.missing(devices[0], request["probe-binary"])
        return () if gaps is None else tuple(dict.fromkeys(target_for(device, gaps) for device in devices))

    def _reply(self, submission: Submission, outcome: Advice | Failure) -> Reply:
        advice = unfixed(submission.path, outcome.reason) if isinstance(outcome, Failure) else outcome
        if self._caveat:
            advice, self._caveat = advice._replace(remark=self._caveat + advice.remark), ""
        if self._config.dump:
            try:
                dump(self._config.dump, submission, advice.source)
            except ClfixerError as error:
                advice = advice._replace(remark=advice.remark + line(str(error)))
        return advice.fields()


def _fix(program: Program, settings: Settings, entry: ProgramEntry[Advice], seconds: int) -> Advice:
    compilers = repair.compilers(program, settings, seconds)
    result = pipeline.fix(program, settings, compilers=compilers, inline_headers=True)
    assumed = " ".join(each.fix.assumption or "" for each in result.fixed if each.fix)
    if NARROW_SIZES in assumed and NARROW_SIZES not in settings.guarantees:
        # --unsafe accepts assumptions that are likely true, but the device says that this one is false.
        advice = unfixed(program.path, "its fix needs a 32-bit `size_t`, and this device's has 64 bits")
    else:
        advice = advise(program.path, result)
    entry.store(advice, result.includes)
    return advice
