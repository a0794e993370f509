"""Times `clfixer check` beside clang-tidy with ROCm's real headers: one process each, no cache."""

import argparse
from pathlib import Path

from check_speed import CLFIXER, TIDY, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as corpus/harvest_vkfft_hip.py fills it")
    parser.add_argument(
        "--rocm", default="/usr", help="the folder that holds include/hip (default: %(default)s)"
    )
    arguments = parser.parse_args()
    kernels = sorted(map(str, arguments.folder.glob("*.hip")))
    # One pass, for the device, as clfixer makes. Old headers need a macro that clang has dropped.
    flags = [
        "-xhip",
        "--offload-arch=gfx900",
        "--cuda-device-only",
        "-nogpulib",
        f"--rocm-path={arguments.rocm}",
    ]
    flags += [
        "-D__AMDGCN_WAVEFRONT_SIZE=64",
        "-include__clang_hip_runtime_wrapper.h",
        "-includehip/hip_runtime.h",
    ]
    tidy = measure([*TIDY, *kernels, "--", *flags], statuses=(0,))
    ours = measure([*CLFIXER, "check", "--jobs", "1", "--no-cache", *kernels], statuses=(0,))
    print(f"{len(kernels)} kernels, {sum(Path(each).stat().st_size for each in kernels) / 1e6:.1f} MB")
    for name, cost in (("clang-tidy", tidy), ("check", ours)):
        print(f"{name:12} {cost.seconds:7.2f} s {cost.megabytes:5.0f} MB {tidy.seconds / cost.seconds:5.1f}x")


if __name__ == "__main__":
    main()
