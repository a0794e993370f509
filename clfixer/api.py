"""The Python API. These functions write no file and print nothing."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import starmap
from typing import TypedDict, TypeVar, Unpack

from clfixer.compilers import find_compiler
from clfixer.core.errors import ClfixerError
from clfixer.core.language import EVERY_LANGUAGE, Language
from clfixer.core.options import BuildOptions
from clfixer.core.results import CheckResult, FixResult, VerifyResult
from clfixer.driver.limits import Measure
from clfixer.driver.settings import Names, Settings, Targets, listed
from clfixer.driver.workers import Failure, Limits, map_isolated
from clfixer.frontend import Program
from clfixer.project.inputs import require_text
from clfixer.project.routing import pipeline_for_kernels

Result = TypeVar("Result")
FilePath = str | os.PathLike[str]


class Build(TypedDict, total=False):
    """How the source is built: the keywords that `check`, `fix` and `verify` share."""

    options: str | Iterable[str]
    """As `clBuildProgram` takes them, or split into words."""
    defines: Mapping[str, object] | Names
    """`{"N": 8, "FAST": None}` or `["N=8", "FAST"]`."""
    include_dirs: FilePath | Iterable[FilePath]
    std: str | None
    language: Language | None
    """`"opencl"`, `"hip"` or `"cuda"`. Without it the suffix of `path` tells, or else the text."""
    path: FilePath
    """The name that findings carry. `#include "..."` looks in its folder first."""


def check(
    source: str | bytes,
    *,
    target: Targets = (),
    select: Names | None = None,
    extend_select: Names = (),
    ignore: Names = (),
    **build: Unpack[Build],
) -> CheckResult:
    """Report what is wrong with `source` on the targets. Needs no compiler."""
    program, settings = _program(source, build), Settings.create(target, select, extend_select, ignore)
    pipeline = pipeline_for_kernels(program)
    return _within_limits(lambda each: pipeline.check(each, settings), program)


def fix(
    source: str | bytes,
    *,
    target: Targets = (),
    select: Names | None = None,
    extend_select: Names = (),
    ignore: Names = (),
    unsafe: bool = False,
    verify: bool = False,
    platform: str | None = None,
    **build: Unpack[Build],
) -> FixResult:
    """Rewrite `source` for the targets. A header that has to change is inlined."""
    settings = Settings.create(target, select, extend_select, ignore, unsafe)
    program = _program(source, build)
    compiled_for = settings.targets if verify or platform else ()
    compilers = [find_compiler(each, platform, program.language) for each in compiled_for]
    pipeline = pipeline_for_kernels(program)
    result = _within_limits(
        lambda each: pipeline.fix(each, settings, compilers=compilers, inline_headers=True), program
    )
    # The pipeline inlines nearby headers even with nothing to fix, for a copy in another folder. Undo that.
    return result if result.fixed else result._replace(data=program.source, changed=False)


def verify(
    source: str | bytes, *, target: Targets = (), platform: str | None = None, **build: Unpack[Build]
) -> VerifyResult:
    """Compile `source` with each target's own compiler, or on the OpenCL platform that is named."""
    program = _program(source, build)
    compilers = [find_compiler(each, platform, program.language) for each in Settings.create(target).targets]
    return pipeline_for_kernels(program).verify(program, compilers)


def _within_limits(task: Callable[[Program], Result], program: Program) -> Result:
    """A program that could overflow clang's stack, which would end the caller, gets a process of its own."""
    measure = Measure(program)
    if reason := measure.excess(crashed=False):
        raise ClfixerError(f"{program.path}: {reason}")
    if measure.is_shallow:
        return task(program)
    [outcome] = map_isolated(
        task, [program], jobs=1, limits=Limits(0), diagnose=lambda _, crashed: measure.excess(crashed=crashed)
    )
    if isinstance(outcome, Failure):
        raise ClfixerError(outcome.about(program.path))
    return outcome


def _program(source: str | bytes, build: Build) -> Program:
    if unknown := build.keys() - Build.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if not isinstance(source, str | bytes):
        raise TypeError(f"source must be the kernel's text, as str or bytes, not {type(source).__name__}")
    if (language := build.get("language")) not in (None, *EVERY_LANGUAGE):
        raise ValueError(f"language must be one of {', '.join(EVERY_LANGUAGE)}, not {language!r}")
    data = source.encode("utf-8", "surrogateescape") if isinstance(source, str) else source
    require_text(data, path := os.fspath(build.get("path", "<source>")))
    options = build.get("options", ())
    if isinstance(options, str):
        given = BuildOptions.parse(options).as_spelled(options)
    else:  # pyopencl joins a list with spaces.
        words = list(options)
        given = BuildOptions.from_words(words).as_spelled(" ".join(words))
    return Program(data, path, given.then(_keyword_options(build)._replace(language=language)))


def _keyword_options(build: Build) -> BuildOptions:
    defines, folders = build.get("defines", ()), build.get("include_dirs", ())
    macros = starmap(_definition, defines.items()) if isinstance(defines, Mapping) else listed(defines)
    paths = [folders] if isinstance(folders, str | os.PathLike) else folders
    return BuildOptions.of(macros, (os.fspath(path) for path in paths), build.get("std"))


def _definition(name: str, value: object) -> str:
    if value is None:
        return name
    # To the preprocessor `True` is an unknown name, which `#if` takes for 0.
    return f"{name}={int(value) if isinstance(value, bool) else value}"
