"""Times clFFT's kernels on PoCL before and after `fix --target clvk-v3d`."""

import re
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))
sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))

import numpy as np
import pyopencl as cl
from harvest_clfft import Plan, harvest
from running import build, queue

import clfixer

SIZES = (27, 48, 81, 96, 192, 243, 360, 480, 720, 729)
"""Plans of one kernel each."""
GROUPS = 256
MOST_POINTS_A_GROUP = 4096
RUNS = 60


def least_times(sources: list[bytes]) -> list[int]:
    """Nanoseconds for a batch of forward transforms. The versions take turns."""
    context = queue().context
    points = np.random.default_rng(0).standard_normal(2 * GROUPS * MOST_POINTS_A_GROUP, np.float32)
    batch = np.full(8, GROUPS * MOST_POINTS_A_GROUP, np.uint32)
    buffers = [
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (batch, points, points)
    ]
    group = int(re.findall(rb"reqd_work_group_size \((\d+)", sources[0])[0])
    kernels = [cl.Kernel(build(source), "fft_fwd") for source in sources]

    def run(kernel: cl.Kernel) -> int:
        event = kernel(queue(), (GROUPS * group,), (group,), *buffers)
        event.wait()
        return event.profile.end - event.profile.start

    return [min(times) for times in zip(*([run(each) for each in kernels] for _ in range(RUNS)), strict=True)]


if __name__ == "__main__":
    ratios = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            (source,) = (path.read_bytes() for path in harvest([Plan((size,))], folder))
        before, after = least_times([source, clfixer.fix(source, target="clvk-v3d").data])
        ratios.append(after / before)
        print(f"{size:5} points {before / 1e6:7.2f} ms {after / 1e6:7.2f} ms {ratios[-1]:5.2f}x")
    print(f"geometric mean {statistics.geometric_mean(ratios):.3f}x, worst {max(ratios):.2f}x")
