"""What a clvk device lacks. It always claims the full profile, so only building small kernels tells.

Building is not enough, either: without Int8 clspv quietly widens bytes. A capability is there if the
probe's SPIR-V declares it.
"""

import struct
from pathlib import Path

from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry
from clfixer.intercept.devices import Device
from clfixer.intercept.wire import Reply

FOLDER = Path(__file__).parent / "probe_kernels"
CAPABILITIES = {"baseline": 1, "int8": 39, "int16": 22, "int64": 11, "variable_pointers": 4442}
"""A probe's file and the field of `Target` that it decides, with SPIR-V's number for the capability."""

SPIRV_MAGIC = struct.pack("=I", 0x07230203)
SPIRV_HEADER_BYTES = 20
OP_CAPABILITY = 2 << 16 | 17


def probe_files() -> list[Path]:
    return [FOLDER / f"{name}.cl" for name in CAPABILITIES]


def probe_requests() -> Reply:
    return [("probe", file.read_bytes()) for file in probe_files()]


class Gaps:
    """Remembers each device's gaps for the run and, in the cache, for its driver version."""

    def __init__(self, use_cache: bool) -> None:
        self._use_cache = use_cache
        self._known: dict[Device, frozenset[str] | None] = {}

    def of(self, device: Device, binaries: list[bytes]) -> frozenset[str] | None:
        """None if the device has yet to build the probes, which give `binaries`."""
        if not device.is_clvk:
            return frozenset()
        if self._known.get(device) is None and self._use_cache:
            self._known[device] = _entry(device).load()
        if self._known.get(device) is None and binaries:
            self._known[device] = gaps = _missing(binaries)
            if self._use_cache:
                _entry(device).store(gaps)
        return self._known.get(device)


def _entry(device: Device) -> Entry[frozenset[str]]:
    return Entry(("gaps", device))


def _missing(binaries: list[bytes]) -> frozenset[str]:
    probes = zip(CAPABILITIES.items(), binaries, strict=True)
    missing = frozenset(name for (name, number), binary in probes if number not in _declared(binary))
    if "baseline" in missing:
        raise ClfixerError("clvk builds no kernel at all, so check its clspv")
    return missing


def _declared(binary: bytes) -> set[int]:
    """clvk's binary is a short header and the module, whose first instructions are its capabilities."""
    start = binary.find(SPIRV_MAGIC)
    code = binary[start + SPIRV_HEADER_BYTES :] if start >= 0 else b""
    declared = set()
    for instruction, operand in struct.iter_unpack("=II", code[: len(code) // 8 * 8]):
        if instruction != OP_CAPABILITY:
            break
        declared.add(operand)
    return declared
