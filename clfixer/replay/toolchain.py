"""Finds the compiler and the two devices that a replay needs, or says what to install."""

from contextlib import closing
from importlib.util import find_spec
from typing import NamedTuple

from clfixer.compilers.clspv import Clspv, find_clspv
from clfixer.compilers.opencl import OpenCl, find_platform
from clfixer.core.errors import ClfixerError
from clfixer.replay.child import Child
from clfixer.replay.launch import CannotRun
from clfixer.targets import Target


class Toolchain(NamedTuple):
    compiler: Clspv
    reference: OpenCl
    device: str | None
    device_name: str

    @property
    def caveat(self) -> str | None:
        """A warning for Debian 12's lavapipe, which gets about 3% of real launches wrong."""
        if self.device_name.startswith("llvmpipe") and "Mesa 22." in self.device_name:
            return "this old lavapipe runs some right modules wrongly: confirm on a newer one"
        return None

    @classmethod
    def find(cls, target: Target, platform: str | None = None, device: str | None = None) -> "Toolchain":
        if target.compiler != "clspv":
            raise ClfixerError(f"replay needs a target that runs on Vulkan, like clvk-v3d, not {target.name}")
        if find_spec("vulkan") is None:
            raise ClfixerError("replay needs the Vulkan binding: `pip install vulkan`")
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
