"""What it costs to write to an image through a buffer: `python benchmarks/image_writes.py`.

The first OpenCL device must be able to write to images itself. Two 1080p filters run on it under `run`, for
`clvk-v3d` with and without `image_writes`. Each figure is the least CPU time of several frames, so it suits
only a device that runs on the CPU, such as clvk over lavapipe.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

SHAPE, FRAMES = (1920, 1080), 6
FORMATS = ("R UNORM_INT8", "RG UNORM_INT8", "R UNORM_INT16", "RGBA UNORM_INT8", "RGBA FLOAT")
SOURCE = """
constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1 - read_imagef(in, nearest, at));
}
kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) sum += read_imagef(in, nearest, at + (int2)(x, y));
    write_imagef(out, at, sum / 9);
}
"""


def measure() -> dict[str, float]:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue, random, times = cl.CommandQueue(context), np.random.default_rng(0), {}
    kernels = cl.Program(context, SOURCE).build().all_kernels()
    for name in FORMATS:
        order, type = name.split()
        format = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, type))
        *inputs, out = (cl.create_image(context, cl.mem_flags.READ_WRITE, format, SHAPE) for _ in range(3))
        for image in inputs:
            # Noise is the worst case: every frame changes every pixel.
            size = SHAPE[0] * SHAPE[1] * image.element_size
            pixels = random.random(size // 4, np.float32) if type == "FLOAT" else random.bytes(size)
            cl.enqueue_copy(queue, image, pixels, origin=(0, 0), region=SHAPE)
        for kernel in kernels:
            frames = []
            for frame in range(FRAMES):
                start = time.process_time()
                kernel(queue, SHAPE, None, inputs[frame % 2], out).wait()
                frames.append(time.process_time() - start)
            times[f"{kernel.function_name}, {name}"] = 1000 * min(frames[1:])
    return times


def under(target: str) -> dict[str, float]:
    command = [
        sys.executable,
        "-m",
        "clfixer",
        "run",
        "--target",
        target,
        "--",
        sys.executable,
        __file__,
        "once",
    ]
    return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "native.toml")
        target.write_text('extends = "clvk-v3d"\nimage_writes = true\n')
        native, buffered = under(str(target)), under("clvk-v3d")
    for name, own in native.items():
        other = buffered[name]
        print(f"{name:25} native {own:6.1f} ms, through a buffer {other:6.1f} ms: {other / own:.2f}x")


if __name__ == "__main__":
    print(json.dumps(measure())) if sys.argv[1:] else main()
