"""Builds and runs original programs on the reference, an OpenCL device in a child process."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from clfixer.compilers.opencl import OpenCl
from clfixer.compilers.workspace import Workspace
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.child import Child
from clfixer.replay.launch import Build, Launch, Memories
from clfixer.replay.signature import Signature
from clfixer.targets import Target

# An optimiser that miscompiles the original would put the blame on the fix. Without one, a function that is
# only `inline` has no definition to link to, as in C99, so the keyword is defined away. `-w` lets a program
# that is built with -Werror define these macros itself.
_UNOPTIMISED = BuildOptions(("-Dinline=", "-D__inline=", "-D__inline__="), flags=("-cl-opt-disable", "-w"))
_GUARDED_WRITES = Path(__file__).with_name("guarded_writes.cl")


class Reference:
    def __init__(self, opencl: OpenCl, seconds: float, environment: Mapping[str, str]) -> None:
        self._opencl, self.seconds = opencl, seconds
        self._child = Child("clfixer.replay.opencl_device", opencl.platform.number, seconds, environment)
        self.close = self._child.close

    @cached_property
    def _capabilities(self) -> frozenset[str]:
        """The macros of its extensions and features."""
        return frozenset(self._child.call("capabilities"))

    def lacks(self, target: Target) -> list[str]:
        """The extensions that only the target has."""
        return [each for each in target.extensions if each not in self._capabilities]

    def build(self, program: Program, folder: Path, target: Target, *, optimises: bool = False) -> Build:
        """Both devices must take the same branches of `#if`, and read literals alike."""
        lacking = self._capabilities.difference(target.extensions, target.opencl_c_features)
        undefined = tuple(f"-U{name}" for name in sorted(lacking))
        has_float_literals = target.compiler == "clspv" or not target.fp64
        literals = ("-cl-single-precision-constant",) if has_float_literals else ()
        level = _UNOPTIMISED._replace(flags=("-w",)) if optimises else _UNOPTIMISED
        options = level.then(BuildOptions(undefined, flags=literals)).then(program.options)
        program = program._replace(options=options.at_level(None))  # `-O` is clspv's own.
        source, words = self._opencl.source_and_options(program, Workspace(program, folder))
        return Build(folder, _GUARDED_WRITES.read_bytes() + source, words)

    def run(self, build: Build, launch: Launch, signature: Signature, garbage: int = 0) -> Memories:
        """Memory that the kernel has no right to read starts with `garbage` in each byte."""
        keeps_formats = signature.calls("get_image_channel_")
        return tuple(self._child.call("run", build, launch, garbage, keeps_formats))
