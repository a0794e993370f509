"""The compile test on any OpenCL platform, through pyopencl."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from clfixer.compilers import build_log
from clfixer.compilers.clvk_options import shell_errors
from clfixer.compilers.process import DEFAULT_TIME_LIMIT, Outcome, configured_time_limit, run
from clfixer.compilers.verdict import verdict
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.core.errors import ClfixerError
from clfixer.core.results import Compilation
from clfixer.frontend import Program
from clfixer.targets import Target

_CHILD = Path(__file__).with_name("opencl_child.py")
_PROBE = Program(b"kernel void probe(global int *out) { out[0] = 1; }\n")
_NO_CACHES = {
    "POCL_KERNEL_CACHE": "0",
    "CUDA_CACHE_DISABLE": "1",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "NEO_CACHE_PERSISTENT": "0",
}


class Platform(NamedTuple):
    title: str
    version: str
    number: int
    embedded: bool
    """Whether `number` counts only the drivers that came in wheels."""

    @property
    def is_clvk(self) -> bool:
        return self.title == "clvk"


class OpenCl(NamedTuple):
    target: Target
    platform: Platform
    time_limit: float

    @property
    def name(self) -> str:
        return f"{self.platform.title} ({self.platform.version})"

    def compile(self, program: Program) -> Compilation:
        with temporary_folder() as folder:
            workspace = Workspace(program, folder)
            source, options = self.source_and_options(program, workspace)
            (folder / "program.cl").write_bytes(source)
            arguments = ["build", str(self.platform.number), "program.cl", options]
            outcome, result = _ask_child(arguments, folder, self.platform.embedded, self.time_limit)
            result = result or {"built": False, "log": outcome.output}
            log = result["log"]
            explanation = f"{log}\n{result.get('error', '')}"
            errors = [] if result["built"] else build_log.failure(self.platform.title, outcome, explanation)
            errors += shell_errors(program.options) if self.platform.is_clvk else []
            return verdict(self.name, self.target.name, workspace, errors, log)

    def source_and_options(self, program: Program, workspace: Workspace) -> tuple[bytes, str]:
        """For a driver that runs in the workspace's folder."""
        source = _prelude(program, workspace) + (workspace.folder / workspace.input_name).read_bytes()
        options = program.options._replace(macros=(), include_dirs=())
        # `-O` is clspv's own. A platform that stands in for it would refuse the build.
        words = (options.at_level(None) if self.target.compiler == "clspv" else options).words()
        words += self.target.compiler_options
        if self.platform.is_clvk and (unsafe := [word for word in words if shlex.quote(word) != word]):
            raise ClfixerError(f"the build option {unsafe[0]!r} is not passed on: clvk gives it to a shell")
        return source, " ".join([*words, "-I.", *workspace.include_options])

    def ask(self, action: str, *arguments: str) -> Any:
        """The answer to one of `opencl_child.py`'s questions about the platform's first device."""
        words = [action, str(self.platform.number), *arguments]
        failure = f"cannot read the device of {self.platform.title}"
        return _answer(words, self.platform.embedded, self.time_limit, failure)


def find_platform(target: Target) -> OpenCl:
    """The first platform of that name whose compiler works. With no name: PoCL, the wheel's first."""
    if find_spec("pyopencl") is None:
        raise ClfixerError("compiling on an OpenCL platform needs pyopencl: `pip install pyopencl`")
    time_limit = configured_time_limit()
    wanted = target.platform or "pocl"
    installed, broken = [], []
    for platform, description in _platforms(embedded_first=not target.platform):
        installed.append(platform.title)
        if wanted.casefold() in description.casefold():
            # A PoCL that is older than the CPU rejects every program. The user's code is not to blame.
            compiler = OpenCl(target._replace(compiler_options=()), platform, DEFAULT_TIME_LIMIT)
            probe = compiler.compile(_PROBE)
            if probe.passed:
                return OpenCl(target, platform, time_limit)
            broken.append(f"{compiler.name} cannot build any kernel here: {probe.findings[0].message}")
    known = ", ".join(dict.fromkeys(installed)) or "none"
    reason = broken[0] if broken else f"no OpenCL platform matches {wanted!r} (installed: {known})"
    driver = "its driver" if target.platform else "PoCL (Debian: pocl-opencl-icd)"
    raise ClfixerError(f"{reason}; install {driver}, or choose another with --platform NAME")


def _platforms(embedded_first: bool) -> Iterator[tuple[Platform, str]]:
    for embedded in (True, False) if embedded_first else (False,):
        found = _answer(["survey"], embedded, DEFAULT_TIME_LIMIT, "cannot list the OpenCL platforms")
        for number, each in enumerate(found):
            # PoCL lists its build settings after a gap.
            version = re.split(r"\s\s", each["version"])[0].strip()
            description = f"{each['name']} {each['vendor']} {version}"
            yield Platform(each["name"], version, number, embedded), description


def child_environment(folder: Path, embedded: bool) -> dict[str, str]:
    environment = os.environ | _NO_CACHES | {"POCL_CACHE_DIR": str(folder), "TMPDIR": str(folder)}
    if embedded:
        # Shown a folder with no drivers, pyopencl's loader is left with those beside itself.
        environment["OCL_ICD_VENDORS"] = str(folder)
        environment.pop("OCL_ICD_FILENAMES", None)
    return environment


def _answer(arguments: list[str], embedded: bool, time_limit: float, failure: str) -> Any:
    with temporary_folder() as folder:
        outcome, answer = _ask_child(arguments, folder, embedded, time_limit)
    if answer is None:
        last_line = outcome.output.strip().rpartition("\n")[2]
        raise ClfixerError(f"{failure}: {outcome.breakdown or last_line}")
    return answer


def _ask_child(arguments: list[str], folder: Path, embedded: bool, time_limit: float) -> tuple[Outcome, Any]:
    result = folder / "result.json"
    command = [sys.executable, "-P", str(_CHILD), str(result), *arguments]
    outcome = run(command, folder, time_limit, child_environment(folder, embedded))
    return outcome, None if outcome.status or not result.exists() else json.loads(result.read_text())


def _prelude(program: Program, workspace: Workspace) -> bytes:
    """Macros go in the source, as drivers each mangle quotes and blanks in options in their own way."""
    return os.fsencode(f'{program.options.directives()}#line 1 "{workspace.input_name}"\n')
