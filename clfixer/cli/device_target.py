"""`clfixer targets --from-device` writes a target file from what an installed device reports."""

from typing import Any

from clfixer.compilers.opencl import find_platform
from clfixer.intercept.devices import DEVICE_TYPES, Device, target_for
from clfixer.intercept.probes import PROBE_FILES, Prober
from clfixer.targets import Target

# The loader works these out from the other keys.
_IMPLIED = ("name", "parse_options")


def describe_device(platform: str) -> tuple[str, dict[str, Any]]:
    """A comment and the keys for the platform's first device. Keys at their default are left out."""
    opencl = find_platform(Target(platform, platform=platform))
    facts = opencl.ask("describe", *Device._fields, "max_work_item_sizes", "type")
    facts["opencl_c_features"] = tuple(facts["opencl_c_features"] or ())
    device = Device._make(facts[field] for field in Device._fields)
    binaries = opencl.ask("binaries", *map(str, PROBE_FILES)) if device.is_clvk else []
    gaps = Prober(use_cache=False).missing(device, [bytes.fromhex(each) for each in binaries])
    kind: Any = next((name for name, bit in DEVICE_TYPES.items() if facts["type"] & bit), "accelerator")
    target = target_for(device, gaps or frozenset())._replace(
        description=device.name,
        platform="" if device.is_clvk else opencl.platform.title,
        device_type=kind,
        work_item_sizes=tuple(facts["max_work_item_sizes"][:3]),
    )
    driver = " ".join(f"{device.version}, driver {device.driver_version}".split())
    keys = {key: value for key, value in target._asdict().items() if key not in _IMPLIED}
    stated = {key: value for key, value in keys.items() if value != Target._field_defaults[key]}
    return f"Read from the device: {driver}", stated
