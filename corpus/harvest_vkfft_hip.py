"""Harvests the HIP that VkFFT generates and hands to hiprtc. It needs no GPU."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harvesting import DRIVERS, HARVESTED

_SIZES = (
    "8 13 17 32 49 64 81 100 121 128 243 256 343 360 512 625 1000 1001 1024 2048 2187 4096 8000 8192 44100"
)
PLANS = [
    *_SIZES.split(),
    *(f"d{size}" for size in (16, 27, 60, 64, 125, 256, 1000, 1024, 2048, 4096)),
    *(f"r{size}" for size in (30, 64, 100, 256, 1024, 4096)),
    *("16x16", "64x48", "100x60", "r128x128", "d32x32", "256x256", "8x8x8", "16x16x16", "65536", "1048576"),
]


def harvest(folder: Path, plans: Sequence[str] = PLANS) -> list[Path]:
    """The originals. Each has an `.options` file beside it, and its fixed form in `fixed/`."""
    with tempfile.TemporaryDirectory() as scratch:
        driver = Path(scratch, "vkfft_hip")
        source = DRIVERS / "vkfft_hip.cpp"
        subprocess.run(
            ["c++", "-w", "-D__HIP_PLATFORM_AMD__", source, "-o", driver, "-lamdhip64"], check=True
        )
        subprocess.run(
            [sys.executable, "-m", "clfixer", "run", "--dump", folder, "--", driver, *plans], check=True
        )
    return sorted(folder.glob("*.hip"))


if __name__ == "__main__":
    into = Path(sys.argv[1]) if sys.argv[1:] else HARVESTED / "vkfft-hip"
    print(f"{into}: {len(harvest(into))} programs from {len(PLANS)} plans")
