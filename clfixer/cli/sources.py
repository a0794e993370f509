"""Each input with the options and settings that its configuration and the command line give it."""

import argparse
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from clfixer.cli.console import complain
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program
from clfixer.project.config import Configuration
from clfixer.project.config.profile import Profile
from clfixer.project.discovery import STDIN, Search
from clfixer.project.inputs import read_program, read_text_file, with_prelude


class Sources:
    """Making one reads every input, so that a bad one stops the command before any work is done."""

    def __init__(self, arguments: argparse.Namespace, *, skip_folder: str | None = None) -> None:
        self._arguments = arguments
        self.configuration = Configuration(
            arguments.config, search=not arguments.no_config, exclude=arguments.exclude
        )
        std = [] if arguments.std is None else [f"-cl-std={arguments.std}"]
        self._options = BuildOptions.from_words([*arguments.build_words, *std])
        self._given = _given_profile(arguments)
        self._settings = cache(self._create_settings)
        self._included = cache(self._included_in)
        self._read_prelude = cache(_read_prelude)
        self.profiles: dict[str, Profile] = {}
        self.stdin: str | None = None
        """The path that standard input goes by, if it is read."""
        self.search = Search(self.configuration.excludes, lambda text: complain(text, "warning"), skip_folder)
        paths = self.search.sources(arguments.paths, filter_named=arguments.force_exclude)
        self.dependents = self._dependents(paths) if arguments.with_dependents else []
        """The inputs that were not given, and are there only because they depend on one that was."""
        if arguments.stdin_filename is not None and arguments.paths != [STDIN]:
            raise ClfixerError("--stdin-filename needs `-` as the only path")
        self.is_stdin_excluded = bool(
            arguments.force_exclude
            and arguments.stdin_filename
            and self.search.is_excluded(arguments.stdin_filename)
        )
        paths = [] if self.is_stdin_excluded else paths
        self.programs = [self._read(path) for path in (*paths, *self.dependents)]
        # A mistake in the options is one even with nothing to check.
        self.all_settings = [self.settings(each) for each in self.programs] or [self._settings(self._given)]

    def settings(self, program: Program) -> Settings:
        return self._settings(self.profiles[program.path])

    def _dependents(self, taken: list[str]) -> list[str]:
        from clfixer.project.dependents import dependents, may_have_dependents

        changed = list(filter(may_have_dependents, self._arguments.paths))
        known = set(map(os.path.realpath, taken))
        paths = map(os.path.normpath, self.search.walk(os.curdir) if changed else ())
        others = (path for path in paths if os.path.realpath(path) not in known)
        return list(dependents(changed, others, lambda path: self._program(path, self._profile(path))))

    def is_included(self, path: str) -> bool:
        """By a kernel in its repository, given or not; outside of one, by a kernel beside it."""
        real = os.path.realpath(path)
        folders = Path(real).parents
        root = next((each for each in folders if os.path.lexists(each / ".git")), None)
        return real in self._included(str(root or folders[0]), root is not None)

    def _included_in(self, folder: str, is_repository: bool) -> set[str]:
        from clfixer.project.dependents import included_by

        paths: list[str] = []
        with suppress(OSError):  # A folder that was not given may be unreadable.
            for path in self.search.walk(folder, is_deep=is_repository):
                paths.append(path)
        given = {os.path.realpath(each.path): each for each in self.programs}
        return included_by(paths, lambda path: given.get(path) or self._program(path, self._profile(path)))

    def _read(self, path: str) -> Program:
        is_stdin = path == STDIN
        if is_stdin:
            path = self.stdin = self._arguments.stdin_filename or STDIN
        self.profiles[path] = self._profile(path)
        return self._program(path, self.profiles[path], is_stdin=is_stdin)

    def _profile(self, path: str) -> Profile:
        return self.configuration.profile(path).then(self._given)

    def _program(self, path: str, profile: Profile, *, is_stdin: bool = False) -> Program:
        program = read_program(path, self._options, _configured_options(profile), from_stdin=is_stdin)
        if self.configuration.is_prelude(path):
            program = program.shared("prelude")
        return with_prelude(program, profile.prelude or (), self._read_prelude)

    def _create_settings(self, profile: Profile) -> Settings:
        settings = Settings.create(
            profile.targets or (),
            profile.select,
            profile.extend_select,
            profile.ignore,
            getattr(self._arguments, "unsafe", False),
        )
        wants_edits = (self._arguments.command, self._arguments.format) == ("check", "sarif")
        return settings._replace(spells_out_fixes=wants_edits)


def _read_prelude(path: str) -> bytes:
    try:
        return read_text_file(path)
    except ClfixerError as error:
        raise ClfixerError(f"the prelude {error}") from None


def _given_profile(arguments: argparse.Namespace) -> Profile:
    def names(option: str) -> tuple[str, ...]:
        return tuple(
            name.strip() for each in getattr(arguments, option, None) or () for name in each.split(",")
        )

    return Profile(
        targets=names("target") or None,
        select=names("select") or None,
        extend_select=names("extend_select"),
        ignore=names("ignore"),
        fail_on=arguments.fail_on,
        baseline=getattr(arguments, "baseline", ""),
    )


def _configured_options(profile: Profile) -> list[BuildOptions]:
    """One for each set of defines."""
    words = [*profile.build_options, *(f"-I{folder}" for folder in profile.include_dirs)]
    words += [f"-cl-std={profile.std}"] if profile.std else []
    return [
        BuildOptions.from_words([*words, *(f"-D{define}" for define in profile.defines + defines)])
        for defines in profile.define_sets or [()]
    ]
