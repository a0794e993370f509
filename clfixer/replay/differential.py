"""Runs a launch twice, the original on OpenCL and the fixed program on Vulkan, and compares."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from enum import Enum
from importlib.util import find_spec
from typing import NamedTuple

from clfixer.compilers.clspv import Clspv, find_clspv
from clfixer.compilers.opencl import OpenCl, child_environment, find_platform
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.errors import ClfixerError
from clfixer.options import BuildOptions
from clfixer.program import Program
from clfixer.replay.child import Child, Crashed
from clfixer.replay.comparison import difference, same_in_another_order
from clfixer.replay.dispatch import Refused, plan, with_group_size
from clfixer.replay.launch import Buffer, Build, CannotRun, Launch
from clfixer.replay.reflection import Reflection, reflect
from clfixer.replay.signature import Signature, signatures
from clfixer.targets import Target


class Outcome(Enum):
    MATCHES = "matches"
    DIFFERS = "differs"
    """Or it fails on the Vulkan side alone."""
    NOT_COMPARED = "not compared"


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str = ""
    expected: tuple[bytes, ...] = ()
    """The memories after the original."""
    actual: tuple[bytes, ...] = ()

    @property
    def matches(self) -> bool:
        return self.outcome is Outcome.MATCHES

    def __repr__(self) -> str:
        return f"<{self.outcome.value}: {self.reason}>"


class Bench(NamedTuple):
    """The compilers and devices, found once."""

    compiler: Clspv
    reference: OpenCl
    device: str | None
    device_name: str

    @classmethod
    def find(cls, target: Target, platform: str | None = None, device: str | None = None) -> "Bench":
        if target.compiler != "clspv":
            raise ClfixerError(
                f"replay needs a target that runs on Vulkan, such as clvk-v3d, not {target.name}"
            )
        if find_spec("vulkan") is None:
            raise ClfixerError("replay needs the Vulkan binding: install clfixer[replay]")
        compiler = find_clspv(target)
        with closing(vulkan_child(device, compiler.time_limit)) as vulkan:
            try:
                name = vulkan.call("name")
            except CannotRun as error:
                advice = "lavapipe (Debian: mesa-vulkan-drivers) needs no GPU"
                raise ClfixerError(f"replay needs a Vulkan device: {error}; {advice}") from None
        reference = find_platform(target._replace(platform=platform or "", compiler_options=()))
        return cls(compiler, reference, device, name)


def vulkan_child(device: str | None, seconds: float) -> Child:
    return Child("clfixer.replay.vulkan_device", device, seconds)


class Replayer:
    """Holds a process for each device until `close`."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._stack = ExitStack()
        platform, seconds = bench.reference.platform, bench.compiler.time_limit
        environment = child_environment(self._stack.enter_context(temporary_folder()), platform.embedded)
        self._opencl = Child("clfixer.replay.opencl_device", platform.number, seconds, environment)
        self._vulkan = vulkan_child(bench.device, seconds)
        self._stack.callback(self._opencl.close)
        self._stack.callback(self._vulkan.close)

    def close(self) -> None:
        self._stack.close()

    def replay(self, original: Program, module: bytes, launches: Iterable[Launch]) -> Iterator[Verdict]:
        reflection = reflect(module)
        known = signatures(original, self.bench.compiler.target)
        with temporary_folder() as folder:
            program = original._replace(options=original.options.then(self._as_on_clvk()))
            build = Build(
                folder, *self.bench.reference.source_and_options(program, Workspace(program, folder))
            )
            for launch in launches:
                if launch.kernel in known:
                    yield self._judge(
                        build, reflection, known[launch.kernel], with_group_size(launch, reflection)
                    )
                else:
                    yield Verdict(Outcome.NOT_COMPARED, "on the target, the program has no such kernel")

    def _as_on_clvk(self) -> BuildOptions:
        """So that both devices take the same branches of `#if`, and read literals alike."""
        lacking = {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}
        lacking -= set(self.bench.compiler.target.extensions)
        undefined = tuple(f"-U{name}" for name in sorted(lacking))
        return BuildOptions(undefined, flags=("-cl-single-precision-constant",))

    def _judge(self, build: Build, reflection: Reflection, signature: Signature, launch: Launch) -> Verdict:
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
            actual = tuple(self._vulkan.call("run", dispatch)[0][: len(expected)])
        except Crashed as reason:
            return Verdict(Outcome.DIFFERS, f"on Vulkan it {reason}")
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, f"Vulkan cannot run it: {reason}")
        return _compare(signature, launch, expected, actual)._replace(expected=expected, actual=actual)


def _compare(
    signature: Signature, launch: Launch, expected: tuple[bytes, ...], actual: tuple[bytes, ...]
) -> Verdict:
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
            where = f"`{parameter.name}` differs in {fault.words} of {-(-size // 4)} words"
            first = f"at byte {fault.offset} it holds {fault.actual}, not {fault.expected}"
            return Verdict(Outcome.DIFFERS, f"{where}; {first}")
    return verdict
