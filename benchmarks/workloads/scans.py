"""pyopencl's scans, reductions and random numbers on a million elements."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, clrandom, scan

COUNT = 1 << 20

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
generator = np.random.default_rng(0)
floats = arrays.to_device(queue, np.resize(generator.random(8191, np.float32), COUNT))
integers = arrays.to_device(queue, np.resize(generator.integers(0, 1001, 8191, np.int32), COUNT))

arrays.sum(integers)
arrays.dot(floats, floats + floats)
arrays.max(floats)
scan.InclusiveScanKernel(context, np.int32, "a+b", neutral="0")(integers.copy())
algorithm.copy_if(integers, "ary[i] > 500")
clrandom.PhiloxGenerator(context, seed=1).uniform(queue, COUNT, np.float32)
queue.finish()
