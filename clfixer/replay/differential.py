"""Runs a launch twice, the original on OpenCL and the fixed program on Vulkan, and compares."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from clfixer.compilers.opencl import child_environment
from clfixer.compilers.workspace import temporary_folder
from clfixer.core.signatures import Signature as LoweredSignature
from clfixer.frontend import Program
from clfixer.replay.child import Crashed
from clfixer.replay.dispatch import Refused, plan, with_group_size
from clfixer.replay.excuses import reconsider
from clfixer.replay.launch import CannotRun, Launch
from clfixer.replay.new_arguments import as_lowered
from clfixer.replay.original import Original
from clfixer.replay.reference import Reference
from clfixer.replay.reflection import Reflection, reflect
from clfixer.replay.signature import Signature
from clfixer.replay.toolchain import Toolchain, vulkan_child
from clfixer.replay.variations import Variation, variations
from clfixer.replay.verdict import Outcome, Verdict, judge, obstacle


class Replayer(ExitStack):
    """Holds a process for each device until `close`."""

    def __init__(self, toolchain: Toolchain, *, is_strict: bool) -> None:
        """Unless it `is_strict`, results that vary on the reference too count as not compared."""
        super().__init__()
        self._is_strict = is_strict
        self.toolchain = toolchain
        platform, seconds = toolchain.reference.platform, toolchain.compiler.time_limit
        environment = child_environment(self.enter_context(temporary_folder()), platform.embedded)
        self._reference = Reference(toolchain.reference, seconds, environment)
        self._vulkan = vulkan_child(toolchain.device, seconds)
        self.callback(self._reference.close)
        self.callback(self._vulkan.close)

    @contextmanager
    def pair(
        self,
        program: Program,
        module: bytes,
        known: Mapping[str, Signature],
        lowered: Iterable[LoweredSignature] = (),
    ) -> Iterator[Callable[[Launch], Verdict]]:
        """Gives a function that runs a launch on both. `lowered` says how lowering changed the arguments."""
        with temporary_folder() as folder:
            original = Original(self._reference, program, self.toolchain.compiler.target, folder)
            yield partial(
                self._judge, original, reflect(module), known, {each.name: each for each in lowered}
            )

    def _judge(
        self,
        original: Original,
        reflection: Reflection,
        known: Mapping[str, Signature],
        lowered: Mapping[str, LoweredSignature],
        launch: Launch,
    ) -> Verdict:
        signature = known.get(launch.kernel)
        if problem := obstacle(signature, launch):
            return Verdict(Outcome.NOT_COMPARED, problem)
        assert signature
        launch = with_group_size(launch, reflection)
        changed = as_lowered(launch, lowered.get(launch.kernel))
        try:
            dispatch = plan(changed.launch, reflection)
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, str(reason))
        except Refused as reason:
            return Verdict(Outcome.DIFFERS, f"clvk would refuse the launch: {reason}")
        try:
            expected = original.run(signature, Variation(launch))
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, f"the original does not run: {reason}")
        try:
            actual = tuple(changed.as_given(self._vulkan.call("run", dispatch))[: len(expected)])
        except Crashed as reason:
            return Verdict(Outcome.DIFFERS, f"on Vulkan it {reason}")
        except CannotRun as reason:
            return Verdict(Outcome.NOT_COMPARED, f"Vulkan cannot run it: {reason}")
        if self._is_strict:
            return judge(signature, launch, expected, actual)
        opinions = original.opinions(signature, variations(launch, signature))
        return reconsider(signature, launch, expected, actual, opinions)
