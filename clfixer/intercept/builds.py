"""Answers the shim's request to build a program, from the cache or with a job for a worker."""

import os
from functools import partial

from clfixer.compilers.process import TIME_LIMIT_VARIABLE
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.driver.program_cache import ProgramEntry
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.driver.workers import Failure
from clfixer.frontend import Program
from clfixer.intercept import rtc
from clfixer.intercept.advice import line, unfixed
from clfixer.intercept.as_target import with_local_memory
from clfixer.intercept.binaries import BinaryEntry, may_keep_binary
from clfixer.intercept.config import Config
from clfixer.intercept.devices import Device, read_devices, target_for
from clfixer.intercept.drivers import Driver, clspv_options, identify, installed_tools
from clfixer.intercept.dump import dump
from clfixer.intercept.jobs import Ask, Job, Offer
from clfixer.intercept.known_binaries import fixed_for
from clfixer.intercept.padding import is_padded
from clfixer.intercept.parts import Parts, as_unit, placeholder
from clfixer.intercept.probes import PROBE_FILES, Prober
from clfixer.intercept.rejections import RejectedBinaries, failure, tickets_in
from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Reply, Request
from clfixer.lowering import LIMITED_BUFFERS, NARROW_SIZES, NEW_ARGUMENTS, PADDED_ARGUMENTS, PADDED_BUFFERS
from clfixer.targets import Target


class Builds:
    def __init__(self, config: Config, seconds: int) -> None:
        self._config = config
        self._seconds = seconds
        self._prober = Prober(config.cache)
        self._rejected = RejectedBinaries(config.cache)
        self._fixed_for = fixed_for(config)
        self.parts = Parts(config.cache)

    def answer(self, request: Request) -> Reply | Job:
        devices = read_devices(request)
        on_clvk = any(device.is_clvk for device in devices)
        is_opencl = request["request"] == [b"build"]
        submission = Submission.read(request, searches_folder=not on_clvk) if is_opencl else rtc.read(request)
        driver = identify(devices[0], request, use_cache=self._config.cache) if devices else None
        reply = partial(self._reply, request, submission, devices, driver)
        settings = self._settings(request, devices)
        try:
            if not self._config.has_targets:
                targets = (
                    self._targets_of(devices, driver, request) if is_opencl else (rtc.built_for(submission),)
                )
                if not targets:
                    return [("probe", file.read_bytes()) for file in PROBE_FILES]
                settings = settings._replace(targets=targets)
            settings = with_local_memory(settings, self._config.local_memory)
            program = _with_clvk_options(submission, clspv_options(request, driver), settings)
            # With more time, a compiler that was cut short may finish.
            tools = None if on_clvk else installed_tools()
            ask = Ask(settings, submission.options, on_clvk, tuple(tickets_in(request)), tools, self._seconds)
            entry = self._entry(program, ask)
            binary = self._binary_entry(program, ask, entry, driver, request)
            unit = self.parts.remember(program, settings)
        except ClfixerError as error:
            return reply(None, (), Failure(str(error)))
        if request["built"]:
            return binary.store(request, entry.load()) if binary else ()
        if binary and (built := binary.load(request)):
            return reply(unit, built.fields(), built.offer)
        reply = partial(reply, unit, binary.wish() if binary else ())
        offer = entry.load()
        return reply(offer) if offer else Job(partial(_fix, program, ask, entry), reply)

    def _entry(self, program: Program, ask: Ask) -> ProgramEntry[Offer]:
        return ProgramEntry(program, (ask, os.getenv(TIME_LIMIT_VARIABLE)), is_enabled=self._config.cache)

    def _binary_entry(
        self, program: Program, ask: Ask, entry: ProgramEntry[Offer], driver: Driver | None, request: Request
    ) -> BinaryEntry | None:
        if not (entry.digest and driver and may_keep_binary(request, ask, driver, program)):
            return None
        return BinaryEntry(self._entry(program, ask._replace(tickets=())) if ask.tickets else entry, driver)

    def _settings(self, request: Request, devices: list[Device]) -> Settings:
        given = [SAME_OPTIONS, LIMITED_BUFFERS]
        if devices and request["attached"]:
            given.append(NEW_ARGUMENTS)
        if devices and is_padded(self._config, request, devices[0]):
            given += [PADDED_BUFFERS, PADDED_ARGUMENTS]
        if {device.address_bits for device in devices} == {32}:
            return self._config.settings._replace(guarantees=(*given, NARROW_SIZES))
        return self._config.settings._replace(guarantees=tuple(given), checked=(NARROW_SIZES,))

    def _targets_of(
        self, devices: list[Device], driver: Driver | None, request: Request
    ) -> tuple[Target, ...]:
        """Empty if the device has yet to build the probes."""
        gaps = self._prober.missing(devices[0], request["probe-binary"], driver)
        return () if gaps is None else tuple(dict.fromkeys(target_for(device, gaps) for device in devices))

    def _reply(
        self,
        request: Request,
        submission: Submission,
        devices: list[Device],
        driver: Driver | None,
        unit: str | None,
        about_binary: Reply,
        offer: Offer | Failure | None,
    ) -> Reply:
        is_on_clvk = bool(devices) and devices[0].is_clvk
        known = self._rejected.of(driver or devices[0], submission.name, request) if is_on_clvk else ()
        if offer is None and unit and is_on_clvk:
            empty = placeholder(unit, submission.options, tickets_in(request))
            offer = Offer(empty) if empty else None
        if offer is None or (isinstance(offer, Failure) and request["rejected"]):
            return failure(submission.path, request, devices[0]).fields()
        if isinstance(offer, Failure):
            offer = Offer(unfixed(submission.path, offer.reason))
        advice = as_unit(offer.advice, unit) if unit and not offer.advice.unit else offer.advice
        if self._config.dump and (offer.source is not None or not request["rejected"]):
            try:
                dump(self._config.dump, submission, offer)
            except ClfixerError as error:
                advice = advice._replace(remark=(advice.remark or "") + line(str(error)))
        fields = [*advice.fields(), *(("known-rejected", each) for each in known)]
        # A unit that comes back as a binary cannot be lowered with the others.
        is_fixed = advice.form and not advice.unit
        return [*fields, *about_binary, ("fixed-for", self._fixed_for)] if is_fixed else fields


def _with_clvk_options(submission: Submission, text: str, settings: Settings) -> Program:
    """clvk puts its setting after the build's options, so the macros, folders and level in `text` count."""
    program = submission.program()
    if not (text and program.language == "opencl" and any(t.compiler == "clspv" for t in settings.targets)):
        return program
    added = BuildOptions.parse(text)
    folders = tuple(os.path.join(submission.folder, folder) for folder in added.include_dirs)
    options = program.options.then(BuildOptions(added.macros, folders))
    return program._replace(options=options.at_level(added.level) if added.level else options)


def _fix(program: Program, ask: Ask, entry: ProgramEntry[Offer]) -> Offer | None:
    from clfixer.intercept.offers import next_offer  # See `load_analyses`.

    offer, includes = next_offer(program, ask)
    if offer:
        entry.store(offer, includes)
    return offer
