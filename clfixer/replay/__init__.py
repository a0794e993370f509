"""Proof by running: the original on PoCL against the fixed program's SPIR-V on a Vulkan device.

verdict = replay.compare(source, fixed, "kernel_name", [array, numpy.int32(7), replay.Local(64)], 256)
assert verdict.matches
"""

from typing import TYPE_CHECKING

from clfixer.replay.images import Sampler
from clfixer.replay.launch import Local

if TYPE_CHECKING:
    from clfixer.replay.arrays import Image, compare

__all__ = ["Image", "Local", "Sampler", "compare"]


def __getattr__(name: str) -> object:
    """Import these late: the hook uses this package to record, and must not need NumPy."""
    if name not in ("Image", "compare"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from clfixer.replay import arrays

    return getattr(arrays, name)
