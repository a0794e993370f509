"""An ordinary pyopencl program: writes the result of each operation named, or of all, to stdout."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, clmath, clrandom, scan

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
generator = np.random.default_rng(0)
floats = arrays.to_device(queue, generator.random(1001, np.float32))
integers = arrays.to_device(queue, generator.integers(0, 1001, 1001, np.int32))

OPERATIONS = {
    "arithmetic": lambda: floats * floats + floats,
    "bits": lambda: (integers & 127) * 5,
    "compare": lambda: floats > np.float32(0.5),
    "convert": lambda: integers.astype(np.uint8),
    "fill": lambda: arrays.arange(queue, 0, 100, 3, dtype=np.int32),
    "take": lambda: arrays.take(floats, integers),
    "maths": lambda: clmath.sin(floats) + clmath.sqrt(floats),
    "sum": lambda: arrays.sum(integers),
    "dot": lambda: arrays.dot(floats, floats),
    "max": lambda: arrays.max(floats),
    "scan": lambda: scan.InclusiveScanKernel(context, np.int32, "a+b", neutral="0")(integers.copy()),
    "exclusive-scan": lambda: scan.ExclusiveScanKernel(context, np.int32, "a+b", neutral="0")(
        integers.copy()
    ),
    "copy-if": lambda: algorithm.copy_if(integers, "ary[i] > 500")[1],
    "philox": lambda: clrandom.PhiloxGenerator(context, seed=1).uniform(queue, 1001, np.float32),
    "threefry": lambda: clrandom.ThreefryGenerator(context, seed=1).normal(queue, 1001, np.float32),
}

for name in sys.argv[1:] or OPERATIONS:
    sys.stdout.buffer.write(OPERATIONS[name]().get().tobytes())
