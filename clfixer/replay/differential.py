"""Runs a launch twice, the original on OpenCL and the fixed program on Vulkan, and compares."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from enum import Enum
from functools import partial
from typing import NamedTuple

from clfixer.compilers.opencl import child_environment
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.child import Child, Crashed
from clfixer.replay.comparison import difference, same_in_another_order
from clfixer.replay.dispatch import Refused, plan, with_group_size
from clfixer.replay.launch import Buffer, Build, CannotRun, Launch, Memories
from clfixer.replay.reflection import Reflection, reflect
from clfixer.replay.signature import Signature
from clfixer.replay.toolchain import Toolchain, vulkan_child

# An optimiser that miscompiles the original would put the blame on the fix. Without one, a function that is
# only `inline` has no definition to link to, as in C99, so the keyword is defined away. `-w` lets a program
# that is built with -Werror define these macros itself.
_UNOPTIMISED = BuildOptions(("-Dinline=", "-D__inline=", "-D__inline__="), flags=("-cl-opt-disable", "-w"))


class Outcome(Enum):
    MATCHES = "matches"
    DIFFERS = "differs"
    """The results differ, or the launch fails on the Vulkan side alone."""
    NOT_COMPARED = "not compared"


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str = ""
    expected: Memories = ()
    """The memories after the original."""
    actual: Memories = ()

    @property
    def matches(self) -> bool:
        return self.outcome is Outcome.MATCHES

    def __repr__(self) -> str:
        return f"<{self.outcome.value}: {self.reason}>"


class Replayer(ExitStack):
    """Holds a process for each device until `close`."""

    def __init__(self, toolchain: Toolchain) -> None:
        super().__init__()
        self.toolchain = toolchain
        platform, seconds = toolchain.reference.platform, toolchain.compiler.time_limit
        environment = child_environment(self.enter_context(temporary_folder()), platform.embedded)
        self._opencl = Child("clfixer.replay.opencl_device", platform.number, seconds, environment)
        self._vulkan = vulkan_child(toolchain.device, seconds)
        self.callback(self._opencl.close)
        self.callback(self._vulkan.close)

    @contextmanager
    def pair(
        self, original: Program, module: bytes, known: Mapping[str, Signature]
    ) -> Iterator[Callable[[Launch], Verdict]]:
        """Gives a function that runs a launch on both."""
        # Both devices must take the same branches of `#if`, and read literals alike.
        lacking = {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}
        lacking -= set(self.toolchain.compiler.target.extensions)
        undefined = tuple(f"-U{name}" for name in sorted(lacking))
        alike = BuildOptions(undefined, flags=("-cl-single-precision-constant",))
        program = original._replace(options=_UNOPTIMISED.then(original.options).then(alike))
        with temporary_folder() as folder:
            source, options = self.toolchain.reference.source_and_options(program, Workspace(program, folder))
            yield partial(self._judge, Build(folder, source, options), reflect(module), known)

    def _judge(
        self, build: Build, reflection: Reflection, known: Mapping[str, Signature], launch: Launch
    ) -> Verdict:
        signature = known.get(launch.kernel)
        if signature is None or len(signature.parameters) != len(launch.arguments):
            return Verdict(Outcome.NOT_COMPARED, "the target's build has no kernel with these parameters")
        launch = with_group_size(launch, reflection)
        try:
            dispatch = plan(launch, reflection)
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, str(reason))
        except Refused as reason:
            return Verdict(Outcome.DIFFERS, f"clvk would refuse the launch: {reason}")
        try:
            expected = tuple(self._opencl.call("run", build, launch))
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, f"the original does not run: {reason}")
        try:
            actual = tuple(self._vulkan.call("run", dispatch)[: len(expected)])
        except Crashed as reason:
            return Verdict(Outcome.DIFFERS, f"on Vulkan it {reason}")
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, f"Vulkan cannot run it: {reason}")
        return _compare(signature, launch, expected, actual)._replace(expected=expected, actual=actual)


def _compare(signature: Signature, launch: Launch, expected: Memories, actual: Memories) -> Verdict:
    verdict = Verdict(Outcome.MATCHES)
    for parameter, argument in zip(signature.parameters, launch.arguments, strict=True):
        if not isinstance(argument, Buffer):
            continue
        memory, offset, size = argument
        old, wanted, found = (
            each[memory][offset : offset + size] for each in (launch.memories, expected, actual)
        )
        fault = difference(parameter, old, wanted, found, is_approximate=signature.is_approximate)
        if fault and signature.uses_atomics and same_in_another_order(wanted, found):
            reason = f"`{parameter.name}` holds the same values in another order, which atomics may decide"
            verdict = Verdict(Outcome.NOT_COMPARED, reason)
        elif fault:
            return Verdict(Outcome.DIFFERS, f"`{parameter.name}` {fault}")
    return verdict
