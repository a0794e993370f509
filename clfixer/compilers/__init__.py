"""The compile test: the interface of a compiler's adapter, and the choice of one for a target."""

from typing import Protocol

from clfixer.core.language import Language
from clfixer.core.results import Compilation
from clfixer.frontend import Program
from clfixer.targets import Target


class Compiler(Protocol):
    @property
    def name(self) -> str:
        """The name and version of what runs."""

    def compile(self, program: Program) -> Compilation:
        """Findings count the lines of `program.source` itself, whatever its `#line` marks say."""


def find_compiler(target: Target, platform: str | None = None, language: Language = "opencl") -> Compiler:
    """The target's own compiler, or in its place the OpenCL platform with `platform` in its name."""
    # Imported here so that `check` does not pay for them.
    from clfixer.compilers.clspv import find_clspv
    from clfixer.compilers.opencl import find_platform

    if language != "opencl":
        from clfixer.compilers.hip import find_hip_compiler

        return find_hip_compiler(target, language, platform)
    if platform:
        return find_platform(target._replace(platform=platform, compiler_options=()))
    return find_clspv(target) if target.compiler == "clspv" else find_platform(target)
