"""Finds what a clvk device lacks by building small kernels, since it always claims the full profile.

That a probe builds is not enough: without Int8, clspv quietly widens bytes. A capability is there if the
probe's SPIR-V declares it. clvk refuses a module for any one gap, so each needs a build of its own. Queries
tell the rest: 64-bit integers, `half`, sub-groups and dot products.
"""

import struct
from pathlib import Path

from clfixer.compilers.spirv import Capability, Module
from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry
from clfixer.intercept.devices import Device
from clfixer.intercept.drivers import Driver

FOLDER = Path(__file__).parent / "probe_kernels"
CAPABILITIES = {
    "int8": Capability.Int8,
    "int16": Capability.Int16,
    "image_writes": Capability.StorageImageWriteWithoutFormat,
    "variable_pointers": Capability.VariablePointers,
}
"""Each key names a probe's file, and the field of `Target` that it decides."""

PROBE_FILES = [FOLDER / f"{name}.cl" for name in CAPABILITIES]
SPIRV_MAGIC = struct.pack("=I", 0x07230203)


class Prober:
    """Remembers what each device lacks: for the run and, in the cache, for its driver and clspv."""

    def __init__(self, use_cache: bool) -> None:
        self._use_cache = use_cache
        self._known: dict[Driver | Device, frozenset[str] | None] = {}

    def missing(
        self, device: Device, binaries: list[bytes], driver: Driver | None = None
    ) -> frozenset[str] | None:
        """`binaries` are the built probes, if there are any yet. None means that they are needed."""
        if not device.is_clvk:
            return frozenset()
        key = driver or device
        if self._known.get(key) is None:
            entry = Entry[frozenset[str] | None](("gaps", key)) if self._use_cache else None
            self._known[key] = _missing(binaries) if binaries else entry.load() if entry else None
            if entry and binaries:
                entry.store(self._known[key])
        return self._known[key]


def module_in(binary: bytes) -> Module:
    """clvk's binary is a short header and then the module."""
    return Module(b"".join(binary.partition(SPIRV_MAGIC)[1:]))


def _missing(binaries: list[bytes]) -> frozenset[str]:
    modules = list(map(module_in, binaries))
    if not any(module.kernels for module in modules):
        raise ClfixerError("clvk builds no kernel at all, so check its clspv")
    probes = zip(CAPABILITIES.items(), modules, strict=True)
    return frozenset(name for (name, number), module in probes if number not in module.capabilities)
