"""Reads each input with the options and settings that its configuration and the command line give it."""

import os
from functools import cache

from clfixer.cli.console import complain
from clfixer.cli.options import ExitPolicy, Inputs, Selection
from clfixer.core.errors import ClfixerError
from clfixer.core.language import is_python
from clfixer.driver.settings import Settings, default_settings, split_names
from clfixer.frontend import Program
from clfixer.project.config import Configuration
from clfixer.project.config.profile import Profile
from clfixer.project.discovery import STDIN, Search
from clfixer.project.inputs import read_program, read_text_file, with_prelude


class Sources:
    """Reads every input at once, so that a bad one stops the command before any work is done."""

    def __init__(self, inputs: Inputs, given: Profile, skip_folder: str | None) -> None:
        self.inputs = inputs
        self.configuration = Configuration(inputs.config, search=not inputs.no_config, exclude=inputs.exclude)
        self._options = inputs.build_options()
        self._settings = cache(self._create_settings)
        self._read_prelude = cache(_read_prelude)
        self._profile = cache(lambda path: self.configuration.profile(path).then(given))
        self.stdin = inputs.stdin_filename or STDIN
        """The path that standard input goes by."""
        self.search = Search(self.configuration.excludes, lambda text: complain(text, "warning"), skip_folder)
        paths = self.search.sources(inputs.paths, filter_named=inputs.force_exclude)
        self.dependents = self._dependents(paths) if inputs.with_dependents else []
        """The inputs that were not given, and are there only because they depend on one that was."""
        if inputs.stdin_filename is not None and inputs.paths != [STDIN]:
            raise ClfixerError("--stdin-filename needs `-` as the only path")
        self.is_stdin_excluded = bool(
            inputs.force_exclude and inputs.stdin_filename and self.search.is_excluded(inputs.stdin_filename)
        )
        paths = [] if self.is_stdin_excluded else paths
        self.programs = [self.read(path) for path in (*paths, *self.dependents)]
        self.profiles = {program.path: self._profile(program.path) for program in self.programs}
        # An unknown rule or target is an error even when there is nothing to check.
        self.all_settings = [self.settings(each) for each in self.programs] or [self._settings(given)]

    def settings(self, program: Program) -> Settings:
        return self._settings(self.profiles[program.path])

    def _dependents(self, taken: list[str]) -> list[str]:
        from clfixer.project.dependents import dependents

        changed = [path for path in self.inputs.paths if os.path.isfile(path) and not is_python(path)]
        known = set(map(os.path.realpath, taken))
        paths = map(os.path.normpath, self.search.walk(os.curdir) if changed else ())
        others = (path for path in paths if os.path.realpath(path) not in known)
        return dependents(changed, others, self.read)

    def read(self, path: str) -> Program:
        if is_stdin := path == STDIN:
            path = self.stdin
        profile = self._profile(path)
        program = read_program(path, self._options, profile.builds(), from_stdin=is_stdin)
        if self.configuration.is_prelude(path):
            program = program.shared("prelude")
        return with_prelude(program, profile.prelude or (), self._read_prelude)

    def _create_settings(self, profile: Profile) -> Settings:
        select = (
            default_settings().rules
            if profile.select is None and not self.inputs.no_cache
            else profile.select
        )
        return Settings.create(profile.targets or (), select, profile.extend_select, profile.ignore)


def _read_prelude(path: str) -> bytes:
    try:
        return read_text_file(path)
    except ClfixerError as error:
        raise ClfixerError(f"the prelude {error}") from None


def given_profile(inputs: Inputs, selection: Selection, policy: ExitPolicy) -> Profile:
    """The command line, as the top layer over the configuration."""
    return Profile(
        targets=split_names(inputs.targets) or None,
        select=split_names(selection.select) or None,
        extend_select=split_names(selection.extend_select),
        ignore=split_names(selection.ignore),
        fail_on=policy.fail_on,
        baseline="" if policy.no_baseline else policy.baseline,
    )
