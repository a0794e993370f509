"""Answers the shim's request to build a program, from the cache or with a job for a worker."""

import os
from functools import partial

from clfixer.compilers.process import TIME_LIMIT_VARIABLE
from clfixer.core.errors import ClfixerError
from clfixer.driver import pipeline
from clfixer.driver.cache import ProgramEntry
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure
from clfixer.frontend.includes import refuse_endless_headers
from clfixer.frontend.program import Program
from clfixer.intercept import repair, rtc
from clfixer.intercept.advice import Advice, advise, line, unfixed
from clfixer.intercept.config import Config
from clfixer.intercept.devices import read_devices, target_for
from clfixer.intercept.dump import dump
from clfixer.intercept.padding import is_padded
from clfixer.intercept.pool import Job
from clfixer.intercept.probes import PROBE_FILES, Prober
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.lowering import NARROW_SIZES, PADDED_BUFFERS


class Builds:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._prober = Prober(config.cache)
        self._caveat: str | None = None
        """The warning that clspv is missing: None until it applies, and empty once it has been printed."""

    def answer(self, request: Request) -> Reply | Job:
        devices = read_devices(request)
        submission = Submission.read(request, searches_folder=not devices[0].is_clvk)
        targets = self._config.settings.targets
        given = (PADDED_BUFFERS,) * is_padded(self._config, request, devices[0])
        given += (NARROW_SIZES,) * all(device.address_bits == 32 for device in devices)
        try:
            if not targets:
                gaps = self._prober.missing(devices[0], request["probe-binary"])
                if gaps is None:
                    return [("probe", file.read_bytes()) for file in PROBE_FILES]
                targets = tuple(dict.fromkeys(target_for(device, gaps) for device in devices))
            program = submission.program()
            settings = self._config.settings._replace(targets=targets, guarantees=given)
            if (
                self._caveat is None
                and devices[0].is_clvk
                and repair.lacks_needed_compiler(program, settings)
            ):
                self._caveat = line(repair.CAVEAT)
            return self._advice(submission, program, settings)
        except ClfixerError as error:
            return self._reply(submission, Failure(str(error)))

    def answer_rtc(self, request: Request) -> Reply | Job:
        submission = rtc.read_submission(request)
        try:
            targets = self._config.settings.targets or (rtc.built_for(submission),)
            return self._advice(
                submission, submission.program(), self._config.settings._replace(targets=targets)
            )
        except ClfixerError as error:
            return self._reply(submission, Failure(str(error)))

    def _advice(self, submission: Submission, program: Program, settings: Settings) -> Reply | Job:
        entry: ProgramEntry[Advice] | None = None
        if self._config.cache:
            # With more time, a compiler that was cut short may finish.
            limits = self._config.limits, os.environ.get(TIME_LIMIT_VARIABLE)
            entry = ProgramEntry(program, ("advice", settings, repair.installed_tools(), limits))
            if advice := entry.load():
                return self._reply(submission, advice)
        task = partial(_fix, program, settings, entry, self._config.limits.seconds)
        return Job(task, partial(self._reply, submission))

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


def _fix(program: Program, settings: Settings, entry: ProgramEntry[Advice] | None, seconds: int) -> Advice:
    if entry is None:  # Otherwise the cache entry has made this check, as it read the headers.
        refuse_endless_headers(program)
    compilers = repair.compilers(program, settings, seconds) if program.language == "opencl" else []
    result = pipeline.fix(program, settings, compilers=compilers, inline_headers=True)
    assumed = " ".join(each.fix.assumption or "" for each in result.fixed if each.fix)
    if NARROW_SIZES in assumed and NARROW_SIZES not in settings.guarantees:
        # --unsafe accepts assumptions that are likely true, but the device says that this one is false.
        advice = unfixed(program.path, "its fix needs a 32-bit `size_t`, and this device's has 64 bits")
    else:
        advice = advise(program.path, result)
    if entry:
        entry.store(advice, result.includes)
    return advice
