"""Makes up the answers to device queries under `--as-target` and `--local-memory`."""

import struct
from collections.abc import Iterable, Sequence

from clfixer.driver.settings import Settings
from clfixer.intercept.devices import DEVICE_TYPES, LIMITS, NAME_VERSION, Query
from clfixer.intercept.wire import Reply
from clfixer.targets import Target

DEDICATED_LOCAL_MEMORY = 1
VERSION_1_0 = 1 << 22
VERSION_3_0 = 3 << 22


def device_answers(targets: Sequence[Target]) -> Reply:
    """For several targets, the least of each limit and the extensions that all have."""
    extensions = _common(target.extensions for target in targets)
    features = _common(target.opencl_c_features for target in targets)
    item_sizes = map(min, zip(*(target.work_item_sizes for target in targets), strict=True))
    answers = {
        Query.TYPE: struct.pack("Q", DEVICE_TYPES[targets[0].device_type]),
        Query.MAX_WORK_ITEM_SIZES: struct.pack("3N", *item_sizes),
        Query.EXTENSIONS: " ".join(extensions).encode() + b"\0",
        Query.EXTENSIONS_WITH_VERSION: _with_version(extensions, VERSION_1_0),
        Query.OPENCL_C_FEATURES: _with_version(features, VERSION_3_0),
    }
    for query, (layout, field) in LIMITS.items():
        answers[query] = struct.pack(layout, min(getattr(target, field) for target in targets))
    if targets[0].device_type == "gpu":
        answers[Query.LOCAL_MEM_TYPE] = struct.pack("I", DEDICATED_LOCAL_MEMORY)
    for extension, kind in (("cl_khr_fp64", "DOUBLE"), ("cl_khr_fp16", "HALF")):
        if extension not in extensions:
            answers[Query[f"{kind}_FP_CONFIG"]] = bytes(8)
            answers |= {Query[f"{which}_VECTOR_WIDTH_{kind}"]: bytes(4) for which in ("PREFERRED", "NATIVE")}
    return [("device-answer", query.packed + value) for query, value in answers.items()]


def local_memory_answer(kib: int | None) -> Reply:
    """For `--local-memory`, when nothing else is made up."""
    return [("device-answer", Query.LOCAL_MEM_SIZE.packed + struct.pack("Q", kib << 10))] if kib else []


def with_local_memory(settings: Settings, kib: int | None) -> Settings:
    """Programs are judged and lowered for the size that they are told."""
    if not kib:
        return settings
    changed = (
        each._replace(local_memory_bytes=kib << 10, local_memory_remedy="") for each in settings.targets
    )
    return settings._replace(targets=tuple(changed))


def _common(lists: Iterable[tuple[str, ...]]) -> list[str]:
    first, *others = lists
    return [name for name in first if all(name in other for other in others)]


def _with_version(names: list[str], version: int) -> bytes:
    """An array of `cl_name_version`."""
    return b"".join(NAME_VERSION.pack(version, name.encode()) for name in names)
