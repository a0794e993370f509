"""Decides whether the shim pads buffers to whole words, which makes fixes of byte accesses safe."""

from clfixer.intercept.config import Config
from clfixer.intercept.devices import CLVK_VERSION, Device
from clfixer.intercept.wire import Reply, Request

# Drivers, by a part of their version string, that never write the padding behind an application's memory:
# clvk copies back only what is mapped, and PoCL's CPU devices work in place.
_LEAVE_HOST_PADDING_ALONE = (CLVK_VERSION, "PoCL HSTR: pthread", "PoCL HSTR: cpu")


def padding_settings(config: Config) -> Reply:
    version = _padded_version(config)
    in_place = [("pad-in-place", part.encode()) for part in _LEAVE_HOST_PADDING_ALONE]
    # `hook` may come after buffers were made, or end before the last is.
    from_start = [("pad-all", b"")] if config.program_pid else []
    return [] if version is None else [("pad", version.encode()), *in_place, *from_start]


def is_padded(config: Config, request: Request, device: Device) -> bool:
    """Whether the program that asks for this build has its buffers padded."""
    version = _padded_version(config)
    return bool(request["attached"]) and version is not None and version in device.version


def _padded_version(config: Config) -> str | None:
    """What a device's version string must hold for its buffers to be padded."""
    if not config.has_targets:
        return CLVK_VERSION
    targets = config.settings.targets
    is_lowered = any(each.compiler == "clspv" or not (each.int8 and each.int16) for each in targets)
    return "" if is_lowered else None
