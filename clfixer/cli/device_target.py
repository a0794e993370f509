"""`clfixer targets --from-device` writes a target file from what an installed device reports."""

from typing import Any

from clfixer.cli.targets import as_toml
from clfixer.compilers.opencl import OpenCl, find_platform
from clfixer.intercept.device_query import DEVICE_TYPES
from clfixer.intercept.devices import Device, target_for
from clfixer.intercept.probes import Prober, probe_files
from clfixer.targets import Target

# The loader works these out from the other keys.
_IMPLIED = ("name", "parse_options")


def device_target_file(platform: str) -> str:
    """For the first device of the platform with that in its name. Keys at their default are left out."""
    opencl = find_platform(Target(platform, platform=platform))
    facts = opencl.ask("describe", *Device._fields, "max_work_item_sizes", "type", "opencl_c_features")
    device = Device._make(facts[field] for field in Device._fields)
    target = target_for(device, _missing_capabilities(opencl, device))
    keys: dict[str, Any] = target._asdict() | {
        "description": device.name,
        "platform": "" if device.is_clvk else opencl.platform.title,
        "device_type": next(
            (name for name, bit in DEVICE_TYPES.items() if facts["type"] & bit), "accelerator"
        ),
        "work_item_sizes": tuple(facts["max_work_item_sizes"][:3]),
        "opencl_c_features": tuple(facts["opencl_c_features"] or ()),
    }
    driver = " ".join(f"{device.version}, driver {device.driver_version}".split())
    stated = {
        key: value
        for key, value in keys.items()
        if key not in _IMPLIED and value != Target._field_defaults[key]
    }
    return as_toml(f"Read from the device: {driver}", stated)


def _missing_capabilities(opencl: OpenCl, device: Device) -> frozenset[str]:
    binaries = opencl.ask("binaries", *map(str, probe_files())) if device.is_clvk else []
    return Prober(use_cache=False).missing(device, [bytes.fromhex(each) for each in binaries]) or frozenset()
